"""Deletes a tenant's old sessions, or all that it has."""

import asyncio
import time
from collections.abc import AsyncIterator

from thoughtline.store import scanning, schema
from thoughtline.store.memories.memories import Memories
from thoughtline.store.registry import ENROLMENT_SECONDS
from thoughtline.store.sessions.catalog import REMOVE_BATCH, Catalog
from thoughtline.store.store import Store


class Erasure:
    def __init__(self, store: Store, catalog: Catalog, memories: Memories) -> None:
        self._store = store
        self._catalog = catalog
        self._memories = memories

    async def idle(self, tenant: str, seconds: float) -> AsyncIterator[list[str]]:
        """The ids of the sessions that have not been written to for so long, in batches that can be removed."""
        tenant_keys, until = schema.of(tenant), (time.time() - seconds) * 1e6
        for key in (tenant_keys.active, tenant_keys.completed):
            async for page in scanning.pairs(self._store, "ZSCAN", key):
                ids = [id.decode() for id, written in page.items() if not seconds or float(written) <= until]
                for first in range(0, len(ids), REMOVE_BATCH):
                    yield ids[first : first + REMOVE_BATCH]

    async def prune(self, tenant: str, seconds: float) -> AsyncIterator[int]:
        """Deletes those sessions, and yields how many went with each batch."""
        async for ids in self.idle(tenant, seconds):
            yield await self._catalog.remove(tenant, ids, idle_seconds=seconds)

    async def erase(self, tenant: str) -> AsyncIterator[int]:
        """Deletes every key of a tenant, and yields counts of sessions as they go."""
        async for removed in self._empty(tenant):
            yield removed
        await self._store.redis.call("ZREM", schema.TENANTS, tenant, durable=True)
        # For a while, workers still honour its revoked keys, and take it to be on the list. What they write meanwhile
        # goes in the second round. Any later write puts it back on the list.
        await asyncio.sleep(ENROLMENT_SECONDS)
        async for removed in self._empty(tenant):
            yield removed

    async def _empty(self, tenant: str) -> AsyncIterator[int]:
        async for removed in self.prune(tenant, 0):
            yield removed
        await self._memories.erase(tenant)
        tenant_keys = schema.of(tenant)  # Its prefix is percent-encoded, so it holds no wildcard.
        async for keys in scanning.keys(self._store, tenant_keys.state, f"{tenant_keys.prefix}*"):
            await self._store.redis.call("UNLINK", *keys, durable=True)
