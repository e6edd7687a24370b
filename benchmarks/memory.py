"""Memory

One worker with the default model serves scopes of nearly 15,000 memories, each of one to five sentences. The scopes
are filled through the store, from sentences that the model embedded beforehand. Calls go over REST one at a time,
and each recall follows a write, so it has to update its index. A first recall builds that index from Redis. The peak
is taken after recalls, four at once, in more large scopes than the worker's cache holds and in many small ones.
"""

import asyncio
import itertools
import random
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from msgspec.structs import replace

from benchmarks.rig import texts
from benchmarks.rig.connection import Connection, Request
from benchmarks.rig.figures import Figure
from benchmarks.rig.holdups import watch
from benchmarks.rig.service import TENANT, Service, on_load_core, service
from benchmarks.rig.timing import milliseconds, percentile
from benchmarks.rig.usage import peak_bytes
from thoughtline import settings
from thoughtline.memory import model
from thoughtline.memory.record import Memory
from thoughtline.service import Service as Product
from thoughtline.store.memories.writer import UNLIMITED, Draft

MODEL = settings.Settings().embedding_model
CUES = ("why does {} fail {}", "what did we decide about {} {}", "when was {} slow {}", "{} {} in March")


def sentence(rng: random.Random) -> str:
    return f"{texts.english(rng)[:-1]} (see handler{rng.randrange(5000)})."


def cue(rng: random.Random) -> str:
    return rng.choice(CUES).format(rng.choice(texts.THINGS), rng.choice(texts.CIRCUMSTANCES))


def memories(count: int) -> list[Draft]:
    rng, embedder = random.Random(0), model.load(MODEL)
    vectors = {text: embedder.passage(text) for text in (sentence(rng) for _ in range(600))}
    sentences, made = list(vectors), []
    for number in range(count):
        parts, at = rng.sample(sentences, rng.randint(1, 5)), 1_700_000_000_000 + number * 1_200_000
        kind = "episodic" if number % 3 else "semantic"
        memory = Memory(f"{number:016x}", f"Note {number}: {' '.join(parts)}", kind, 0.5, at, at, at * 1000)
        draft = Draft.unembedded("", memory)
        embedded = replace(draft.trace, model=embedder.fingerprint, vectors=b"".join(map(vectors.get, parts)))
        made.append(draft._replace(trace=embedded))
    return made


async def fill(product: Service, scopes: dict[str, int]) -> None:
    drafts = memories(max(scopes.values()))
    async with Product(settings.load(product.node.env)) as service:
        for name, count in scopes.items():
            for at in range(0, count, 250):
                some = [draft._replace(scope=name) for draft in drafts[at : min(at + 250, count)]]
                await service.memories.writer.commit(TENANT, UNLIMITED, [], some)


def call(connection: Connection, tool: str, scope: str, **arguments: object) -> dict:
    return connection.post(f"/api/tools/{tool}?scope={scope}", arguments)["content"]


def recall(connection: Connection, scope: str, text: str) -> None:
    found = call(connection, "recall", scope, cue=text)
    if found["ranked_by"] != "meaning" or not found["memories"]:
        raise RuntimeError(f"Recall ranked by {found['ranked_by']}, and found {found['total_found']}")


def latencies(product: Service, connection: Connection, count: int) -> Iterator[Figure]:
    rng = random.Random(1)
    start = watch(product, lambda: recall(connection, "large0", cue(rng)))
    yield Figure("a node's first recall, with the model's load", start.ms, "ms")
    yield Figure("longest wait of another request meanwhile", start.worker_holdup_ms, "ms")
    yield Figure("first recall in another scope", milliseconds(lambda: recall(connection, "large1", cue(rng))), "ms")
    times: dict[str, list[float]] = {"remember": [], "recall": []}
    for _ in range(count):
        content = " ".join(sentence(rng) for _ in range(rng.randint(1, 5)))
        kind = rng.choice(("episodic", "episodic", "semantic"))
        times["remember"].append(
            milliseconds(partial(call, connection, "remember", "large0", content=content, type=kind))
        )
        times["recall"].append(milliseconds(partial(recall, connection, "large0", cue(rng))))
    for tool, target in (("recall", 10), ("remember", 20)):
        yield Figure(f"{tool}, median", percentile(times[tool], 50), "ms")
        yield Figure(f"{tool}, p95", percentile(times[tool], 95), "ms", at_most=target)


def interference(product: Service, connection: Connection, count: int) -> Iterator[Figure]:
    path = f"/api/sessions/{connection.post('/api/sessions', texts.thought(1))['sessionId']}/thoughts"
    numbers, done = itertools.count(2), threading.Event()

    def appends(when: str) -> Iterator[Figure]:
        times = []
        for _ in range(count):
            time.sleep(0.001)
            times.append(milliseconds(partial(connection.send, Request("POST", path, texts.thought(next(numbers))))))
        for name, percent in (("median", 50), ("p99", 99)):
            yield Figure(f"append {when}, {name}", percentile(times, percent), "ms")

    def keep_recalling() -> None:
        rng = random.Random(2)
        with Connection(product.node.port) as own:
            while not done.is_set():
                recall(own, "large0", cue(rng))

    yield from appends("alone")
    with ThreadPoolExecutor(1) as thread:
        recalling = thread.submit(keep_recalling)
        try:
            figures = list(appends("beside back-to-back recalls on the same core"))
        finally:
            done.set()
        recalling.result()
    yield from figures


def peak(product: Service, scopes: list[str]) -> Figure:
    def visit(scope: str) -> None:
        with Connection(product.node.port) as own:
            call(own, "recall", scope, cue="the cache under load")

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(visit, scopes * 2))
    resident = peak_bytes(product.node.process.pid) / 1e6
    return Figure(f"worker's peak memory, after {len(scopes)} scopes", resident, "MB", at_most=500)


def measure(quick: bool) -> Iterator[Figure]:
    large, small, size, calls = (2, 10, 1500, 20) if quick else (8, 200, 14_700, 150)
    scopes = {f"large{n}": size for n in range(large)} | {f"small{n}": 30 for n in range(small)}
    with service(THOUGHTLINE_EMBEDDING_MODEL=MODEL) as product:
        asyncio.run(fill(product, scopes))
        with on_load_core(), Connection(product.node.port) as connection:
            yield from latencies(product, connection, calls)
            yield from interference(product, connection, 4 * calls)
            yield peak(product, list(scopes))
