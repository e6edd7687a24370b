"""Rounds of appends from wrk, and what they cost."""

import json
import signal
import subprocess
import uuid
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.rig.connection import Connection, Request
from benchmarks.rig.figures import Figure, Versus
from benchmarks.rig.service import LOAD_CPU
from benchmarks.rig.texts import thoughts
from benchmarks.rig.timing import median_ratio
from benchmarks.rig.usage import cpu_seconds
from tests.harness.programs import conda
from tests.harness.servers import Server

SCRIPT = Path(__file__).with_suffix(".lua")


@dataclass(frozen=True)
class Round:
    answered: int
    limited: int
    failed: int
    seconds: float
    p50_ms: float
    p99_ms: float
    server_cpu: float
    redis_cpu: float

    @property
    def rate(self) -> float:
        return self.answered / self.seconds

    @property
    def server_us(self) -> float:
        """The server's CPU time for one thought."""
        return self.server_cpu / self.answered * 1e6

    @property
    def redis_us(self) -> float:
        return self.redis_cpu / self.answered * 1e6


class Load:
    """Appends to one server. Each round numbers its thoughts on from the last, and fails on any refusal."""

    def __init__(
        self,
        server: Server,
        requests: Sequence[Request],
        texts: Sequence[str] = (),
        redis: Server | None = None,
        tolerant: bool = False,
    ) -> None:
        self.server, self.redis, self.tolerant = server, redis, tolerant
        self.serial = self.answered = 0
        self.files = [server.folder / uuid.uuid4().hex for _ in range(2)]
        parts = [part for request in requests for part in (request.head(), template(request.body))]
        escaped = [json.dumps(text, ensure_ascii=False)[1:-1] for text in texts or thoughts()]
        for file, records in zip(self.files, (parts, escaped), strict=True):
            file.write_bytes("\0".join(records).encode())

    def run(self, seconds: float, connections: int = 64, most: int = 0) -> Round:
        """One round, which ends early once `most` thoughts are answered."""
        wrk = [conda("wrk", "wrk"), "-t1", f"-c{connections}", "-d1h", "--timeout", "10s", "-s", SCRIPT]
        command = ["taskset", "-c", LOAD_CPU, *wrk, self.server.url, "--", *self.files, self.serial, most]
        server_before, redis_before = self.cpu()
        report = interrupted([str(part) for part in command], seconds)
        server_after, redis_after = self.cpu()

        *numbers, failure = report.split("\t", 7)
        self.serial, answered, limited, failed, duration_us, p50_us, p99_us = map(int, numbers)
        self.answered += answered
        if (limited or failed or not answered) and not self.tolerant:
            raise RuntimeError(f"{answered} answered, {limited} limited, {failed} failed. {failure}\n{self.server.log}")
        times = duration_us / 1e6, p50_us / 1e3, p99_us / 1e3
        return Round(answered, limited, failed, *times, server_after - server_before, redis_after - redis_before)

    def fill(self, count: int, connections: int = 64) -> None:
        """Appends that many thoughts, and a few more that were in flight."""
        if self.run(200, connections, most=count).answered < count:
            raise TimeoutError(f"{count} thoughts took too long")

    def cpu(self) -> tuple[float, float]:
        return cpu_seconds(self.server), cpu_seconds(self.redis) if self.redis else 0


def template(body: object) -> str:
    return json.dumps(body, separators=(",", ":")).replace('"$number"', "$number").replace('"$serial"', "$serial")


def interrupted(command: Sequence[str], seconds: float) -> str:
    """What wrk reports when it is stopped after `seconds`. Its own duration has no fractions."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as wrk:
        try:
            return wrk.communicate(timeout=seconds)[1]
        except subprocess.TimeoutExpired:
            wrk.send_signal(signal.SIGINT)
            return wrk.communicate()[1]
        finally:
            wrk.kill()


def together(loads: Sequence[Load], seconds: float, connections: int) -> list[Round]:
    with ThreadPoolExecutor(len(loads)) as threads:
        return list(threads.map(lambda load: load.run(seconds, connections), loads))


def listed(connection: Connection) -> Iterator[Any]:
    """The rows of all of a tenant's sessions."""
    cursor = ""
    while cursor is not None:
        page = connection.get(f"/api/sessions?limit=1000&cursor={cursor}")
        yield from page["sessions"]
        cursor = page.get("nextCursor")


def stored_thoughts(connection: Connection) -> int:
    return sum(session["stepCount"] for session in listed(connection))


def check_stored(
    server: Server, loads: Sequence[Load], before: int, tenants: Sequence[Mapping[str, str]] = ({},)
) -> int:
    """Fails unless every answered thought is stored. A round ends with some in flight, so a few more may be."""
    stored = -before
    for headers in tenants:
        with Connection(server.port, headers) as connection:
            stored += stored_thoughts(connection)
    answered, sent = sum(load.answered for load in loads), sum(load.serial for load in loads)
    if not answered <= stored <= sent:
        raise RuntimeError(f"{sent} thoughts were sent and {answered} answered, but {stored} are stored")
    return stored


def compare(
    name: str, baseline: str, ours: Sequence[Round], theirs: Sequence[Round], target: float | None = None
) -> Figure:
    our_rates, their_rates = [each.rate for each in ours], [each.rate for each in theirs]
    versus = Versus(baseline, median(our_rates), median(their_rates), "/s")
    return Figure(name, median_ratio(our_rates, their_rates), "x", at_least=target, versus=versus)
