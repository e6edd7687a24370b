"""Appends, against servers that keep thoughts in memory.

Thoughtline runs with a key, the limits, metrics and live checks on, and stores each thought in Redis. The baselines
have none of these: Express with Zod for REST, and the official server's logic on the official Node SDKs for MCP.
They run on both Node 20 and Node 24, which differ widely. Each server gets the same requests: 400-byte thoughts over
256 sessions, from 64 connections or from one. Node first gets 6 seconds of load for its compiler.

Python builds differ too. Thoughtline runs on the one that runs the benchmark, and again, where a row says so, on
conda-forge's 3.13, which has profile-guided optimisation as the image's Python does.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import product as pairs
from statistics import median

from benchmarks.rig import appends, rivals
from benchmarks.rig.connection import Connection, Request
from benchmarks.rig.figures import Figure, amount
from benchmarks.rig.load import Load, Round, check_stored, compare
from benchmarks.rig.service import service, service_on, store
from benchmarks.rig.timing import alternate
from tests.harness.servers import Server

SESSIONS = 256


@dataclass(frozen=True)
class Interface:
    name: str
    open_sessions: Callable[[Connection, int], list[Request]]
    node_mode: str
    baseline: str
    floor: float
    target: float

    def warmed(self, server: Server, seconds: float, redis: Server | None = None) -> Load:
        with Connection(server.port) as connection:
            load = Load(server, self.open_sessions(connection, SESSIONS), redis=redis)
        load.run(seconds)
        return load


REST = Interface("REST", appends.rest, "rest", "Express", floor=2, target=2.5)
MCP = Interface("MCP 2025-11-25", appends.mcp_with_sessions, "mcp-session", "SDK 1", floor=3, target=3.5)
SESSIONLESS_MCP = Interface("MCP 2026-07-28", appends.mcp_sessionless, "mcp-sessionless", "SDK 2", floor=5, target=7)


def cost(name: str, rounds: Sequence[Round]) -> Figure:
    busy = median(each.server_cpu / each.seconds for each in rounds)
    redis = amount(median(each.redis_us for each in rounds), "µs")
    p99 = amount(median(each.p99_ms for each in rounds), "ms")
    note = f"and {redis} in Redis; the worker's core was {busy:.0%} busy; p99 latency {p99}"
    return Figure(f"{name}, worker CPU for a thought", median(each.server_us for each in rounds), "µs", note=note)


def race(interface: Interface, quick: bool) -> Iterator[Figure]:
    rounds, seconds, node_warm_up = (2, 0.5, 1) if quick else (5, 1, 6)
    with ExitStack() as servers:
        product = servers.enter_context(service())
        ours = interface.warmed(product.node, seconds, product.redis)
        newer = servers.enter_context(service_on("3.13"))
        ours_on_newer = interface.warmed(newer.node, seconds, newer.redis)
        theirs = {}
        for version in (20, 24):
            server = servers.enter_context(rivals.node_server(interface.node_mode, version))
            theirs[version] = interface.warmed(server, node_warm_up)

        loads = (ours, ours_on_newer, *theirs.values())
        many = alternate({load: partial(load.run, seconds) for load in loads}, rounds)
        one = alternate(
            {load: partial(load.run, seconds / 4, connections=1) for load in (ours, *theirs.values())}, rounds
        )
        check_stored(product.node, [ours], before=SESSIONS)
        check_stored(newer.node, [ours_on_newer], before=SESSIONS)

    for (racer, python), (version, load) in pairs({ours: "", ours_on_newer: " on Python 3.13"}.items(), theirs.items()):
        name = f"{interface.name}{python}, against Node {version}"
        figure = compare(name, interface.baseline, many[racer], many[load], interface.target)
        side = "below" if figure.value < interface.floor else "above"
        yield replace(figure, note=f"{side} the floor of {interface.floor}x")
    for version, load in theirs.items():
        name = f"{interface.name}, one connection, against Node {version}"
        yield compare(name, interface.baseline, one[ours], one[load])
    yield cost(interface.name, many[ours])


def python_servers(quick: bool) -> Iterator[Figure]:
    rounds = 1 if quick else 3
    with service() as product, store() as redis, rivals.python_sdk_server(redis.url) as sdk:
        ours, theirs = (SESSIONLESS_MCP.warmed(server, 0.5) for server in (product.node, sdk))
        results = alternate({load: partial(load.run, 0.5) for load in (ours, theirs)}, rounds)
        check_stored(product.node, [ours], before=SESSIONS)
    yield compare("MCP 2026-07-28, against Python", "the SDK's own app with Redis", results[ours], results[theirs])

    with rivals.empty_uvicorn() as empty:
        load = REST.warmed(empty, 0.5)
        ceiling = median(load.run(0.5).rate for _ in range(rounds))
    yield Figure("An empty app on uvicorn", ceiling, "/s", note="no parsing and no store; it shows that wrk has room")


def measure(quick: bool) -> Iterator[Figure]:
    for interface in (REST, MCP, SESSIONLESS_MCP):
        yield from race(interface, quick)
    yield from python_servers(quick)
