"""Answers that a worker remembers for a moment, so that few requests wait for Redis or the issuer."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

from thoughtline.cache import Cache

K = TypeVar("K")
V = TypeVar("V")

ENTRIES = 20_000


class Shared(Generic[K, V]):
    """Runs `load` once for all who ask for the same key at the same time."""

    def __init__(self, load: Callable[[K], Coroutine[Any, Any, V]]) -> None:
        self._load = load
        self._running: dict[K, asyncio.Task[V]] = {}

    async def run(self, key: K) -> V:
        task = self._running.get(key)
        if task is None or task.done():
            task = self._running[key] = asyncio.create_task(self._load(key))
            task.add_done_callback(lambda done: self._forget(key, done))
        return await asyncio.shield(task)  # One caller's leaving must not fail the others.

    def _forget(self, key: K, task: asyncio.Task[V]) -> None:
        if self._running.get(key) is task:
            del self._running[key]
        if not task.cancelled():
            task.exception()  # Or else the loop would log it, if all its callers have left.


class Recent(Generic[K, V]):
    """What `load` gave for a key, if it was asked within the last `seconds`. A failure is not remembered."""

    def __init__(self, load: Callable[[K], Coroutine[Any, Any, V]], seconds: float) -> None:
        self._load = load
        self._seconds = seconds
        self._known: Cache[K, tuple[float, V]] = Cache(ENTRIES)
        self._refresh = Shared(self._reload)

    def peek(self, key: K) -> V | None:
        """Without loading."""
        known = self._known.get(key)
        return known[1] if known and time.monotonic() < known[0] else None

    async def get(self, key: K) -> V:
        known = self._known.get(key)
        if known and time.monotonic() < known[0]:
            return known[1]
        return await self._refresh.run(key)

    async def _reload(self, key: K) -> V:
        until = time.monotonic() + self._seconds
        value = await self._load(key)
        self._known.put(key, (until, value), 1)
        return value
