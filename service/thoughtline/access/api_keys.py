"""Makes API keys, and checks both the stored ones and those in the settings."""

import hashlib
import hmac
import math
import re
import secrets
from datetime import UTC, datetime

from thoughtline.access.grant import GIVEN, OPERATOR, Grant, is_name
from thoughtline.settings import Settings, misconfigured
from thoughtline.store.access.api_keys import KeyRecord
from thoughtline.store.vault import Vault

MIN_CHARACTERS = 16

# The prefix lets secret scanners know a key, and its holder can read off the id to revoke.
_MADE = re.compile(rb"tlk_([0-9a-f]{12})_[0-9a-f]{64}")
_GOOD_ENOUGH = re.compile(rf"[!-~]{{{MIN_CHARACTERS},}}")


def mint(
    tenant: str,
    name: str | None = None,
    expires: datetime | None = None,
    read_only: bool = False,
    person: str | None = None,
    admin: bool = False,
) -> tuple[str, KeyRecord]:
    """A new key, and what to store of it."""
    id = secrets.token_hex(6)
    key = f"tlk_{id}_{secrets.token_hex(32)}"
    hashed = _hash(key.encode(), person)
    return key, KeyRecord(id, hashed, tenant, name, read_only, datetime.now(UTC), expires, person, admin)


def id_of(key: bytes) -> str | None:
    """The id in a key that has the form that `mint` gives, or else `None`."""
    made = _MADE.fullmatch(key)
    return made[1].decode() if made else None


def matches(key: bytes, record: KeyRecord) -> bool:
    return hmac.compare_digest(record.hash, _hash(key, record.person))


def grant_of(record: KeyRecord) -> Grant:
    expires = record.expires.timestamp() if record.expires else math.inf
    return Grant(record.tenant, record.id, record.name, record.read_only, expires, record.person, record.admin)


class GivenKeys:
    """The keys in THOUGHTLINE_API_KEYS and THOUGHTLINE_OPERATOR_KEYS."""

    def __init__(self, settings: Settings, vault: Vault) -> None:
        self._vault = vault
        self._tenants = _parse(settings.api_keys, "THOUGHTLINE_API_KEYS", "tenant")
        self._operators = _parse(settings.operator_keys, "THOUGHTLINE_OPERATOR_KEYS", "name")
        if self._tenants.keys() & self._operators.keys():
            raise misconfigured("A key is in both THOUGHTLINE_API_KEYS and THOUGHTLINE_OPERATOR_KEYS. Use two keys.")
        self._hashes: dict[str, list[bytes]] = {}
        for hashed, tenant in self._tenants.items():
            self._hashes.setdefault(tenant, []).append(hashed)

    def check(self, key: bytes) -> Grant | None:
        tenant = self._tenants.get(hashed := _hash(key))
        return Grant(tenant, self._id(hashed, tenant)) if tenant else None

    def check_operator(self, key: bytes) -> Grant | None:
        name = self._operators.get(_hash(key))
        return Grant("", OPERATOR, name) if name else None

    def has(self, tenant: str, id: str) -> bool:
        return any(id == self._id(hashed, tenant) for hashed in self._hashes.get(tenant, ()))

    def _id(self, hashed: bytes, tenant: str) -> str:
        # The digest is keyed, since a ticket shows this id, and a weak key might be guessed from its bare hash.
        return GIVEN + self._vault.digest("key", hashed + tenant.encode())


def _hash(key: bytes, person: str | None = None) -> bytes:
    """A key that we make has 256 random bits, so a slow hash would add nothing.

    The hash covers the person. A node of format 1, which ignores people, therefore refuses a person's key and does not
    show them the whole tenant. No header can hold the line break before the name, so no caller can send both as a key.
    """
    return hashlib.sha256(key + (b"\n" + person.encode() if person else b"")).digest()


def _parse(pairs: tuple[str, ...], variable: str, holder: str) -> dict[bytes, str]:
    """The holder of each key, by the key's hash."""
    holders: dict[bytes, str] = {}
    for number, pair in enumerate(pairs, 1):
        name, _, key = map(str.strip, pair.partition(":"))
        if not (is_name(name) and _GOOD_ENOUGH.fullmatch(key)):
            raise misconfigured(
                f"Entry {number} of {variable} must be {holder.upper()}:KEY, with a key of {MIN_CHARACTERS} or more "
                "ASCII characters and no space. Make one with `openssl rand -hex 32`."
            )
        if holders.setdefault(_hash(key.encode()), name) != name:
            raise misconfigured(f"Entry {number} of {variable} has the key of another {holder}.")
    return holders
