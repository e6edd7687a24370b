"""Remembers and recalls: keeps this worker's indexes in step with Redis, and their arithmetic off the event loop.

An index is a cache. Each recall first reads the scope's log of changes, so it sees every write of any node.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple, TypeVar
from weakref import WeakValueDictionary

from cachetools import LRUCache
from msgspec.structs import replace

from thoughtline.caller import Identity
from thoughtline.errors import Failure
from thoughtline.memory.model import Model
from thoughtline.memory.record import Hit, Memory, Query, Trace
from thoughtline.settings import Settings
from thoughtline.store.memories.memories import Change, Memories, Scope, check_size

if TYPE_CHECKING:
    from thoughtline.memory.embedder import Embedder
    from thoughtline.memory.index import Index

T = TypeVar("T")

_PATIENCE_SECONDS = 10
_EMBED_AT_ONCE = 32

log = logging.getLogger(__name__)


class Recalled(NamedTuple):
    found: list[tuple[Memory, Hit]]
    total: int
    by_meaning: bool
    """Whether a model was at hand, and had embedded the whole scope."""


class _Cached:
    def __init__(self, index: "Index") -> None:
        self.index = index
        self.seen: Change | None = None
        """The last change that the index holds, once it has been loaded."""
        self.embedding: asyncio.Task[None] | None = None
        self.patient_until = 0.0


class Recall:
    def __init__(self, memories: Memories, settings: Settings) -> None:
        self._memories = memories
        self._patience = min(_PATIENCE_SECONDS, settings.cognitive_timeout_ms / 3000)
        self._model = Model(settings.embedding_model, self._patience)
        budget = settings.memory_index_bytes
        self._cache = LRUCache[Scope, _Cached](budget, lambda cached: min(cached.index.size, budget))
        self._locks = WeakValueDictionary[Scope, asyncio.Lock]()
        # One load at a time: several would push each other out of the cache, and still all take up memory.
        self._loading = asyncio.Lock()
        self._embedding = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        # One thread: it leaves the event loop its share of the interpreter, and no index is ever touched by two.
        self._thread = ThreadPoolExecutor(1, "recall")

    async def remember(self, identity: Identity, scope: Scope, memory: Memory) -> Memory:
        check_size(memory, identity.limits)  # Before any work goes into it.
        trace = await self._run(_trace, memory, await self._model.get())
        return await self._memories.remember(identity, scope, memory, trace)

    async def recall(self, identity: Identity, scope: Scope, query: Query) -> Recalled:
        embedder = await self._model.get()
        hits, total, complete, embedding = await self._search(identity, scope, query, embedder)
        if embedding and (await asyncio.wait([embedding[0]], timeout=embedding[1]))[0]:
            hits, total, complete, _ = await self._search(identity, scope, query, embedder)
        by_id = {hit.memory_id: hit for hit in hits}
        chunks = self._memories.read(scope, list(by_id))
        found = [(memory, by_id[memory.memory_id]) async for chunk in chunks for memory in chunk]
        return Recalled(found, total - len(hits) + len(found), complete)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def _search(
        self, identity: Identity, scope: Scope, query: Query, embedder: "Embedder | None"
    ) -> tuple[list[Hit], int, bool, tuple[asyncio.Task[None], float] | None]:
        async with self._locks.setdefault(scope, asyncio.Lock()):
            cached = await self._current(scope, embedder)
            if cached is None:
                return [], 0, embedder is not None, None
            hits, total, lacking = await self._run(_rank, cached.index, query, embedder)
        if not (embedder and lacking):
            return hits, total, embedder is not None, None
        if cached.embedding is None or cached.embedding.done():
            cached.patient_until = time.monotonic() + self._patience
            cached.embedding = asyncio.create_task(self._embed(identity, scope, embedder))
            self._tasks.add(cached.embedding)
            cached.embedding.add_done_callback(self._tasks.discard)
        return hits, total, False, (cached.embedding, max(0, cached.patient_until - time.monotonic()))

    async def _current(self, scope: Scope, embedder: "Embedder | None") -> _Cached | None:
        """The scope's index, up to date; `None` if it is empty."""
        cached = self._cache.get(scope)
        if cached and cached.seen and (embedder is None or cached.index.model == embedder.fingerprint):
            changes = await self._memories.changes(scope, cached.seen)
            if changes:
                await self._read(scope, cached, list({fields[0].decode() for _, fields in changes}))
                cached.seen = changes[-1]
            if changes is not None:
                return cached
        self._cache.pop(scope, None)
        del cached
        # The log's end is read first, so that whatever changes during the load is read again next time.
        if (last := await self._memories.last_change(scope)) is None:
            return None
        async with self._loading:
            loaded = _Cached(await self._run(_new_index, embedder))
            await self._read(scope, loaded, await self._memories.ids(scope))
        loaded.seen = last
        return loaded

    async def _read(self, scope: Scope, cached: _Cached, ids: list[str]) -> None:
        gone = set(ids)
        async for traces in self._memories.traces(scope, ids):
            await self._run(cached.index.update, traces)
            self._cache[scope] = cached  # As it grows, so that others make room in time.
            gone.difference_update(trace.memory_id for trace in traces)
        if gone:
            await self._run(cached.index.update, [], gone)

    async def _embed(self, identity: Identity, scope: Scope, embedder: "Embedder") -> None:
        """Gives vectors to the memories that were stored without this model, for as long as the scope is cached."""
        try:
            while True:
                async with self._embedding:  # Scopes take turns.
                    if not await self._embed_some(identity, scope, embedder):
                        return
        except Failure as failure:
            log.warning("Embedding stopped, and the next recall takes it up again: %s", failure.code)

    async def _embed_some(self, identity: Identity, scope: Scope, embedder: "Embedder") -> bool:
        cached = self._cache.get(scope)
        if cached is None:
            return False
        ids = await self._run(cached.index.unembedded, _EMBED_AT_ONCE)
        stored = [trace async for chunk in self._memories.traces(scope, ids) for trace in chunk]
        ready = {trace.memory_id: trace for trace in stored if trace.model == embedder.fingerprint}  # By another node.
        chunks = self._memories.read(scope, [id for id in ids if id not in ready])
        made = [await self._run(_trace, memory, embedder) async for chunk in chunks for memory in chunk]
        await self._run(cached.index.embed, [*ready.values(), *made])
        if self._cache.get(scope) is cached:
            self._cache[scope] = cached  # It has grown.
        await self._memories.keep_vectors(identity, scope, made)
        return bool(ready or made)

    def _run(self, work: Callable[..., T], *arguments: object) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)


# These run on the thread, and so do their imports of numpy.


def _new_index(embedder: "Embedder | None") -> "Index":
    from thoughtline.memory.index import Index

    return Index(embedder.fingerprint, embedder.width) if embedder else Index()


def _trace(memory: Memory, embedder: "Embedder | None") -> Trace:
    trace = Trace.of(memory)
    return replace(trace, model=embedder.fingerprint, vectors=embedder.passages(memory.content)) if embedder else trace


def _rank(index: "Index", query: Query, embedder: "Embedder | None") -> tuple[list[Hit], int, bool]:
    """The hits, their total, and whether some memories lack vectors."""
    from thoughtline.memory.ranking import rank

    return *rank(index, query, embedder.cue if embedder else None), bool(index.unembedded(1))
