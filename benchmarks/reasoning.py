"""Reasoning

Round trips over REST on one connection, each with other text, in thoughts of 400 bytes. `think` has the default model.
It runs first in a scope with 1,000 memories and no sessions, and then in one with no memories and hundreds of sessions
on nearly the same problem. The cost of the live checks is under "What features cost".
"""

import random
import time
from collections.abc import Iterator
from functools import partial

from benchmarks.rig.connection import Connection
from benchmarks.rig.figures import Figure
from benchmarks.rig.real_texts import real_thoughts
from benchmarks.rig.service import service
from benchmarks.rig.texts import english, thought, thoughts
from benchmarks.rig.timing import milliseconds, percentile
from thoughtline.reasoning import live
from thoughtline.settings import Settings
from thoughtline.thinking.classify import classify

MODES = ("balanced", "intuitive", "deliberative", "creative", "analytical")


def measure(quick: bool) -> Iterator[Figure]:
    calls = 20 if quick else 200
    rng = random.Random(7)
    cost = min(microseconds_a_thought() for _ in range(20))
    yield Figure("Type and live checks of a thought", cost, "µs", note="CPU time, on text shaped like real thoughts")
    with (
        service(THOUGHTLINE_EMBEDDING_MODEL=Settings().embedding_model) as running,
        Connection(running.node.port) as connection,
    ):

        def p95(tool: str, bodies: list[dict[str, object]]) -> float:
            times = [milliseconds(partial(connection.post, f"/api/tools/{tool}", body)) for body in bodies]
            return percentile(times, 95)

        def stored(length: int) -> dict[str, object]:
            first, *rest = rng.sample(thoughts(), length)
            session = connection.post("/api/sessions", thought(1, first))["sessionId"]
            for number, text in enumerate(rest, 2):
                connection.post(f"/api/sessions/{session}/thoughts", thought(number, text))
            return {"sessionId": session}

        given = [{"reasoning_steps": rng.sample(thoughts(), 50)} for _ in range(calls)]
        yield Figure("analyze_reasoning, 50 steps, p95", p95("analyze_reasoning", given), "ms", at_most=10)
        sums = [{"reasoning_steps": [worked_sum(rng) for _ in range(50)]} for _ in range(calls)]
        yield Figure("The same, a chain of sums in each step", p95("analyze_reasoning", sums), "ms", at_most=10)
        sessions = [stored(50) for _ in range(calls // 10)] * 10
        yield Figure("The same, a stored session", p95("analyze_reasoning", sessions), "ms", at_most=10)
        yield Figure("analyze_reasoning, 2,000 stored steps, p95", p95("analyze_reasoning", [stored(2000)] * 5), "ms")

        notes = {"context": {"session_id": "notes"}}
        for _ in range(5 * calls):
            connection.post("/api/tools/remember", {"content": english(rng)} | notes)
        ranking = connection.post("/api/tools/recall", {"cue": "Load the index."} | notes)["content"]["ranked_by"]
        problems = [{"input": problem(rng), "mode": rng.choice(MODES)} for _ in range(calls)]
        recalling = p95("think", [each | notes for each in problems])
        yield Figure("think, with memories, p95", recalling, "ms", at_most=40, note=f"ranked by {ranking}")
        yield Figure("think, with related sessions, p95", p95("think", problems[: calls // 2]), "ms", at_most=40)
        yield Figure("think, 256 KiB of input, p95", p95("think", [{"input": thoughts(2**18)[0]}] * 5), "ms")


def microseconds_a_thought() -> float:
    texts, trail = real_thoughts(), b""
    started = time.thread_time()
    for text in texts:
        classify(text)
        _, trail = live.check(text, 2, trail)
    return (time.thread_time() - started) / len(texts) * 1e6


def worked_sum(rng: random.Random) -> str:
    """One in ten ends wrongly."""
    a, b, c = (rng.randrange(2, 100) for _ in range(3))
    return f"That comes to ({a} + {b}) * {c} = {a + b} * {c} = {(a + b) * c + (rng.random() < 0.1)} rows."


def problem(rng: random.Random) -> str:
    choice = "Should we add an index or cache the result?"
    return f"{rng.choice(thoughts())} We must stay under {rng.randrange(900)} ms. What is 15% of $1,240? {choice}"
