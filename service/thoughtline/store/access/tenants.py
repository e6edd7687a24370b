"""A tenant's terms: the limits that it has of its own, and whether it shares everything."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from thoughtline.settings import Limits
from thoughtline.store import scanning, schema
from thoughtline.store.access import changes
from thoughtline.store.redis.client import Command
from thoughtline.store.redis.snapshot import write_even_if_full
from thoughtline.store.store import Store


class Terms(NamedTuple):
    limits: Limits
    own_limits: dict[str, int]
    """Those of `limits` that do not come from the nodes' settings."""
    shared: bool
    team: bool
    """Whether more than one person holds an API key."""


class Tenants:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def names(self) -> set[str]:
        """Those that have stored something, or have terms of their own."""
        pages = scanning.pairs(self._store, "ZSCAN", schema.TENANTS)
        return {name.decode() async for page in pages for name in page}

    async def terms(self, tenant: str) -> Terms:
        fields = await self._store.redis.call("HGETALL", schema.of(tenant).limits)
        stored = {name.decode(): int(value) for name, value in zip(fields[::2], fields[1::2], strict=True)}
        own = {name: stored[name] for name in Limits.__struct_fields__ if name in stored}
        limits = msgspec.structs.replace(self._store.settings.limits, **own)
        return Terms(limits, own, "shared" in stored, "team" in stored)

    async def change(self, tenant: str, values: Mapping[str, int | None]) -> None:
        """Sets limits by name, or the flags `shared` and `team` to 1. `None` takes one away."""
        key = schema.of(tenant).limits
        writes: list[Command] = [
            ("HDEL", key, name) if value is None else ("HSET", key, name, value) for name, value in values.items()
        ]
        await write_even_if_full(self._store.redis, writes)
        await changes.announce_tenant(self._store, tenant)
