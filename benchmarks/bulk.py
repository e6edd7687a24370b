"""Search, export, import and deletion.

The large tenant has 100,000 sessions of one thought, a session of 10,000 thoughts, and one of 200 thoughts of 100 KB.
Growth compares it with a tenant of a quarter of each, after taking off the time on an almost empty one, so 1x is
linear and 4x quadratic; the target leaves room for noise. `tenants delete` includes a fixed wait, until every node has
dropped the tenant's keys. Meanwhile probes ask the worker for `/livez` and Redis for a `PING` every 2 ms, and the
longest wait of each is noted. Memory is the command's, or the worker's since its start.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from subprocess import DEVNULL, PIPE

import psutil

from benchmarks.rig import stock
from benchmarks.rig.connection import Connection, Request
from benchmarks.rig.figures import Figure, amount
from benchmarks.rig.holdups import Watched, watch
from benchmarks.rig.load import stored_thoughts
from benchmarks.rig.service import TENANT, Service, on_load_core, on_server_core, service
from benchmarks.rig.texts import thoughts
from benchmarks.rig.usage import peak_bytes
from tests.harness.programs import THOUGHTLINE
from tests.harness.servers import wait_until

SCALE = 4
TTL = 3


@dataclass(frozen=True)
class Run:
    watched: Watched
    peak_bytes: int
    start_ms: float = 0
    """Until a command reached Redis. It varies by more than the work on small data takes."""

    @property
    def work_ms(self) -> float:
        return self.watched.ms - self.start_ms


def on_worker(product: Service, operation: Callable[[Connection], object]) -> Run:
    with Connection(product.node.port) as connection:
        watched = watch(product, partial(operation, connection))
    return Run(watched, peak_bytes(product.node.process.pid))


def as_command(product: Service, *arguments: object) -> Run:
    command = on_server_core(THOUGHTLINE, *arguments)
    sizes, start_ms = [], 0.0

    def run() -> None:
        nonlocal start_ms
        launched, before = time.perf_counter(), connections()
        with psutil.Popen(command, env=product.node.env, stdout=DEVNULL, stderr=PIPE, text=True) as child:
            while child.poll() is None:
                sizes.append(child.memory_info().rss)
                if not start_ms and connections() > before:
                    start_ms = (time.perf_counter() - launched) * 1000
                time.sleep(0.005)
            if child.returncode:
                raise RuntimeError(f"{command} failed: {child.stderr.read()}")

    def connections() -> int:
        return int(redis.info("stats")["total_connections_received"])

    with product.redis.client() as redis:
        watched = watch(product, run)
    return Run(watched, max(sizes), start_ms)


def search(connection: Connection) -> None:
    """Follows the cursors to the one match, which is in the oldest session."""
    found, cursor = [], ""
    while cursor is not None:
        page = connection.get(f"/api/sessions?q={stock.RARE_WORD}&cursor={cursor}")
        found += page["sessions"]
        cursor = page.get("nextCursor")
    if len(found) != 1:
        raise RuntimeError(f"The search found {len(found)} sessions")


def sending(method: str, path: str) -> Callable[[Connection], object]:
    return lambda connection: connection.send(Request(method, path))


def runs(sessions: int) -> dict[str, Run]:
    with service() as product:
        stock.tenant(product.node, sessions)
        with Connection(product.node.port) as connection:
            long = f"/api/sessions/{stock.session(connection, sessions // 10)}"
            heavy = f"/api/sessions/{stock.session(connection, sessions // 500, thoughts(100_000))}"
            stored = stored_thoughts(connection)

        archive = product.node.folder / "archive.jsonl"
        results = {
            "Search the whole tenant": on_worker(product, search),
            "The long session as Markdown": on_worker(product, sending("GET", f"{long}/export?format=markdown")),
            "The long session as Mermaid": on_worker(product, sending("GET", f"{long}/export?format=mermaid")),
            "The long session as JSON": on_worker(product, sending("GET", f"{long}/export?format=json")),
            "The 100 KB thoughts as Markdown": on_worker(product, sending("GET", f"{heavy}/export?format=markdown")),
            "thoughtline export": as_command(product, "export", "-o", archive, "--tenant", TENANT),
            "thoughtline tenants delete": as_command(product, "tenants", "delete", TENANT, "--yes"),
            "thoughtline import": as_command(product, "import", archive, "--tenant", TENANT),
        }
        with Connection(product.node.port) as connection:
            if stored_thoughts(connection) != stored:
                raise RuntimeError("The import did not bring every thought back")
        results["Delete the long session"] = on_worker(product, sending("DELETE", long))
        time.sleep(1)  # until every imported session is old enough
        results["thoughtline prune"] = as_command(product, "prune", "--older-than", "1s", "--tenant", TENANT)
    return results


def holdup(name: str, watched: Watched) -> Figure:
    worker, redis = watched.worker_holdup_ms, watched.redis_holdup_ms
    note = f"worker {amount(worker, 'ms')}, Redis {amount(redis, 'ms')}"
    return Figure(f"{name}: longest wait of others", max(worker, redis), "ms", at_most=50, note=note)


def growth(name: str, empty: Run, small: Run, large: Run) -> Figure:
    # With a floor, since an operation that takes the same time on any data would divide noise by noise.
    ratio = max(large.work_ms - empty.work_ms, 0) / (SCALE * max(small.work_ms - empty.work_ms, 1))
    times = f"{amount(small.watched.ms)} and {amount(large.watched.ms, 'ms')}"
    memory = f"{amount(small.peak_bytes / 1e6)} and {amount(large.peak_bytes / 1e6, 'MB')}"
    return Figure(f"{name}: growth", round(ratio, 2), "x", at_most=1.5, note=f"{times}; peak memory {memory}")


def expiry(sessions: int) -> Iterator[Figure]:
    with service(THOUGHTLINE_SESSION_TTL=str(TTL)) as product, Connection(product.node.port) as connection:
        first_due = time.monotonic() + TTL
        stock.tenant(product.node, sessions)

        def are_gone() -> bool:
            return not connection.get("/api/sessions?limit=1")["sessions"]

        watched = watch(product, partial(wait_until, are_gone, "the sessions to expire"))
        yield Figure("Sessions that expire", sessions / (time.monotonic() - first_due), "/s", note=f"of {sessions:,}")
        yield holdup("Expiry", watched)


def measure(quick: bool) -> Iterator[Figure]:
    sessions = 20_000 if quick else 100_000
    with on_load_core():
        empty, small, large = runs(10), runs(sessions // SCALE), runs(sessions)
        for name in large:
            yield growth(name, empty[name], small[name], large[name])
            yield holdup(name, large[name].watched)
        yield from expiry(sessions // 5)
