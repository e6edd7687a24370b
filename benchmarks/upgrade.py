"""Upgrading a store of format 1.

The last release stores 100,000 sessions. Then a node of today starts beside it, while a client appends through each of
the two. The new node is killed when half of the sessions are converted, and started again. Afterwards every session,
and every thought that either node answered, is looked for.
"""

import itertools
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from benchmarks.rig.appends import NEW_SESSION
from benchmarks.rig.connection import Connection
from benchmarks.rig.figures import Figure
from benchmarks.rig.load import Load, listed
from benchmarks.rig.real_texts import real_thoughts
from benchmarks.rig.service import SERVER_CPU, TENANT, production, store
from benchmarks.rig.timing import percentile
from tests.harness.released import released
from tests.harness.servers import Node, wait_until


def append(node: Node, ids: list[str], stop: threading.Event) -> list[tuple[str, str, float]]:
    """The session, text and milliseconds of each thought that was answered."""
    answered = []
    for count, id in enumerate(itertools.cycle(ids)):
        if stop.wait(0.01):
            break
        text, started = f"Thought {count} through {node.port}.", time.perf_counter()
        with suppress(OSError, RuntimeError), Connection(node.port) as connection:
            connection.post(f"/api/sessions/{id}/thoughts", {"thought": text})
            answered.append((id, text, (time.perf_counter() - started) * 1000))
    return answered


def measure(quick: bool) -> Iterator[Figure]:
    stop = threading.Event()
    with (
        tempfile.TemporaryDirectory() as folder,
        store() as redis,
        redis.client() as client,
        Node(redis.url, cpu=SERVER_CPU, program=released(Path(folder)), **production()) as old,
        ThreadPoolExecutor() as threads,
    ):
        Load(old, [NEW_SESSION], real_thoughts()).fill(5000 if quick else 100_000)
        with Connection(old.port) as connection:
            ids = [row["id"] for row in listed(connection)]

        def left() -> int:
            return client.zcard(f"tl:{{{TENANT}}}:active")

        through_old, started = threads.submit(append, old, ids[::97], stop), time.monotonic()
        with Node(redis.url, cpu=SERVER_CPU, **production()) as new:
            through_new = threads.submit(append, new, ids[::97], stop)
            try:
                with Connection(new.port) as connection:
                    connection.get("/api/sessions")
                wait_until(lambda: left() < len(ids) / 2, "half of the sessions", timeout=120)
                new.kill()
                new.start()
                wait_until(lambda: not left(), "all sessions", timeout=120)
                seconds = time.monotonic() - started
            finally:
                stop.set()
            answered = through_old.result() + through_new.result()
            with Connection(new.port) as connection:
                missing = set(ids).difference(row["id"] for row in listed(connection))
                pages = {id: connection.get(f"/api/sessions/{id}/thoughts?limit=1000") for id, _, _ in answered}
    stored = Counter((id, each["thought"]) for id, page in pages.items() for each in page["thoughts"])
    wrong = sum(stored[id, text] != 1 for id, text, _ in answered)

    note = f"{len(through_old.result()):,} answered by the old node, and {len(through_new.result()):,} by the new"
    yield Figure("Sessions lost", len(missing), "", at_most=0, note=f"of {len(ids):,}")
    yield Figure("Thoughts lost or doubled", wrong, "", at_most=0, note=note)
    yield Figure("Time until all are converted", seconds, "s", note="with both starts")
    yield Figure("An append meanwhile, p95", percentile([ms for *_, ms in through_new.result()], 95), "ms")
