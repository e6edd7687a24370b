"""Issues and reads the signed tokens that name HTTP connections, so that any node knows one with nothing stored."""

import os
from functools import lru_cache

import msgspec

from thoughtline.caller import Identity
from thoughtline.mcp.jsonrpc import INVALID_REQUEST, ProtocolError
from thoughtline.store.mcp.connections import id_prefix
from thoughtline.store.vault import Vault


class Connection(msgspec.Struct, frozen=True, gc=False):
    id: str
    """Stands for the connection in Redis. It holds only the token's signature, so the token cannot be rebuilt."""
    revision: str
    client: str | None


def issue(vault: Vault, transport: str, identity: Identity, revision: str, client: str | None) -> bytes:
    facts = msgspec.msgpack.encode((os.urandom(16), revision, client))
    return vault.sign(transport, facts, _context(identity.tenant, identity.person))


@lru_cache(maxsize=8192)
def read(vault: Vault, transport: str, tenant: str, person: str | None, token: bytes) -> Connection:
    """Fails for a token that is forged, or is another tenant's, person's or transport's.

    A person may use a token that was issued to no person, but gets a connection of their own by it.
    """
    signed = (vault.verify(transport, token, _context(tenant, holder)) for holder in (person, None))
    facts = next(filter(None, signed), None)
    if facts is None:
        raise gone()
    _, revision, client = msgspec.msgpack.decode(facts)
    return Connection(id_prefix(vault, person) + token.partition(b".")[2].decode(), revision, client)


def gone() -> ProtocolError:
    text = "This MCP session is unknown, or has ended. Start a new one with initialize; its thoughts are kept."
    return ProtocolError(INVALID_REQUEST, text, status=404)


def _context(tenant: str, person: str | None) -> bytes:
    return tenant.encode() + (b"\0%b\0" % person.encode().hex().encode() if person else b"\0")
