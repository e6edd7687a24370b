"""The keys of a memory scope."""

from msgspec import Struct

from thoughtline.store import schema
from thoughtline.store.redis.scripts import Key


class ScopeKeys(Struct, frozen=True):
    state: Key
    scopes: Key
    """Sorted set: the digests of the tenant's scopes, scored by their last change (µs)."""
    scope: Key
    """Hash: its `name`, counts and `bytes`; `fact:DIGEST` to a memory's id, and `memory:ID` to its type and fact."""
    memories: Key
    """Hash: the id of a memory, to its record."""
    traces: Key
    """Hash: the id of a memory, to what an index needs of it."""
    order: Key
    """Sorted set: memories, scored by their arrival (µs)."""
    changes: Key
    """Capped stream of the ids of memories that changed, by which workers keep their indexes current."""

    @classmethod
    def of(cls, tenant: str, digest: str = "") -> "ScopeKeys":
        prefix = (tenant_keys := schema.of(tenant)).prefix
        return cls(
            tenant_keys.state, f"{prefix}scopes", *(f"{prefix}{part}:{digest}" for part in cls.__struct_fields__[2:])
        )
