"""Other traffic.

REST appends of one tenant, each kind against Express on Node 24 with the same requests. Thoughts are 400 bytes of
English prose unless a row says otherwise, and one in five states a sum. Express refuses forgiven spellings, so there it
gets the clean ones. The local store syncs each write to disk, so its figure depends on the disk.
"""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from benchmarks.rig import appends, rivals
from benchmarks.rig.connection import Connection, Request
from benchmarks.rig.figures import Figure
from benchmarks.rig.load import Load, Round, check_stored, compare
from benchmarks.rig.service import local_node, service
from benchmarks.rig.texts import thoughts
from benchmarks.rig.timing import alternate
from tests.harness.servers import Server

SESSIONS = 256
FORGIVEN = {"Thought": "$text", "thought_number": " $number", "total-thoughts": "1000000", "nextThoughtNeeded": "yes"}
FILLER = {"isRevision": "false", "revisesThought": 0, "branchId": "", "branchFromThought": None}


def forgiven(sessions: Sequence[Request]) -> list[Request]:
    return [replace(request, body=FORGIVEN | FILLER) for request in sessions]


def branching(sessions: Sequence[Request]) -> list[Request]:
    branches = [appends.NEXT_THOUGHT | {"branchId": f"option-{index}", "branchFromThought": 1} for index in range(200)]
    return [replace(request, body=body) for body in branches for request in sessions[:16]]


@dataclass(frozen=True)
class Traffic:
    name: str
    reshape: Callable[[Sequence[Request]], Sequence[Request]] = list
    size: int = 400
    other_scripts: bool = False
    connections: int = 64
    most: int = 0

    def load(self, server: Server) -> Load:
        with Connection(server.port) as connection:
            requests = self.reshape(appends.rest(connection, SESSIONS))
        return Load(server, requests, thoughts(self.size, self.other_scripts))


ORDINARY = Traffic("Ordinary")
TRAFFIC = (
    Traffic("40-byte thoughts", size=40),
    Traffic("100 KB thoughts", size=100_000, connections=8, most=500),  # Bounded, since both servers keep them all.
    Traffic("Chinese, Russian, Arabic and other scripts", other_scripts=True),
    Traffic("Forgiven spellings", forgiven),
    Traffic("200 branches in a session", branching),
    Traffic("A new session for each thought", lambda _: [appends.NEW_SESSION]),
    Traffic("512 connections", connections=512),
)


def versus(name: str, ours: Callable[[], Round], theirs: Callable[[], Round], quick: bool) -> Figure:
    ours(), theirs()
    results = alternate({"ours": ours, "theirs": theirs}, 1 if quick else 3)
    return compare(name, "Express", results["ours"], results["theirs"])


def one_node(traffic: Traffic, node: Server, express: Server, quick: bool) -> Figure:
    ours = traffic.load(node)
    theirs = (ORDINARY if traffic.reshape is forgiven else traffic).load(express)
    run_ours, run_theirs = (partial(load.run, 0.5, traffic.connections, traffic.most) for load in (ours, theirs))
    figure = versus(traffic.name, run_ours, run_theirs, quick)
    check_stored(node, [ours], before=SESSIONS)
    return figure


def measure(quick: bool) -> Iterator[Figure]:
    with rivals.node_server("rest") as express:
        ORDINARY.load(express).run(1 if quick else 4)
        for traffic in TRAFFIC:
            with service() as product:
                yield one_node(traffic, product.node, express, quick)
        for traffic in (Traffic("The local store"), Traffic("The local store, one connection", connections=1)):
            # The store goes on writing for a moment after its last user has ended.
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, local_node(folder) as node:
                yield one_node(traffic, node, express, quick)
