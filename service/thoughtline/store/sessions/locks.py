"""Makes a worker's writes to one session take turns, so that they do not make each other stale.

Nearly every write finds its session free, and then costs one dict entry, where an `asyncio.Lock` costs an object.
"""

import asyncio
from collections import deque
from collections.abc import Hashable

from thoughtline.store.redis.failures import unavailable

MAX_WAITING = 1024


class Locks:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._held: dict[Hashable, deque[asyncio.Future[None]] | None] = {}

    def try_acquire(self, name: Hashable) -> bool:
        if name in self._held:
            return False
        self._held[name] = None
        return True

    async def wait(self, name: Hashable) -> None:
        """Acquires a lock that `try_acquire` has just found held. Waiters get it in the order of their arrival."""
        waiters = self._held[name] = self._held[name] or deque()
        if len(waiters) >= MAX_WAITING:
            raise unavailable("This session has too many writes waiting.")
        turn = asyncio.get_running_loop().create_future()
        waiters.append(turn)
        try:
            async with asyncio.timeout(self._timeout):
                await turn
        except BaseException as error:
            if not turn.cancelled():
                self.release(name)
            if isinstance(error, TimeoutError):
                raise unavailable("Earlier writes to this session are still waiting for Redis.") from None
            raise

    def release(self, name: Hashable) -> None:
        waiters = self._held[name]
        while waiters:
            if not (turn := waiters.popleft()).cancelled():
                return turn.set_result(None)
        del self._held[name]
        return None
