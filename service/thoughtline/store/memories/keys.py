"""The keys of a shelf. A shelf's digest follows from its scope and its holder; in format 1 it is the scope's own."""

from msgspec import Struct

from thoughtline.store import schema
from thoughtline.store.redis.scripts import Key
from thoughtline.store.vault import Vault

FORMAT_1, SHARED = "", "shared"
"""The holders of the shelves that everyone sees. Any other holder is the digest of a person."""


class Shelf(Struct, frozen=True):
    state: Key
    holders: Key
    """Set: the holders that have any shelf in the tenant, but for `FORMAT_1`."""
    scopes: Key
    """Sorted set: the digests of the scopes in which this holder has a shelf, scored by their last change (µs)."""
    scope: Key
    """Hash: the scope's `name`, and the shelf's counts and `bytes`. Also three fields for lookups: `fact:DIGEST` and
    `was:ID` (a replaced memory) give a memory's id, and `memory:ID` gives its type, fact, owner and earlier ids."""
    memories: Key
    """Hash: the id of a memory, to its record."""
    traces: Key
    """Hash: the id of a memory, to what an index needs of it."""
    order: Key
    """Sorted set: memories, scored by their arrival (µs)."""
    changes: Key
    """Capped stream of the ids of memories that changed, by which workers keep their indexes current."""
    holder: str
    scope_digest: str

    @classmethod
    def of(cls, vault: Vault, tenant: str, holder: str, scope_digest: str) -> "Shelf":
        keys = schema.of(tenant)
        digest = scope_digest if holder == FORMAT_1 else vault.digest("shelf", f"{holder} {scope_digest}")
        own = [f"{keys.prefix}{part}:{digest}" for part in ("scope", "memories", "traces", "order", "changes")]
        scope, memories, traces, order, changes = own
        lists = holders_key(tenant), scopes_key(tenant, holder)
        return cls(keys.state, *lists, scope, memories, traces, order, changes, holder, scope_digest)


def holders_key(tenant: str) -> str:
    return f"{schema.of(tenant).prefix}memory-holders"


def scopes_key(tenant: str, holder: str) -> str:
    return f"{schema.of(tenant).prefix}scopes" + (holder and f":{holder}")
