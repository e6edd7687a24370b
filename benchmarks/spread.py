"""Appends that miss the worker's cache.

The one-tenant REST race, beside two kinds of traffic in which a worker seldom has a session's current state in its
cache. Two nodes write to the same 256 sessions in turn, sharing the server's core. Or one node writes to 50,000
sessions in turn. Each figure compares the CPU time of a thought, in the workers and Redis together. As a control, two
nodes also write to sessions of their own, which shows what sharing a core costs by itself.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from statistics import median

from benchmarks.race import REST, SESSIONS
from benchmarks.rig import appends
from benchmarks.rig.connection import Connection, Request
from benchmarks.rig.figures import Figure, amount
from benchmarks.rig.load import Load, Round, check_stored, listed, together
from benchmarks.rig.real_texts import real_thoughts
from benchmarks.rig.service import SERVER_CPU, Service, production, service
from benchmarks.rig.timing import alternate, median_ratio
from tests.harness.servers import Node

CONTROL = "Two nodes with sessions of their own"


def in_turn(loads: list[Load], seconds: float) -> Round:
    one, other = together(loads, seconds, connections=32)
    return replace(one, answered=one.answered + other.answered, server_cpu=one.server_cpu + other.server_cpu)


def two_nodes(servers: ExitStack, *, share_sessions: bool) -> list[Load]:
    product = servers.enter_context(service())
    nodes = product.node, servers.enter_context(Node(product.redis.url, cpu=SERVER_CPU, **production()))
    with Connection(product.node.port) as connection:
        first = appends.rest(connection, SESSIONS)
        requests = first, first if share_sessions else appends.rest(connection, SESSIONS)
    # Each node has texts of its own, or one's thought would be a retry of the other's.
    pair = [Load(node, requests[at], real_thoughts()[at::2], product.redis) for at, node in enumerate(nodes)]
    in_turn(pair, 1)
    return pair


def seldom(product: Service, sessions: int) -> Load:
    Load(product.node, [appends.NEW_SESSION], real_thoughts()).fill(sessions)
    with Connection(product.node.port) as connection:
        ids = [row["id"] for row in listed(connection)]
    requests = [Request("POST", f"/api/sessions/{id}/thoughts", appends.NEXT_THOUGHT) for id in ids]
    load = Load(product.node, requests, real_thoughts(), product.redis)
    load.fill(sessions)
    return load


def measure(quick: bool) -> Iterator[Figure]:
    rounds, seconds, sessions = (2, 0.5, 5000) if quick else (21, 0.5, 50_000)
    with ExitStack() as servers:
        plain, wide = (servers.enter_context(service()) for _ in range(2))
        pair, apart = (two_nodes(servers, share_sessions=each) for each in (True, False))
        runs = {
            "race": partial(REST.warmed(plain.node, seconds, plain.redis).run, seconds),
            "Two nodes in turn": partial(in_turn, pair, seconds),
            CONTROL: partial(in_turn, apart, seconds),
            f"{sessions:,} sessions that each write seldom": partial(seldom(wide, sessions).run, seconds),
        }
        results = alternate(runs, rounds)
        check_stored(pair[1].server, pair, before=SESSIONS)

    def costs(each: list[Round]) -> str:
        worker, redis = median(one.server_us for one in each), median(one.redis_us for one in each)
        return f"{amount(worker)} + {amount(redis, 'µs')}"

    race = results.pop("race")
    for name, each in results.items():
        ratio = median_ratio(*([one.server_us + one.redis_us for one in side] for side in (each, race)))
        note = f"{costs(each)} against {costs(race)}; {amount(median(one.rate for one in each), '/s')}"
        yield Figure(name, ratio, "x", at_most=None if name == CONTROL else 1.3, note=note)
