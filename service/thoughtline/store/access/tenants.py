"""A tenant's own limits, and what it uses."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from thoughtline.settings import Limits
from thoughtline.store import scanning, schema
from thoughtline.store.redis.client import Command
from thoughtline.store.store import Store


class Use(NamedTuple):
    sessions: int
    bytes: int
    requests: int
    """In the current minute, with those that workers have leased ahead."""


class Tenants:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def names(self) -> set[str]:
        """Those that have stored something, or have limits of their own."""
        pages = scanning.pairs(self._store, "ZSCAN", schema.TENANTS)
        return {name.decode() async for page in pages for name in page}

    async def overrides(self, tenant: str) -> dict[str, int]:
        fields = await self._store.redis.call("HGETALL", schema.of(tenant).limits)
        stored = {name.decode(): int(value) for name, value in zip(fields[::2], fields[1::2], strict=True)}
        return {name: stored[name] for name in Limits.__struct_fields__ if name in stored}

    async def limits(self, tenant: str) -> Limits:
        return msgspec.structs.replace(self._store.settings.limits, **await self.overrides(tenant))

    async def override(self, tenant: str, changes: Mapping[str, int | None]) -> None:
        """`None` puts a limit back to the nodes' setting."""
        key = schema.of(tenant).limits
        commands: list[Command] = [
            ("HDEL", key, name) if value is None else ("HSET", key, name, value) for name, value in changes.items()
        ]
        await self._store.redis.pipeline(key, commands, durable=True)

    async def use(self, tenant: str) -> Use:
        tenant_keys = schema.of(tenant)
        active, completed, stored, requests = await self._store.redis.pipeline(
            tenant_keys.state,
            [
                ("ZCARD", tenant_keys.active),
                ("ZCARD", tenant_keys.completed),
                ("HGET", tenant_keys.state, "bytes"),
                ("GET", tenant_keys.rate),
            ],
        )
        return Use(active + completed, int(stored or 0), int(requests or 0))
