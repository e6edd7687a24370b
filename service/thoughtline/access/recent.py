"""Answers that a worker remembers for a moment, so that few requests wait for Redis or the issuer."""

import time
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

from thoughtline.cache import Cache
from thoughtline.singleflight import SingleFlight

K = TypeVar("K")
V = TypeVar("V")

ENTRIES = 20_000


class Recent(Generic[K, V]):
    """What `load` gave for a key, if it was asked within the last `seconds`. A failure is not remembered."""

    def __init__(self, load: Callable[[K], Coroutine[Any, Any, V]], seconds: float) -> None:
        self._load = load
        self._seconds = seconds
        self._known: Cache[K, tuple[float, V]] = Cache(ENTRIES)
        self._refresh = SingleFlight(self._reload)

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
