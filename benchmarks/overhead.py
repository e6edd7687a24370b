"""What features cost.

The REST race, on nodes that each differ from the production node in one feature. They take turns in many short rounds.
A cost is the share of throughput lost, with a 95% interval for that median. A second production node shows how far two
equal processes differ. No setting turns off the live checks, or admission by key and rate limit, so a launcher replaces
that one function. The session's counter and the quota are a few lines of the write script, and stay in.
"""

import base64
import math
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.rig import appends
from benchmarks.rig.connection import Connection
from benchmarks.rig.figures import Figure
from benchmarks.rig.load import Load, Round
from benchmarks.rig.service import SERVER_CPU, production, store
from benchmarks.rig.texts import thought
from benchmarks.rig.timing import alternate
from tests.harness.programs import THOUGHTLINE
from tests.harness.servers import Server, free_port

WITHOUT = (sys.executable, Path(__file__).with_name("rig") / "without.py")
# These would refuse the load at once, if the launcher had not taken admission out.
SHUT = {"THOUGHTLINE_API_KEYS": "", "THOUGHTLINE_TENANT_REQUESTS_PER_MINUTE": "1"}


def start(stack: ExitStack, program: Sequence[object] = (THOUGHTLINE,), settings: Mapping[str, str] = {}) -> Load:
    redis, port = stack.enter_context(store()), free_port()
    env = {**production(), "THOUGHTLINE_REDIS_URL": redis.url, **settings}
    node = stack.enter_context(Server([*program, "serve", "--port", port], port, env, SERVER_CPU))
    with Connection(port) as connection:
        load = Load(node, appends.rest(connection, 256), redis=redis)
    load.run(0.5)
    return load


def finds_mistakes(load: Load) -> bool:
    with Connection(load.server.port) as connection:
        return "findings" in connection.post("/api/sessions", thought(1, "So 12 * 12 = 154."))


def cost(name: str, on: Sequence[Round], off: Sequence[Round], target: float | None = None) -> Figure:
    pairs = list(zip(on, off, strict=True))
    losses = sorted(100 * (1 - with_it.rate / without.rate) for with_it, without in pairs)
    # The sign test's interval, which assumes nothing about the noise.
    outside = max(0, math.floor(len(losses) / 2 - 0.98 * math.sqrt(len(losses))))
    worker = median(with_it.server_us - without.server_us for with_it, without in pairs)
    redis = median(with_it.redis_us - without.redis_us for with_it, without in pairs)
    interval = f"{losses[outside]:.1f}% to {losses[-1 - outside]:.1f}%"
    note = f"{interval}; CPU for a thought: {worker:+.1f} µs in the worker, {redis:+.1f} µs in Redis"
    return Figure(name, round(median(losses), 1), "%", at_most=target, note=note)


def measure(quick: bool) -> Iterator[Figure]:
    with ExitStack() as stack:
        anonymous = start(stack, (*WITHOUT, "admission"), SHUT)
        unmonitored = start(stack, settings={"THOUGHTLINE_METRICS_PORT": ""})
        full, twin = start(stack), start(stack)
        unchecked = start(stack, (*WITHOUT, "checks"))
        encrypted = start(stack, settings={"THOUGHTLINE_ENCRYPTION_KEYS": base64.b64encode(os.urandom(32)).decode()})
        if finds_mistakes(unchecked) or not finds_mistakes(full):
            raise RuntimeError("The launcher no longer takes the live checks out")
        loads = (anonymous, unmonitored, full, unchecked, twin, encrypted)
        rounds = alternate({load: partial(load.run, 10, most=2000) for load in loads}, 15 if quick else 80)

    yield cost("A key and the limits", rounds[full], rounds[anonymous], 10)
    yield cost("Metrics", rounds[full], rounds[unmonitored], 5)
    yield cost("Live checks", rounds[full], rounds[unchecked], 10)
    yield cost("Encryption", rounds[encrypted], rounds[full])
    yield cost("No change (control)", rounds[twin], rounds[full])
