"""Deletes a tenant's old sessions, all that one person wrote, or all that the tenant has."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import NamedTuple

from thoughtline.store import damage, scanning, schema
from thoughtline.store.admin.redaction import Redaction
from thoughtline.store.idempotency.scripts import discard
from thoughtline.store.memories.memories import Memories
from thoughtline.store.registry import ENROLMENT_SECONDS
from thoughtline.store.sessions.catalog import REMOVE_BATCH, Catalog
from thoughtline.store.sessions.lists import Lists
from thoughtline.store.store import Store
from thoughtline.store.tenant import tenant_of


class Counts(NamedTuple):
    """What the erasure of a person has removed."""

    sessions: int
    thoughts: int
    memories: int


class Erasure:
    def __init__(self, store: Store, catalog: Catalog, memories: Memories) -> None:
        self._store = store
        self._catalog = catalog
        self._memories = memories

    async def idle(self, tenant: str, seconds: float) -> AsyncIterator[list[str]]:
        """The ids of the sessions that have not been written to for so long, in batches that can be removed."""
        keys, until = schema.of(tenant), (time.time() - seconds) * 1e6
        listed = [each.id for each in await self._catalog.walk(tenant) if not seconds or each.written <= until]
        for first in range(0, len(listed), REMOVE_BATCH):
            ids = listed[first : first + REMOVE_BATCH]
            # An imported session is listed at the time of its last thought, but has been idle only since it came.
            reads = [("HGET", keys.session(id), "written") for id in ids]
            times = await self._store.redis.pipeline(keys.state, reads, skip_damaged=True)
            yield [id for id, written in zip(ids, times, strict=True) if not seconds or int(written or 0) <= until]

    async def prune(self, tenant: str, seconds: float) -> AsyncIterator[int]:
        """Deletes those sessions, and yields how many went with each batch."""
        async for ids in self.idle(tenant, seconds):
            yield await self._catalog.remove(tenant, ids, idle_seconds=seconds)

    async def erase(self, tenant: str) -> AsyncIterator[int]:
        """Deletes every key of a tenant, and yields counts of sessions as they go."""
        async for removed in self._empty(tenant):
            yield removed
        # For a few seconds, workers may still accept the tenant's revoked keys and add it to the list of tenants. A
        # second round deletes what they write meanwhile. A write after that puts the tenant back on the list.
        await asyncio.sleep(ENROLMENT_SECONDS)
        await self._store.redis.call("ZREM", schema.TENANTS, tenant, durable=True)
        async for removed in self._empty(tenant):
            yield removed

    async def erase_person(self, tenant: str, person: str) -> Counts | None:
        """Deletes a person's own sessions and memories, and redacts the others. `None` if they had written nothing."""
        names, redaction = Lists(self._store, tenant), Redaction(self._store, self._catalog, tenant, person)
        own = self._store.vault.person(tenant, person)
        lists = (own, names.author(person), names.guest(person))
        ids = list({each.id: None for name in lists for each in await self._catalog.walk(tenant, name)})
        sessions = thoughts = 0
        for first in range(0, len(ids), REMOVE_BATCH):
            doomed: set[str] = set()  # A damaged session cannot be redacted, so it goes too.
            for session in await self._catalog.read(tenant, ids[first : first + REMOVE_BATCH], doomed):
                with damage.skipped(session.head.id, doomed):
                    if await redaction.is_all_theirs(session):
                        doomed.add(session.head.id)
                    else:
                        thoughts += await redaction.redact(session)
            sessions += await self._catalog.remove(tenant, sorted(doomed))
        memories = await self._memories.erase_person(tenant, person)
        await self._discard_answers(tenant, own)
        if ids:
            # The feed has no text, but shows when they worked. A subscriber that is behind is told to read again.
            await self._store.redis.call("XTRIM", schema.of(tenant).feed, "MAXLEN", 0, durable=True)
        return Counts(sessions, thoughts, memories) if ids or memories else None

    async def _discard_answers(self, tenant: str, person: str) -> None:
        """Drops the answers that are kept for the person's own requests, and any that may quote what they wrote."""
        redis, keys = self._store.redis, schema.of(tenant)
        async for page in scanning.pairs(self._store, "ZSCAN", keys.answers):
            rows = await redis.pipeline(keys.state, [("HMGET", key, "person", "quotes") for key in page])
            found = zip(page, rows, strict=True)
            if doomed := [key.decode() for key, (whose, quotes) in found if quotes or whose == person.encode()]:
                await discard(redis, tenant=tenant_of(self._store, tenant), receipts=doomed)

    async def _empty(self, tenant: str) -> AsyncIterator[int]:
        async for removed in self.prune(tenant, 0):
            yield removed
        await self._memories.erase(tenant)
        tenant_keys = schema.of(tenant)  # Its prefix is percent-encoded, so it holds no wildcard.
        async for keys in scanning.keys(self._store, tenant_keys.state, f"{tenant_keys.prefix}*"):
            await self._store.redis.call("UNLINK", *keys, durable=True)
