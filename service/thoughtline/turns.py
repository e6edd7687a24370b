"""Makes calls take turns, so that no tenant's work can hold up another's."""

import asyncio
import contextlib
import heapq
import itertools
from collections.abc import AsyncIterator, Collection, Hashable
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

AT_ONCE = 10


class Turns:
    """Lets a bounded number of calls run at once for each key. The rest wait in the order of their arrival."""

    def __init__(self) -> None:
        self._semaphores: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()

    def of(self, key: Hashable) -> asyncio.Semaphore:
        return self._semaphores.setdefault(key, asyncio.Semaphore(AT_ONCE))


@dataclass
class _Share:
    served: float
    """The cost of the turns that the tenant has had, on the queue's common scale."""
    running: int = 0
    waiting: list[tuple[float, int, asyncio.Future[None]]] = field(default_factory=list)


class FairQueue:
    """Fair queueing of `slots` turns at a time, among tenants.

    The next turn goes to the job that would leave its tenant with the least cost served. So a tenant with forty jobs
    waiting gets no more than one with a single job, and short work goes first. With several slots, no tenant takes the
    last one while it holds all the others, so a newcomer does not wait for a long job to end.
    """

    def __init__(self, slots: int) -> None:
        self._free = slots
        self._most_of_one = max(1, slots - 1)
        self._shares: dict[str, _Share] = {}
        self._level = 0.0
        """What a newcomer counts as having been served, so that being idle saves nothing up."""
        self._arrivals = itertools.count()
        self.paused: Collection[str | None] = ()

    def pause(self, tenants: Collection[str | None]) -> None:
        """Gives these tenants no new turn, and lets all others go on."""
        self.paused = tenants
        self._grant()

    @contextlib.asynccontextmanager
    async def turn(self, tenant: str, cost: float = 1) -> AsyncIterator[None]:
        """`cost` is in any unit, such as characters, as long as all the users of one queue agree on it."""
        share = self._shares.setdefault(tenant, _Share(self._level))
        granted = asyncio.get_running_loop().create_future()
        heapq.heappush(share.waiting, job := (cost, next(self._arrivals), granted))
        self._grant()
        try:
            await asyncio.shield(granted)
            yield
        finally:
            if granted.done():
                share.running -= 1
                self._free += 1
            else:
                share.waiting.remove(job)
                heapq.heapify(share.waiting)
            if not (share.running or share.waiting):
                del self._shares[tenant]
            self._grant()

    def _grant(self) -> None:
        while self._free:
            active = (each for tenant, each in self._shares.items() if tenant not in self.paused)
            ready = [each for each in active if each.waiting and each.running < self._most_of_one]
            if not ready:
                return
            share = min(ready, key=lambda each: (each.served + each.waiting[0][0], each.waiting[0][1]))
            cost, _, granted = heapq.heappop(share.waiting)
            # The level rises even if only newcomers are served, or a stream of them would starve a long job.
            self._level = max(self._level + cost / len(self._shares), share.served)
            share.served += cost
            share.running += 1
            self._free -= 1
            granted.set_result(None)
