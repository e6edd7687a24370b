"""Runs the long computations of `analyze_reasoning` and `think` on the event loop, and holds up no other request."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import TypeVar, cast

from thoughtline.reasoning.trace import Work
from thoughtline.service import Service

T = TypeVar("T")

SLICE_SECONDS = 0.0005
STEP_COST = 100
"""The size of a job is counted in characters. Each step costs about as much as this many more."""
SLICE_COST = 1000
"""About how many characters one slice gets through."""
LARGE = 2**17


def size_of(texts: Iterable[str]) -> int:
    return sum(len(text) + STEP_COST for text in texts)


def memory_slot(service: Service, tenant: str, size: int) -> AbstractAsyncContextManager[None]:
    """Text takes about ten times its size once it is read into a trace, so only a few large jobs run at once."""
    return service.analyses.turn(tenant, size) if size > LARGE else nullcontext()


async def run(service: Service, tenant: str, work: Work[T], size: int) -> T:
    """Runs `work` in short slices. The event loop runs one slice in each pass, however many calls are at work.

    Unlike a thread, it stops as soon as its call is cancelled, and never keeps the interpreter from other requests. A
    large job queues again for each slice, so that others can get in. A small one keeps its turn to the end, so that
    small jobs hold only one trace in memory between them.
    """
    is_large = size > LARGE
    while True:
        async with service.slices.turn(tenant, SLICE_COST if is_large else size):
            while True:
                stop = time.perf_counter() + SLICE_SECONDS
                try:
                    while time.perf_counter() < stop:
                        next(work)
                except StopIteration as finished:
                    return cast(T, finished.value)
                await asyncio.sleep(0)
                if is_large:
                    break
