"""Answers that a worker remembers, so that few requests wait for Redis or the issuer."""

import time
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

from thoughtline.cache import Cache
from thoughtline.singleflight import SingleFlight

K = TypeVar("K")
V = TypeVar("V")

ENTRIES = 50_000


class Recent(Generic[K, V]):
    """What `load` gave for a key, for `seconds` or until it is dropped. A failure or `None` is not remembered."""

    def __init__(self, load: Callable[[K], Coroutine[Any, Any, V]], seconds: float) -> None:
        self._load = load
        self._seconds = seconds
        self._known: Cache[K, tuple[float, V]] = Cache(ENTRIES)
        self._drops = 0
        self._refresh = SingleFlight(self._reload)

    def peek(self, key: K) -> V | None:
        """Without loading."""
        known = self._known.get(key)
        return known[1] if known and time.monotonic() < known[0] else None

    async def get(self, key: K, *, any_age: bool = False) -> V:
        known = self._known.get(key)
        if known and (any_age or time.monotonic() < known[0]):
            return known[1]
        return await self._refresh.run(key)

    def drop(self, key: K) -> None:
        self._drops += 1
        self._known.drop(key)

    def clear(self) -> None:
        self._drops += 1
        self._known = Cache(ENTRIES)

    async def _reload(self, key: K) -> V:
        while True:
            drops, until = self._drops, time.monotonic() + self._seconds
            value = await self._load(key)
            # If something was dropped meanwhile, the value may be from before the change that caused the drop.
            if drops == self._drops:
                break
        if value is None:
            self._known.drop(key)
        else:
            self._known.put(key, (until, value), 1)
        return value
