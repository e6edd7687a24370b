"""The brief, as an editor's hook waits for it.

Each figure is the median time of `thoughtline brief` from its start to its exit, in a scope with 10,000 sessions and
1,000 facts. While an editor is open the local store is running. Otherwise the command must start it, and wait for its
data to load.
"""

import contextlib
import fcntl
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.rig import stock
from benchmarks.rig.connection import Connection
from benchmarks.rig.figures import Figure
from benchmarks.rig.service import KEY, TENANT, local_node, service
from benchmarks.rig.texts import thought
from benchmarks.rig.timing import milliseconds
from tests.harness.programs import THOUGHTLINE
from tests.harness.servers import Server, clean_environment, wait_until

TARGET_MS = 400


def fill(node: Server, sessions: int) -> None:
    stock.tenant(node, sessions)
    with Connection(node.port) as connection:
        for number in range(sessions // 10):
            fact = f"{number}: {thought(number)['thought']}"
            connection.post("/api/tools/remember", {"content": fact, "type": "semantic"})


def run(env: dict[str, str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = [THOUGHTLINE, "brief", "--tenant", TENANT]
        text = subprocess.check_output(command, cwd=folder, env=clean_environment() | env, stderr=subprocess.PIPE)
    # The command is silent when it gives up, which must not pass for speed.
    if not all(part in text for part in (b"Unfinished sessions", b"Remembered facts")):
        raise RuntimeError("The brief is not whole")


def measure(quick: bool) -> Iterator[Figure]:
    sessions, rounds = (1000, 3) if quick else (10_000, 11)

    def timed(name: str, **env: str) -> Figure:
        run(env)
        times = [milliseconds(partial(run, env)) for _ in range(rounds)]
        return Figure(name, median(times), "ms", at_most=TARGET_MS, note=f"the slowest took {max(times):.0f} ms")

    with socket.create_server(("127.0.0.1", 0)) as silent:
        command = [THOUGHTLINE, "brief", "--url", f"http://127.0.0.1:{silent.getsockname()[1]}"]
        waited = milliseconds(partial(subprocess.run, command, check=True, capture_output=True))
        yield Figure("Giving up on a service that never answers", waited, "ms", at_most=2000, note="one run")

    with service(THOUGHTLINE_EMBEDDING_MODEL="off") as product:
        fill(product.node, sessions)
        yield timed("From a service's URL", THOUGHTLINE_URL=product.node.url, THOUGHTLINE_KEY=KEY)
        yield timed("From Redis", THOUGHTLINE_REDIS_URL=product.redis.url)

    with tempfile.TemporaryDirectory() as folder:
        node = local_node(folder)
        node.env["THOUGHTLINE_EMBEDDING_MODEL"] = "off"
        with node:
            fill(node, sessions)
            yield timed("From the local store", THOUGHTLINE_DATA_DIR=folder)
        times = []
        for _ in range(3):
            wait_until(lambda: is_stopped(folder), "the local store to stop")
            times.append(milliseconds(partial(run, {"THOUGHTLINE_DATA_DIR": folder})))
        wait_until(lambda: is_stopped(folder), "the local store to stop")
        yield Figure("From the local store, which it must start", median(times), "ms")


def is_stopped(folder: str) -> bool:
    with next(Path(folder).rglob("server.lock")).open() as lock, contextlib.suppress(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False
