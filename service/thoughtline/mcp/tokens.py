"""The name of an HTTP connection is a signed token, so any node knows it, at any time, with nothing stored."""

import os
from functools import lru_cache

import msgspec

from thoughtline.mcp.jsonrpc import INVALID_REQUEST, ProtocolError
from thoughtline.store.vault import Vault


class Connection(msgspec.Struct, frozen=True, gc=False):
    id: str
    """The token's signature. It stands for the connection in Redis, and the token cannot be rebuilt from it."""
    revision: str
    client: str | None


def issue(vault: Vault, transport: str, tenant: str, revision: str, client: str | None) -> bytes:
    return vault.sign(transport, msgspec.msgpack.encode((os.urandom(16), revision, client)), _context(tenant))


@lru_cache(maxsize=8192)
def read(vault: Vault, transport: str, tenant: str, token: bytes) -> Connection:
    """Fails for a token that is forged, or is another tenant's or transport's."""
    facts = vault.verify(transport, token, _context(tenant))
    if facts is None:
        raise gone()
    _, revision, client = msgspec.msgpack.decode(facts)
    return Connection(token.partition(b".")[2].decode(), revision, client)


def gone() -> ProtocolError:
    text = "This MCP session is unknown, or has ended. Start a new one with initialize; its thoughts are kept."
    return ProtocolError(INVALID_REQUEST, text, status=404)


def _context(tenant: str) -> bytes:
    return tenant.encode() + b"\0"
