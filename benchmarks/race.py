"""Appends, against servers that keep thoughts in memory.

Thoughtline runs with a key for each tenant, the limits, metrics and live checks on, and stores each thought in Redis.
The baselines have none of these: Express with Zod for REST, and the official server's logic on the official Node SDKs
for MCP, all on Node 24. Each server gets the same requests, from 64 connections: thoughts shaped like real ones, in
turn to 256 sessions, which belong to 256 tenants or to one. Node is warmed until its rate stops rising.
Thoughtline runs on the machine's Python, and in one more row on conda-forge's optimised 3.13, like the image's.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from statistics import median

from benchmarks.rig import appends, rivals
from benchmarks.rig.connection import Connection, Request
from benchmarks.rig.figures import Figure, amount
from benchmarks.rig.load import Load, Round, check_stored, compare
from benchmarks.rig.real_texts import real_thoughts
from benchmarks.rig.service import api_keys, on_optimised_python, service, store, tenants
from benchmarks.rig.timing import alternate, median_ratio
from tests.harness.servers import Server

SESSIONS = 256


@dataclass(frozen=True)
class Interface:
    name: str
    open_sessions: Callable[[Connection, int], list[Request]]
    node_mode: str
    baseline: str
    target: float
    one_tenant_target: float | None = None

    def warmed(self, server: Server, seconds: float, redis: Server | None = None, tenant_count: int = 1) -> Load:
        requests = []
        for headers in tenants(tenant_count):
            with Connection(server.port, headers) as connection:
                requests += self.open_sessions(connection, SESSIONS // tenant_count)
        load = Load(server, requests, real_thoughts(), redis)
        load.run(seconds)
        return load


REST = Interface("REST", appends.rest, "rest", "Express", target=1, one_tenant_target=1.2)
MCP = Interface("MCP 2025-11-25", appends.mcp_with_sessions, "mcp-session", "SDK 1", target=2)
SESSIONLESS_MCP = Interface("MCP 2026-07-28", appends.mcp_sessionless, "mcp-sessionless", "SDK 2", target=3.5)


def warm_until_steady(load: Load) -> None:
    """Until three seconds in a row have not beaten the best one by 2%, or for 25 seconds at most."""
    best = steady = 0.0
    for _ in range(25):
        rate = load.run(1).rate
        steady, best = 0 if rate > best * 1.02 else steady + 1, max(best, rate)
        if steady == 3:
            return


def cost(name: str, rounds: Sequence[Round]) -> Figure:
    busy = median(each.server_cpu / each.seconds for each in rounds)
    redis = amount(median(each.redis_us for each in rounds), "µs")
    p99 = amount(median(each.p99_ms for each in rounds), "ms")
    note = f"and {redis} in Redis; the worker's core was {busy:.0%} busy; p99 latency {p99}"
    return Figure(f"{name}, worker CPU for a thought", median(each.server_us for each in rounds), "µs", note=note)


def race(interface: Interface, quick: bool) -> Iterator[Figure]:
    rounds, seconds, name = (2, 0.5, interface.name) if quick else (25, 0.5, interface.name)
    with ExitStack() as servers:
        crowded, alone = (servers.enter_context(service(**api_keys(count))) for count in (SESSIONS, 1))
        many = interface.warmed(crowded.node, seconds, crowded.redis, SESSIONS)
        tuned = servers.enter_context(service(on_optimised_python(), **api_keys(SESSIONS)))
        optimised = interface.warmed(tuned.node, seconds, tuned.redis, SESSIONS)
        one = interface.warmed(alone.node, seconds, alone.redis)
        theirs = interface.warmed(servers.enter_context(rivals.node_server(interface.node_mode)), 1, None, SESSIONS)
        if not quick:
            warm_until_steady(theirs)
        busy = alternate({load: partial(load.run, seconds) for load in (many, optimised, one, theirs)}, rounds)
        lone = alternate({load: partial(load.run, 0.25, connections=1) for load in (many, theirs)}, rounds // 2)
        check_stored(crowded.node, [many], SESSIONS, tenants(SESSIONS))
        check_stored(tuned.node, [optimised], SESSIONS, tenants(SESSIONS))
        check_stored(alone.node, [one], SESSIONS)

    yield compare(f"{name}, 256 tenants", interface.baseline, busy[many], busy[theirs], interface.target)
    yield compare(f"{name}, 256 tenants, optimised Python", interface.baseline, busy[optimised], busy[theirs])
    yield compare(f"{name}, one tenant", interface.baseline, busy[one], busy[theirs], interface.one_tenant_target)
    share = median_ratio(*([each.rate for each in busy[load]] for load in (many, one)))
    yield Figure(f"{name}, 256 tenants' rate over one's", share, "x", at_least=0.85)
    yield compare(f"{name}, one connection", interface.baseline, lone[many], lone[theirs])
    yield cost(f"{name}, 256 tenants", busy[many])
    yield cost(f"{name}, one tenant", busy[one])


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
