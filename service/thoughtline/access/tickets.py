"""Tickets: signed, read-only credentials for the URL of a stream. Nothing is stored for one."""

import time

import msgspec

from thoughtline.access.grant import Grant
from thoughtline.store.vault import Vault

SECONDS = 24 * 3600


def issue(vault: Vault, grant: Grant) -> tuple[str, int]:
    """A ticket that lasts no longer than `grant`, and when it expires."""
    expires = int(min(time.time() + SECONDS, grant.expires))
    claims = [grant.tenant, grant.source, expires, *([grant.person] if grant.person else [])]
    return vault.sign("ticket", msgspec.json.encode(claims)).decode(), expires


def check(vault: Vault, ticket: bytes) -> Grant | None:
    claims = vault.verify("ticket", ticket)
    if claims is None:
        return None
    tenant, source, expires, *person = msgspec.json.decode(claims)
    return Grant(tenant, source, read_only=True, expires=expires, person=next(iter(person), None))
