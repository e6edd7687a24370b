"""Runs embedding and ranking off the event loop, and shares that thread out fairly among tenants.

There is one thread: it leaves the event loop its share of the interpreter, and no index is ever touched by two. Long
work goes in slices, so a tenant with forty large texts waiting holds another's recall up by one slice at most.
"""

import asyncio
import time
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from thoughtline.turns import FairQueue

T = TypeVar("T")

_SLICE_SECONDS = 0.003
SHORT, LONG = 1, 4
"""The costs of a turn in the fair queue. Work that needs more than one slice pays `LONG` for the further ones."""


class Worker:
    def __init__(self) -> None:
        self._queue = FairQueue(1)
        self._thread = ThreadPoolExecutor(1, "recall")

    async def run(self, tenant: str, work: Callable[[], T], cost: float = SHORT) -> T:
        async with self._queue.turn(tenant, cost):
            return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    async def run_steps(self, tenant: str, steps: Generator[None, None, T]) -> T:
        def advance() -> list[T]:
            stop = time.perf_counter() + _SLICE_SECONDS
            try:
                while time.perf_counter() < stop:
                    next(steps)
            except StopIteration as end:
                return [end.value]
            return []

        cost = SHORT
        while not (result := await self.run(tenant, advance, cost)):
            cost = LONG
        return result[0]

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
