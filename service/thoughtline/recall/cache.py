"""Holds all the indexes of a worker within one budget, with the tasks that complete them in the background."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine, Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache

from thoughtline.errors import Failure
from thoughtline.recall.worker import Worker

if TYPE_CHECKING:
    from thoughtline.memory.embedder import Embedder
    from thoughtline.memory.index import Index

log = logging.getLogger(__name__)


class Cached:
    def __init__(self, index: "Index") -> None:
        self.index = index
        self.seen: Any = None
        """How far the index has followed its source, once it has been loaded."""
        self.task: asyncio.Task[None] | None = None
        """The work in the background that completes it."""
        self.patient_until = 0.0
        """When searches stop waiting for `task`."""

    def suits(self, embedder: "Embedder | None") -> bool:
        return embedder is None or self.index.model == embedder.fingerprint


class IndexCache:
    def __init__(self, worker: Worker, budget: int) -> None:
        self._worker = worker
        self._cache = LRUCache[Hashable, Cached](budget, lambda cached: min(cached.index.size, budget))
        self._tasks: set[asyncio.Task[None]] = set()

    def get(self, key: Hashable) -> Cached | None:
        return self._cache.get(key)

    def put(self, key: Hashable, cached: Cached) -> None:
        """Call it again whenever the index has grown, so that others make room in time."""
        self._cache[key] = cached

    def drop(self, key: Hashable) -> None:
        self._cache.pop(key, None)

    async def create(self, tenant: str, embedder: "Embedder | None") -> Cached:
        return Cached(await self._worker.run(tenant, partial(_new_index, embedder)))

    def complete(self, cached: Cached, work: Callable[[], Coroutine[Any, Any, object]], patience: float) -> None:
        """Starts `work` in the background, unless the index has some under way.

        Searches wait for it during its first `patience` seconds. Later ones use the index as it stands.
        """
        if cached.task is None or cached.task.done():
            cached.patient_until = time.monotonic() + patience
            cached.task = self.start(work)

    def start(self, work: Callable[[], Coroutine[Any, Any, object]]) -> asyncio.Task[None]:
        task = asyncio.create_task(_logged(work))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def wait(self, indexes: Sequence[Cached], most: float = float("inf")) -> None:
        """Waits for their work in the background, until its patience is over or for `most` seconds."""
        if busy := {each.task: each.patient_until for each in indexes if each.task and not each.task.done()}:
            await asyncio.wait(busy, timeout=max(0, min(most, max(busy.values()) - time.monotonic())))

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)


def _new_index(embedder: "Embedder | None") -> "Index":
    from thoughtline.memory.index import Index  # On the worker's thread, since importing numpy takes a while.

    return Index.for_model(embedder)


async def _logged(work: Callable[[], Coroutine[Any, Any, object]]) -> None:
    try:
        await work()
    except Failure as failure:
        log.warning("Indexing stopped, and the next search takes it up again: %s", failure.code)
