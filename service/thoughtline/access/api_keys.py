"""API keys: those that `thoughtline keys create` makes, and those in THOUGHTLINE_API_KEYS."""

import hashlib
import hmac
import math
import re
import secrets
from datetime import UTC, datetime

from thoughtline.access.grant import Grant, is_name
from thoughtline.access.recent import Recent
from thoughtline.settings import misconfigured
from thoughtline.store.access.api_keys import KeyRecord, StoredKeys
from thoughtline.store.store import Store

MIN_CHARACTERS = 16

# The prefix lets secret scanners know a key, and its holder can read off the id to revoke.
_MADE = re.compile(rb"tlk_([0-9a-f]{12})_[0-9a-f]{64}")
_GIVEN = re.compile(rf"[!-~]{{{MIN_CHARACTERS},}}")


def mint(tenant: str, name: str | None, expires: datetime | None, read_only: bool) -> tuple[str, KeyRecord]:
    """A new key, and what to store of it."""
    id = secrets.token_hex(6)
    key = f"tlk_{id}_{secrets.token_hex(32)}"
    return key, KeyRecord(id, _hash(key.encode()), tenant, name, read_only, datetime.now(UTC), expires)


class ApiKeys:
    def __init__(self, store: Store, fresh_seconds: float) -> None:
        self._vault = store.vault
        self._stored = Recent(StoredKeys(store).find, fresh_seconds)
        self._given = _parse(store.settings.api_keys)

    async def check(self, key: bytes) -> Grant | None:
        hashed = _hash(key)
        if tenant := self._given.get(hashed):
            return Grant(tenant, self._id_of_given(hashed))
        made = _MADE.fullmatch(key)
        record = await self._stored.get(made[1].decode()) if made else None
        if record is None or not hmac.compare_digest(record.hash, hashed):
            return None
        expires = record.expires.timestamp() if record.expires else math.inf
        return Grant(record.tenant, record.id, record.name, record.read_only, expires)

    async def exists(self, id: str) -> bool:
        if id.startswith("given-"):
            return id in map(self._id_of_given, self._given)
        return await self._stored.get(id) is not None

    def _id_of_given(self, hashed: bytes) -> str:
        # Keyed, since a ticket shows this id, and a key that a person chose might be guessed from its bare hash.
        return "given-" + self._vault.digest("key", hashed + self._given[hashed].encode())


def _hash(key: bytes) -> bytes:
    """A made key has 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(key).digest()


def _parse(pairs: tuple[str, ...]) -> dict[bytes, str]:
    """The tenant of each key, by the key's hash."""
    tenants: dict[bytes, str] = {}
    for number, pair in enumerate(pairs, 1):
        tenant, _, key = map(str.strip, pair.partition(":"))
        if not (is_name(tenant) and _GIVEN.fullmatch(key)):
            raise misconfigured(
                f"Entry {number} of THOUGHTLINE_API_KEYS must be TENANT:KEY, with a key of {MIN_CHARACTERS} or more "
                "ASCII characters and no space. Make one with `openssl rand -hex 32`."
            )
        if tenants.setdefault(_hash(key.encode()), tenant) != tenant:
            raise misconfigured(f"Entry {number} of THOUGHTLINE_API_KEYS has the key of another tenant.")
    return tenants
