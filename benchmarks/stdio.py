"""stdio, against the official server.

A start runs from launching the process to its answers to `initialize` and `tools/list`. A first run has no compiled
bytecode, an empty cache, an empty data folder and no Redis on `PATH`, so it must still install the local store. A call
is one 400-byte thought. The official server, on Node 24, keeps thoughts in memory and has its logging off; the local
store syncs each to disk. The target of 0.2x is a start within five times the official server's.
"""

import itertools
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.rig import appends, rivals
from benchmarks.rig.clients import Stdio
from benchmarks.rig.figures import Figure, Versus
from benchmarks.rig.service import LIMITS, store
from benchmarks.rig.texts import thought
from benchmarks.rig.timing import alternate, median_ratio, milliseconds
from tests.harness.programs import ROOT, THOUGHTLINE
from tests.harness.servers import clean_environment

OFFICIAL = "the official server"


def thoughtline(**settings: str) -> Stdio:
    return Stdio([THOUGHTLINE, "stdio"], clean_environment() | LIMITS | settings)


def official() -> Stdio:
    return Stdio(rivals.official_stdio_command(), clean_environment() | {"DISABLE_THOUGHT_LOGGING": "true"})


def start_ms(launch: Callable[[], Stdio]) -> float:
    start = time.perf_counter()
    with launch():
        return (time.perf_counter() - start) * 1000


def first_start_ms(bytecode: Path) -> float:
    # As after `uvx`, only the standard library has been compiled.
    shutil.rmtree(bytecode / ROOT.relative_to(ROOT.anchor), ignore_errors=True)
    with tempfile.TemporaryDirectory() as empty:
        nothing = {"PATH": empty, "XDG_CACHE_HOME": empty, "THOUGHTLINE_DATA_DIR": f"{empty}/data"}
        return start_ms(partial(thoughtline, PYTHONPYCACHEPREFIX=str(bytecode), **nothing))


def call_ms(client: Stdio, numbers: Iterator[int]) -> float:
    calls = [partial(client.call, appends.TOOL, thought(number)) for number in itertools.islice(numbers, 300)]
    return median(map(milliseconds, calls))


def figures(times: Mapping[str, Sequence[float]], target: float | None = None) -> Iterator[Figure]:
    theirs = times[OFFICIAL]
    for name, ours in times.items():
        if name != OFFICIAL:
            versus = Versus(OFFICIAL, median(ours), median(theirs), "ms")
            yield Figure(name, median_ratio(theirs, ours), "x", at_least=target, versus=versus)


def measure(quick: bool) -> Iterator[Figure]:
    rounds = 1 if quick else 5
    with tempfile.TemporaryDirectory() as folder, store() as redis:
        local = partial(thoughtline, THOUGHTLINE_DATA_DIR=f"{folder}/data")
        with official() as theirs, local() as on_disk, thoughtline(THOUGHTLINE_REDIS_URL=redis.url) as on_redis:
            clients = {"A call, on the local store": on_disk, "A call, on Redis": on_redis, OFFICIAL: theirs}
            calls = {name: partial(call_ms, client, itertools.count(1)) for name, client in clients.items()}
            alternate(calls, rounds * 2)  # to warm up
            yield from figures(alternate(calls, rounds))

        starts: dict[str, Callable[[], float]] = {
            "A start": partial(start_ms, local),
            "A first run's start": partial(first_start_ms, Path(folder, "bytecode")),
            OFFICIAL: partial(start_ms, official),
        }
        alternate(starts, 1)
        yield from figures(alternate(starts, rounds), target=0.2)
