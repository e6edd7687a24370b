"""A calm tenant beside a greedy one.

The greedy tenant keeps 40 large calls in flight on the same worker: `remember` of 8 KB over 40 scopes, an analysis or
an export of a 7.5 MB session, or a search through that for a word that it lacks. It does each kind alone, and then all
four at once, while 200 more of its readers have stalled on exports and streams. The calm tenant recalls from 200
memories with the embedding model, appends, and analyses five steps, one call at a time.
"""

import itertools
import socket
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial

import psutil

from benchmarks.rig import stock
from benchmarks.rig.connection import Connection, Request
from benchmarks.rig.figures import Figure, amount
from benchmarks.rig.real_texts import real_thoughts
from benchmarks.rig.service import api_keys, on_load_core, service, tenants
from benchmarks.rig.texts import thought, thoughts
from benchmarks.rig.timing import milliseconds, percentile
from thoughtline.settings import Settings

IN_FLIGHT, STALLED = 40, 200
MOST_MS = {"Recall": 100, "Append": 20, "Analysis": 100}
CALM, GREEDY = tenants(2)

numbers = itertools.count(2)


def large_calls(session: str) -> dict[str, Callable[[], Request]]:
    notes = thoughts(8000)

    def remember() -> Request:
        number = next(numbers)
        content = f"Note {number}. {notes[number % len(notes)]}"
        return Request("POST", "/api/tools/remember", {"content": content, "scope": f"scope {number % IN_FLIGHT}"})

    return {
        "remember": remember,
        "analyse": lambda: Request("POST", "/api/tools/analyze_reasoning", {"sessionId": session}),
        "search": lambda: Request("GET", "/api/sessions?q=zeppelin"),
        "export": lambda: Request("GET", f"/api/sessions/{session}/export"),
    }


def keep_calling(connection: Connection, request: Callable[[], Request], statuses: Counter[int]) -> None:
    """Until its socket is shut. The answers are dropped unparsed, so that the load leaves its core to Redis."""
    with suppress(OSError):
        while True:
            response = connection.begin(request())
            while not response.complete:
                connection.receive(response)
                response.body.clear()
            statuses[response.parser.get_status_code()] += 1


def stall(port: int, session: str, stack: ExitStack) -> None:
    for path in itertools.islice(itertools.cycle(["export", "thoughts/stream"]), STALLED):
        stack.enter_context(Connection(port, GREEDY)).begin(Request("GET", f"/api/sessions/{session}/{path}"))


def calm_times(port: int, session: str, seconds: float) -> dict[str, list[float]]:
    times, until = defaultdict(list), time.monotonic() + seconds
    with Connection(port, CALM) as calm:
        while time.monotonic() < until:
            number = next(numbers)
            calls = {
                "Recall": ("/api/tools/recall", {"cue": f"Why is the billing job slow after restart {number}?"}),
                "Append": (f"/api/sessions/{session}/thoughts", thought(number)),
                "Analysis": ("/api/tools/analyze_reasoning", {"reasoning_steps": thoughts()[number % 1000 :][:5]}),
            }
            for name, call in calls.items():
                times[name].append(milliseconds(partial(calm.post, *call)))
            time.sleep(0.01)
    return times


def measure(quick: bool) -> Iterator[Figure]:
    seconds, model = 2 if quick else 6, Settings().embedding_model
    with on_load_core(), service(**api_keys(2), THOUGHTLINE_EMBEDDING_MODEL=model) as product:
        port, worker = product.node.port, psutil.Process(product.node.process.pid)
        with Connection(port, CALM) as calm, Connection(port, GREEDY) as greedy:
            for text in real_thoughts()[:200]:
                calm.post("/api/tools/remember", {"content": text[:300]})
            own, calls = stock.session(calm, 10), large_calls(large := stock.session(greedy, 75, thoughts(100_000)))
        alone = {call: percentile(times, 95) for call, times in calm_times(port, own, 1).items()}

        peak, done = 0, threading.Event()

        def watch_memory() -> None:
            nonlocal peak
            while not done.wait(0.1):
                peak = max(peak, worker.memory_info().rss)

        threading.Thread(target=watch_memory, daemon=True).start()
        for name, kinds in [*((kind, [kind]) for kind in calls), ("all four and the stalled readers", list(calls))]:
            statuses = Counter[int]()
            with ThreadPoolExecutor(IN_FLIGHT * len(kinds)) as threads, ExitStack() as stack:
                if len(kinds) > 1:
                    stall(port, large, stack)
                for kind in kinds * IN_FLIGHT:
                    connection = stack.enter_context(Connection(port, GREEDY))
                    stack.callback(connection.socket.shutdown, socket.SHUT_RDWR)
                    threads.submit(keep_calling, connection, calls[kind], statuses)
                time.sleep(1)
                measured = calm_times(port, own, seconds)
            for call, times in measured.items():
                note = f"{len(times)} calls; {amount(alone[call], 'ms')} alone; the other got {statuses[200]:,} answers"
                note += f" and {refused:,} refusals" if (refused := statuses.total() - statuses[200]) else ""
                yield Figure(
                    f"{call} beside {name}, p95", percentile(times, 95), "ms", at_most=MOST_MS[call], note=note
                )
            # A call goes on when its client has left, and must not count towards the next kind.
            while worker.cpu_percent(0.5) > 20:
                pass
        done.set()
    yield Figure("The worker's peak memory", peak / 1e6, "MB", at_most=500)
