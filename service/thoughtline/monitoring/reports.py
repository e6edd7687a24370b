"""Each worker writes its numbers to a file once a second, so that one exporter can add up all the workers."""

import asyncio
import contextlib
import logging
import mmap
import secrets
import statistics
import time
from collections import deque
from collections.abc import Awaitable, Callable
from pathlib import Path

import msgspec

from thoughtline.errors import Failure
from thoughtline.monitoring.observation import PROBES
from thoughtline.monitoring.tally import Tally, tally

log = logging.getLogger(__name__)

StoreProbe = Callable[[], Awaitable[float]]
"""Returns the share of its memory limit that Redis uses, or raises `Failure` if Redis is away."""

REPORT_SECONDS = 1
PROBE_SECONDS = 5
IDLE_PROBE_SECONDS = 60
"""A worker with no traffic asks less often, since some providers bill each command."""
SILENT_SECONDS = 10


class Report(msgspec.Struct):
    tally: Tally
    written_at: float = 0
    cpu_seconds: float = 0
    resident_bytes: float = 0
    loop_lag: float = 0
    store_up: bool = False
    store_fullness: float = 0

    @property
    def is_fresh(self) -> bool:
        return time.time() - self.written_at < SILENT_SECONDS


def read_all(folder: Path) -> list[Report]:
    """Those of dead workers too, so that no counter falls when a worker is replaced."""
    return [msgspec.msgpack.decode(file.read_bytes(), type=Report) for file in folder.glob("*.report")]


class Reporter:
    def __init__(self, folder: Path) -> None:
        self._file = folder / f"{secrets.token_hex(8)}.report"
        self._report = Report(tally)

    async def keep_writing(self) -> None:
        lags = deque([0.0], maxlen=30)
        while True:
            self._report.loop_lag = statistics.fmean(lags)
            self.write()
            due = time.monotonic() + REPORT_SECONDS
            await asyncio.sleep(REPORT_SECONDS)
            lags.append(max(0, time.monotonic() - due))

    async def keep_probing(self, probe: StoreProbe) -> None:
        while True:
            reached, probed_at, calls = False, time.monotonic(), _calls()
            with contextlib.suppress(Failure):
                self._report.store_fullness = await probe()
                reached = True
            self._report.store_up = reached
            await asyncio.sleep(PROBE_SECONDS)
            while reached and _calls() == calls and time.monotonic() < probed_at + IDLE_PROBE_SECONDS:  # noqa: ASYNC110
                await asyncio.sleep(PROBE_SECONDS)

    def write(self) -> None:
        self._report.resident_bytes = _resident_bytes()
        self._report.cpu_seconds = time.process_time()
        self._report.written_at = time.time()
        draft = self._file.with_suffix(".draft")
        try:
            draft.write_bytes(msgspec.msgpack.encode(self._report))
            draft.replace(self._file)
        except OSError as error:
            log.warning("Cannot write this worker's metrics: %s", error)


def _calls() -> int:
    """The requests so far, less the health checks that succeeded."""
    return sum(
        sum(durations.counts)
        for (route, _, status), durations in tally.requests.items()
        if route not in PROBES or status != 200
    )


def _resident_bytes() -> int:
    """Known on Linux only. prometheus_client's collector would also list every open socket, each second."""
    try:
        return int(Path("/proc/self/statm").read_bytes().split()[1]) * mmap.PAGESIZE
    except OSError:
        return 0
