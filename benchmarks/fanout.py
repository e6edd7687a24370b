"""Live events.

1,000 subscribers follow one feed. A burst is 512 events from 64 publishers, timed from the first request until every
subscriber has every event. Delay runs from sending a thought to a subscriber's reading its event, at 10 events a
second; the p99 is that of the median round of 5,000 deliveries. Thoughtline stores each thought first; Express (on
Node 24) and Nchan hold theirs in memory. Memory is the growth of a worker's resident size with 10,000 subscribers
who have each had an event.
"""

import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from statistics import median

from benchmarks.rig import appends, rivals
from benchmarks.rig.audience import Audience, publish
from benchmarks.rig.connection import Connection, Request
from benchmarks.rig.figures import Figure, Versus, amount
from benchmarks.rig.service import Service, on_load_core, service
from benchmarks.rig.texts import thought
from benchmarks.rig.timing import alternate, median_ratio, percentile
from benchmarks.rig.usage import cpu_seconds, resident_bytes
from tests.harness.servers import Server

FEED = "/api/mcp/sse"
SUBSCRIBERS, PUBLISHERS, BURST = 1000, 64, 512
EVENT = {
    "event": "thoughtProcessed",
    "sessionId": "00000000-0000-4000-8000-000000000000",
    "thoughtNumber": 100,
    "message": "Thought processed successfully.",
}


@dataclass(frozen=True)
class Hub:
    """A server, its subscribers, and an endless supply of requests that each cause one event."""

    port: int
    audience: Audience
    requests: Iterator[Request]

    def burst(self) -> float:
        """Deliveries a second."""
        requests = list(itertools.islice(self.requests, BURST))
        with ExitStack() as stack, ThreadPoolExecutor(1) as thread:
            publishers = [stack.enter_context(Connection(self.port)) for _ in range(PUBLISHERS)]
            start = time.perf_counter()
            published = thread.submit(publish, publishers, requests)
            arrivals = self.audience.receive(BURST)
            published.result()
        return BURST * len(arrivals) / (arrivals[-1] - start)

    def trickle(self, events: int) -> float:
        """The p99 delay in milliseconds."""
        delays = []
        with Connection(self.port) as publisher:
            for request in itertools.islice(self.requests, events):
                start = time.perf_counter()
                response = publisher.begin(request)
                delays += [(arrival - start) * 1000 for arrival in self.audience.receive(1)]
                publisher.finish(response)
                time.sleep(max(0, start + 0.1 - time.perf_counter()))
        return percentile(delays, 99)


def endless_appends(port: int) -> Iterator[Request]:
    with Connection(port) as connection:
        sessions = appends.rest(connection, PUBLISHERS)
    return (replace(request, body=thought(number)) for number in itertools.count(2) for request in sessions)


@contextmanager
def hub(server: Server, feed: str, requests: Iterator[Request]) -> Iterator[Hub]:
    with Audience(server.port, feed, SUBSCRIBERS) as audience:
        result = Hub(server.port, audience, requests)
        result.burst()  # to warm up
        yield result


def race(ours: Hub, baselines: dict[str, Hub], quick: bool) -> Iterator[Figure]:
    hubs = {"Thoughtline": ours, **baselines}
    rates = alternate({name: each.burst for name, each in hubs.items()}, 1 if quick else 3)
    delays = alternate({name: partial(each.trickle, 5) for name, each in hubs.items()}, 3 if quick else 15)
    our_rates, our_delays = rates["Thoughtline"], delays["Thoughtline"]
    for name in baselines:
        yield Figure(
            f"Deliveries in a burst, against {name}",
            median_ratio(our_rates, rates[name]),
            "x",
            at_least=4 if name == "Nchan" else None,
            versus=Versus(name, median(our_rates), median(rates[name]), "/s"),
        )
        yield Figure(
            f"p99 delay at 10 events a second, against {name}",
            median_ratio(delays[name], our_delays),
            "x",
            at_least=1 if name == "Express" else None,
            versus=Versus(name, median(our_delays), median(delays[name]), "ms"),
        )


def cpu_us(servers: Sequence[Server], run: Callable[[], object]) -> list[float]:
    before = [cpu_seconds(server) for server in servers]
    run()
    return [(cpu_seconds(server) - was) * 1e6 for server, was in zip(servers, before, strict=True)]


def delivery_costs(ours: Hub, product: Service) -> Iterator[Figure]:
    worker, redis = cpu_us([product.node, product.redis], ours.burst)
    yield Figure("Worker CPU for a delivery, in a burst", worker / BURST / SUBSCRIBERS, "µs")
    (worker,) = cpu_us([product.node], partial(ours.trickle, 20))
    yield Figure("Worker CPU for a delivery of a lone event", worker / 20 / SUBSCRIBERS, "µs")
    note = "to store the thought and publish it to the node, which serves all its subscribers from that"
    yield Figure("Redis CPU for an event, in a burst", redis / BURST, "µs", note=note)


def subscriber_memory(count: int) -> Figure:
    with on_load_core(), service() as product:
        port = product.node.port
        requests = endless_appends(port)
        before = resident_bytes(product.node)
        with Audience(port, FEED, count) as audience:
            delay = Hub(port, audience, requests).trickle(3)
            growth = resident_bytes(product.node) - before
    note = f"with {count:,} on one worker, where an event reaches 99% within {amount(delay, 'ms')}"
    return Figure("Memory for a subscriber", growth / count / 1000, "KB", at_most=25, note=note)


def measure(quick: bool) -> Iterator[Figure]:
    with on_load_core(), service() as product, rivals.node_server("rest") as express, ExitStack() as stack:
        ours = stack.enter_context(hub(product.node, FEED, endless_appends(product.node.port)))
        baselines = {"Express": stack.enter_context(hub(express, FEED, endless_appends(express.port)))}
        if rivals.NCHAN_MODULE.exists():
            nchan, event = stack.enter_context(rivals.nchan()), Request("POST", "/publish", EVENT)
            baselines["Nchan"] = stack.enter_context(hub(nchan, "/subscribe", itertools.repeat(event)))
        yield from race(ours, baselines, quick)
        yield from delivery_costs(ours, product)
    yield subscriber_memory(2000 if quick else 10_000)
    if "Nchan" not in baselines:
        raise RuntimeError("Nchan was left out. On Debian or Ubuntu: sudo apt-get install nginx libnginx-mod-nchan")
