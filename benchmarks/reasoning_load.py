"""Beside large analyses

One tenant keeps 40 analyses of a session of 7.5 MB in flight. Meanwhile another appends, and analyses five steps, over
one connection. Analyses that wait past their time limit are answered with TIMEOUT, and are sent again.
"""

import contextlib
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice

import httpx2

from benchmarks.rig.connection import Connection
from benchmarks.rig.figures import Figure
from benchmarks.rig.service import service
from benchmarks.rig.texts import thought, thoughts
from benchmarks.rig.timing import milliseconds, percentile
from benchmarks.rig.usage import peak_bytes
from tests.harness.api import Api

CALLS = 40
STEPS, STEP_BYTES = 1875, 4000


def measure(quick: bool) -> Iterator[Figure]:
    stopped = threading.Event()
    finished = []
    with ThreadPoolExecutor(CALLS) as threads, service() as product, Connection(product.node.port) as calm:
        key = product.command("keys", "create", "greedy").strip()
        with Api(product.node.url, key) as greedy:
            large = greedy.start()
            for text in islice(cycle(thoughts(STEP_BYTES)), STEPS // (10 if quick else 1)):
                greedy.add(large, text)

        def analyse(number: int) -> None:
            # Each call has a scope of its own, so that the limit on the calls of one scope does not hold it back.
            body = {"sessionId": large, "context": {"session_id": f"scope-{number}"}}
            with Api(product.node.url, key) as api, contextlib.suppress(httpx2.TransportError):
                while not stopped.is_set():
                    finished.append(api.post("/api/tools/analyze_reasoning", json=body, timeout=60).is_success)

        session = calm.post("/api/sessions", thought(1))["sessionId"]
        for number in range(CALLS):
            threads.submit(analyse, number)
        appends, analyses = [], []
        until = time.monotonic() + (2 if quick else 20)
        try:
            while time.monotonic() < until:
                number = len(appends) + 2
                appends.append(milliseconds(partial(calm.post, f"/api/sessions/{session}/thoughts", thought(number))))
                steps = {"reasoning_steps": thoughts()[number % 1000 :][:5]}
                analyses.append(milliseconds(partial(calm.post, "/api/tools/analyze_reasoning", steps)))
                time.sleep(0.02)
            peak = peak_bytes(product.node.process.pid)
        finally:
            stopped.set()
            product.node.kill()
    yield Figure("The worker's peak memory", peak / 1e6, "MB", at_most=500, note=f"{sum(finished)} large analyses done")
    yield Figure("The other tenant's append, p95", percentile(appends, 95), "ms", at_most=20)
    yield Figure("Its analysis, p95", percentile(analyses, 95), "ms", at_most=100)
    yield Figure("Its slowest call", max(appends + analyses), "ms")
