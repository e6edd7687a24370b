"""Decides when to look for the servers again, and lets all who need a look share one."""

import asyncio
import math
import time
from collections.abc import Callable

from redis import exceptions

from thoughtline.errors import Failure
from thoughtline.settings import Settings
from thoughtline.store.redis import url
from thoughtline.store.redis.cluster import Cluster
from thoughtline.store.redis.sentinel import Sentinel
from thoughtline.store.redis.topology import Local, Single, Topology


class Locator:
    def __init__(self, settings: Settings) -> None:
        self.topology = _choose(settings)
        self.is_located = False
        self.looked_at = -math.inf
        self.listeners: list[Callable[[], None]] = []
        """Each is called when keys have moved to another server."""
        self._lock = asyncio.Lock()
        self._error: Exception | None = None
        self._layout: object = None

    async def look(self, since: float) -> Exception | None:
        """Looks for the servers, unless a look has begun `since`. If that fails, what was known before still counts."""
        if self.looked_at >= since:
            return self._error
        async with self._lock:
            if self.looked_at < since:
                started = time.monotonic()
                try:
                    await self.topology.locate()
                except (OSError, exceptions.RedisError, Failure) as error:
                    self._error = error
                else:
                    self._error, self.is_located = None, True
                    self._announce_moves()
                self.looked_at = started
            return self._error

    async def refresh(self, seconds: float) -> None:
        """Looks for servers that can move unnoticed, unless a look is under way or is at most `seconds` old."""
        if self.topology.moves and not self._lock.locked():
            await self.look(time.monotonic() - seconds)

    def _announce_moves(self) -> None:
        if (layout := self.topology.layout()) != self._layout:
            self._layout = layout
            for listener in self.listeners:
                listener()


def _choose(settings: Settings) -> Topology:
    if settings.redis_url is None:
        return Local(settings.data_dir)
    redis_url = url.parse(settings.redis_url, settings.redis_password, settings.redis_password_file)
    if redis_url.kind == "single":
        return Single(redis_url)
    return (Sentinel if redis_url.kind == "sentinel" else Cluster)(redis_url, settings.redis_timeout / 3)
