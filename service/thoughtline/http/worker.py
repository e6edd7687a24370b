"""One HTTP worker: its service, its open streams, and its background tasks."""

import asyncio
import contextlib
import time

from thoughtline.errors import Failure
from thoughtline.http.open_streams import OpenStreams
from thoughtline.http.stalls import Stalls
from thoughtline.service import Service
from thoughtline.settings import Settings

CHECK_SECONDS = 2.0


class Worker:
    def __init__(self, settings: Settings, *, on_loopback: bool) -> None:
        self.loop = asyncio.get_running_loop()
        self.on_loopback = on_loopback
        self.started = time.monotonic()
        self.has_started = False
        """Whether it has ever reached its store."""
        self.service = Service(settings)
        self.streams = OpenStreams()
        self.stalls = Stalls(self.service.large_reads)
        jobs = (self.service.keep_up(), self._check_streams())
        self._tasks = [self.loop.create_task(job) for job in jobs]

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)
        await self.service.close()

    async def _check_streams(self) -> None:
        while True:
            await asyncio.sleep(CHECK_SECONDS)
            self.stalls.check()
            with contextlib.suppress(Failure):
                await self.streams.check(self.service.gate)
