"""Related sessions.

One worker with the default model serves a scope of 10,000 completed sessions. A recall is sent twice a second until
they are indexed. First thoughts then go over MCP, one at a time and 20 ms apart, and each session is concluded before
the next starts, so each first thought also has one to index. Then 64 connections send thoughts over MCP, of which every
fifth is a first one, in turn to a production node and to one whose launcher has switched `related` off.
"""

import itertools
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial

from benchmarks.rig import messages
from benchmarks.rig.appends import NEXT_THOUGHT, TOOL
from benchmarks.rig.connection import Connection
from benchmarks.rig.figures import Figure
from benchmarks.rig.load import Load
from benchmarks.rig.real_texts import real_thoughts
from benchmarks.rig.service import SERVER_CPU, on_load_core, production, service, store
from benchmarks.rig.texts import thought
from benchmarks.rig.timing import alternate, median_ratio, milliseconds, percentile
from benchmarks.rig.usage import peak_bytes
from tests.harness.programs import THOUGHTLINE
from tests.harness.servers import Server, free_port, wait_until
from thoughtline.settings import Settings

MODEL = {"THOUGHTLINE_EMBEDDING_MODEL": Settings().embedding_model}
OLDEST = "Where can the zeppelin land in a storm?"
WITHOUT = (
    sys.executable,
    "-c",
    "from thoughtline import cli, related; related.RelatedSessions.is_shed = lambda _: True; cli.main()",
)


def think(connection: Connection, arguments: dict) -> dict:
    return messages.tool_result(connection.send(messages.sessionless_call(1, TOOL, arguments)).json())


def conclude(connection: Connection, id: str, text: str) -> None:
    connection.post(f"/api/sessions/{id}/thoughts", thought(2, text) | {"nextThoughtNeeded": False})


def latencies(sessions: int, calls: int) -> Iterator[Figure]:
    texts = itertools.cycle(real_thoughts())
    with service(**MODEL) as product, on_load_core(), Connection(product.node.port) as connection:
        for problem in [OLDEST, *itertools.islice(texts, sessions - 1)]:
            conclude(connection, connection.post("/api/sessions", thought(1, problem))["sessionId"], next(texts))

        waits: list[float] = []

        def is_indexed() -> bool:
            time.sleep(0.5)
            started = time.perf_counter()
            recalled = connection.post("/api/tools/recall", {"cue": "zeppelin storm"})["content"]
            waits.append((time.perf_counter() - started) * 1000)
            return "related" in recalled

        seconds = milliseconds(partial(wait_until, is_indexed, "the oldest session", 600)) / 1000
        yield Figure("indexing all of them for the first time, in the background", seconds, "s")
        note = f"the first, which loads the model, took {waits[0]:.0f} ms"
        yield Figure("a recall meanwhile, slowest after the first", max(waits[1:], default=0), "ms", note=note)
        times, offered = [], 0
        for _ in range(calls):
            time.sleep(0.02)
            arguments, started = thought(1, next(texts)), time.perf_counter()
            result = think(connection, arguments)
            times.append((time.perf_counter() - started) * 1000)
            offered += "related" in result
            conclude(connection, result["sessionId"], next(texts))
        yield Figure("a first thought, median", percentile(times, 50), "ms")
        note = f"{offered} of {calls} got an offer"
        yield Figure("a first thought, p95", percentile(times, 95), "ms", at_most=25, note=note)
        yield Figure("worker's peak memory", peak_bytes(product.node.process.pid) / 1e6, "MB", at_most=500)


def mixed_load(stack: ExitStack, program: Sequence[object]) -> Load:
    redis, port = stack.enter_context(store()), free_port()
    env = {**production(), **MODEL, "THOUGHTLINE_REDIS_URL": redis.url}
    node = stack.enter_context(Server([*program, "serve", "--port", port], port, env, SERVER_CPU))
    with Connection(port) as connection:
        connection.post("/api/tools/recall", {"cue": "Loads the model"})
        later = [NEXT_THOUGHT | {"sessionId": think(connection, thought(1))["sessionId"]} for _ in range(256)]
    first = [NEXT_THOUGHT | {"thoughtNumber": 1}] * 64
    order = [arguments for at, opening in enumerate(first) for arguments in (opening, *later[4 * at : 4 * at + 4])]
    load = Load(node, [messages.sessionless_call("$serial", TOOL, each) for each in order], real_thoughts(), redis)
    load.run(0.5)
    return load


def measure(quick: bool) -> Iterator[Figure]:
    yield from latencies(*(500, 30) if quick else (10_000, 200))
    with ExitStack() as stack:
        loads = mixed_load(stack, [THOUGHTLINE]), mixed_load(stack, WITHOUT)
        rounds = alternate({load: partial(load.run, 2) for load in loads}, 2 if quick else 7)
    ratio = median_ratio(*([each.rate for each in rounds[load]] for load in loads))
    yield Figure("throughput lost to `related` under load", round(100 * (1 - ratio), 1), "%", at_most=5)
