"""Keeps this worker's indexes in step with Redis.

An index is a cache. Each search first reads the log of changes of its shelves, so it sees every write of any node.
Traces that another model or stemmer made, or none, are made again in the background.
"""

import asyncio
import contextlib
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from msgspec.structs import replace

from thoughtline.caller import Identity
from thoughtline.memory.trace import Trace, tracing
from thoughtline.recall.cache import Cached, IndexCache
from thoughtline.recall.worker import Worker
from thoughtline.store.memories.keys import Shelf
from thoughtline.store.memories.memories import Memories
from thoughtline.store.memories.shelves import Change
from thoughtline.turns import FairQueue

if TYPE_CHECKING:
    from thoughtline.memory.embedder import Embedder

_RENEWED_AT_ONCE = 64
_SMALL_SHELF = 500


class ShelfIndexes:
    def __init__(self, memories: Memories, worker: Worker, cache: IndexCache, patience: float) -> None:
        self._shelves, self._writer = memories.shelves, memories.writer
        self._worker = worker
        self._cache = cache
        self._patience = patience
        self._locks = WeakValueDictionary[Shelf, asyncio.Lock]()
        # Many large loads at once would push each other out of the cache, and still all take up memory.
        self._loads = FairQueue(2)
        self._renewals = FairQueue(2)

    async def current(
        self, identity: Identity, shelves: Sequence[Shelf], embedder: "Embedder | None"
    ) -> dict[Shelf, Cached]:
        """The index of each shelf that holds anything, with every write so far."""
        indexes = {}
        for shelf, last in zip(shelves, await self._shelves.last_changes(shelves), strict=True):
            if last is None:
                self._cache.drop(shelf)
                continue
            async with self._lock(shelf):
                indexes[shelf] = cached = await self._catch_up(identity.tenant, shelf, last, embedder)
            if cached.index.has_outdated:
                self._cache.complete(cached, partial(self._renew, identity, shelf, embedder), self._patience)
        return indexes

    def _lock(self, shelf: Shelf) -> asyncio.Lock:
        return self._locks.setdefault(shelf, asyncio.Lock())

    async def _catch_up(self, tenant: str, shelf: Shelf, last: Change, embedder: "Embedder | None") -> Cached:
        cached = self._cache.get(shelf)
        if cached and cached.seen and cached.suits(embedder):
            changes = [] if cached.seen == last else await self._shelves.changes(shelf, cached.seen)
            if changes:
                await self._read(tenant, shelf, cached, list({fields[0].decode() for _, fields in changes}))
                cached.seen = changes[-1]
            if changes is not None:
                return cached
        self._cache.drop(shelf)
        del cached  # This frees the old index before the new one is loaded.
        # The log's end was read first, so whatever changes during the load is read again next time.
        ids = await self._shelves.ids(shelf)
        async with self._loads.turn(tenant, len(ids)) if len(ids) > _SMALL_SHELF else contextlib.nullcontext():
            loaded = await self._cache.create(tenant, embedder)
            await self._read(tenant, shelf, loaded, ids)
        loaded.seen = last
        return loaded

    async def _read(self, tenant: str, shelf: Shelf, cached: Cached, ids: list[str]) -> None:
        gone = set(ids)
        async for traces in self._shelves.traces(shelf, ids):
            await self._worker.run(tenant, partial(cached.index.update, traces))
            self._cache.put(shelf, cached)
            gone.difference_update(trace.id for trace in traces)
        if gone:
            await self._worker.run(tenant, partial(cached.index.update, [], gone))

    async def _renew(self, identity: Identity, shelf: Shelf, embedder: "Embedder | None") -> None:
        """Makes a shelf's outdated traces again, until none is left or its index leaves the cache."""
        while (cached := self._cache.get(shelf)) and cached.index.has_outdated and cached.suits(embedder):
            async with self._renewals.turn(identity.tenant):
                ids = await self._worker.run(identity.tenant, partial(cached.index.outdated, _RENEWED_AT_ONCE))
                stored = {trace.id: trace async for chunk in self._shelves.traces(shelf, ids) for trace in chunk}
                # Another node may have done the work already.
                fresh = {id: trace for id, trace in stored.items() if not cached.index.is_outdated(trace)}
                made = await self._make(identity.tenant, shelf, [stored[id] for id in stored.keys() - fresh], embedder)
                fresh |= {new.id: new for _, new in made}
                async with self._lock(shelf):
                    await self._worker.run(identity.tenant, partial(cached.index.renew, ids, fresh))
                    if self._cache.get(shelf) is cached:
                        self._cache.put(shelf, cached)
            await self._writer.keep_traces(shelf, made, identity.limits.tenant_bytes)
            if embedder is None and cached.index.model:
                return  # The model came while this was under way. The next search starts again, with it.

    async def _make(
        self, tenant: str, shelf: Shelf, outdated: Sequence[Trace], embedder: "Embedder | None"
    ) -> list[tuple[Trace, Trace]]:
        """Each old trace with its new one. Vectors are made only where the model's are lacking."""
        by_id, made = {trace.id: trace for trace in outdated}, []
        async for chunk in self._shelves.read(shelf, list(by_id)):
            for memory in chunk:
                old = by_id[memory.memory_id]
                needed = embedder if embedder and embedder.fingerprint != old.model else None
                new = (await self._worker.run_steps(tenant, tracing(memory.content, needed))).of_memory(memory)
                made.append((old, new if needed else replace(new, model=old.model, vectors=old.vectors)))
        return made
