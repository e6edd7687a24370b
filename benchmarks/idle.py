"""What it costs to do nothing.

Three nodes, each on a Redis of its own, have served some thoughts and are then left alone. One has no client, one has a
single open stream, and one has a stream for each of 5,000 tenants, whose keys are stored. After a pause for their polls
to slow down, a window measures their CPU time, and the commands that Redis counts, those inside scripts included. Then
the same keys go into THOUGHTLINE_API_KEYS of a fourth node, and `/livez` is timed beside their streams.
"""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack

from benchmarks.rig.connection import Connection, Request
from benchmarks.rig.figures import Figure
from benchmarks.rig.service import KEY, Service, service
from benchmarks.rig.texts import thought
from benchmarks.rig.timing import milliseconds
from benchmarks.rig.usage import cpu_seconds
from thoughtline import settings
from thoughtline.access import api_keys
from thoughtline.store.access.api_keys import StoredKeys
from thoughtline.store.store import Store

MONTH_SECONDS = 30 * 86_400


def stored_keys(product: Service, holders: Sequence[tuple[str, str | None]]) -> list[str]:
    """A key for each tenant and person. The command would take a process for each."""
    made = [api_keys.mint(tenant, person=person) for tenant, person in holders]

    async def add() -> None:
        store = Store(settings.load(product.node.env))
        await store.open()
        for _, record in made:
            await StoredKeys(store).add(record)
        await store.close()

    asyncio.run(add())
    return [key for key, _ in made]


def think_and_follow(stack: ExitStack, product: Service, keys: Sequence[str]) -> list[Connection]:
    """Stores a thought with each key, and leaves a stream open with it."""
    streams = []
    for key in keys:
        connection = stack.enter_context(Connection(product.node.port, {"Authorization": f"Bearer {key}"}))
        connection.post("/api/sessions", thought(1))
        response = connection.begin(Request("GET", "/api/mcp/sse"))
        connection.receive(response)
        response.raise_for_status()
        streams.append(connection)
    return streams


def check_open(product: Service, streams: Sequence[Connection]) -> None:
    """A stream that had been cut off would cost nothing."""
    for stream in streams[:: max(1, len(streams) // 20)]:
        with Connection(product.node.port, stream.headers) as connection:
            if connection.get("/api/usage")["openStreams"] != 1:
                raise RuntimeError("An idle stream has ended")


def commands(product: Service) -> int:
    with product.redis.client() as redis:
        counts = redis.info("commandstats")
    # The reading itself says HELLO and CLIENT, and its INFO is counted by the next one.
    own = ("cmdstat_hello", "cmdstat_client")
    return sum(each["calls"] for name, each in counts.items() if not name.startswith(own))


def idling(tenants: int, pause: float, window: float) -> Iterator[Figure]:
    with ExitStack() as stack:
        crowded, single, alone = products = [stack.enter_context(service()) for _ in range(3)]
        keys = stored_keys(crowded, [(f"tenant-{number}", None) for number in range(tenants)])
        streams = think_and_follow(stack, crowded, keys)
        stream = think_and_follow(stack, single, [KEY])
        with ExitStack() as briefly:
            think_and_follow(briefly, alone, [KEY])
        time.sleep(pause)

        worker, redis, counted = cpu_seconds(crowded.node), cpu_seconds(crowded.redis), list(map(commands, products))
        time.sleep(window)
        worker, redis = cpu_seconds(crowded.node) - worker, cpu_seconds(crowded.redis) - redis
        sent = [commands(product) - before - 1 for product, before in zip(products, counted, strict=True)]
        check_open(crowded, streams)
        check_open(single, stream)

    note = f"{100 * redis / window:.1f}% of it in Redis, which got {sent[0] / window:.1f} commands a second"
    share = 100 * (worker + redis) / window
    yield Figure(f"CPU for {tenants:,} tenants with an idle stream each", share, "% of a core", at_most=5, note=note)
    for name, count, target in (("no client", sent[2], 300_000), ("one idle stream", sent[1], None)):
        monthly, note = round(count * MONTH_SECONDS / window), f"{count} in {window:g} s"
        yield Figure(f"Commands a month from a worker with {name}", monthly, "", at_most=target, note=note)


def probing(tenants: int, seconds: float) -> Figure:
    # The keys are short, since Linux takes no variable of more than 128 KiB.
    keys = {f"t{number}": f"key-{number:012}" for number in range(tenants)}
    given = ",".join(f"{tenant}:{key}" for tenant, key in keys.items())
    with ExitStack() as stack:
        product = stack.enter_context(service(THOUGHTLINE_API_KEYS=given))
        streams = think_and_follow(stack, product, list(keys.values()))
        probe, times, until = stack.enter_context(Connection(product.node.port)), [], time.monotonic() + seconds
        while time.monotonic() < until:
            times.append(milliseconds(lambda: probe.get("/livez")))
            time.sleep(0.01)
        check_open(product, streams)
    name = f"The slowest /livez beside {tenants:,} streams of keys in THOUGHTLINE_API_KEYS"
    return Figure(name, max(times), "ms", at_most=250, note=f"of {len(times):,} in {seconds:g} s")


def measure(quick: bool) -> Iterator[Figure]:
    tenants = 500 if quick else 5000
    yield from idling(tenants, *((5, 15) if quick else (45, 90)))
    yield probing(tenants, 5 if quick else 10)
