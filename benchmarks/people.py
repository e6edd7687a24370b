"""What it costs to be a person.

Appends with a person's key alternate with appends with a key of the whole tenant, in many short rounds on one node. The
person is in a team, so their own rate limit is counted too. Then one person lists their sessions, and follows the feed,
in a team of 2 and in a team of 2,000. Each teammate has a key and a private session, newer than all of the person's.
Each also has a stream open. Costs are the CPU time of the worker and Redis together.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from statistics import median

from benchmarks.idle import stored_keys
from benchmarks.overhead import cost
from benchmarks.rig import appends
from benchmarks.rig.connection import Connection, Request
from benchmarks.rig.figures import Figure, amount
from benchmarks.rig.load import Load
from benchmarks.rig.service import on_load_core, service
from benchmarks.rig.texts import thought
from benchmarks.rig.timing import alternate, median_ratio
from benchmarks.rig.usage import cpu_seconds

NEVER_REACHED = {"THOUGHTLINE_PERSON_REQUESTS_PER_MINUTE": "1000000000"}
OWN_SESSIONS = 20
CALLS = 100


def bearer(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key.strip()}"}


def appending(rounds: int) -> Figure:
    with service(**NEVER_REACHED) as product:
        product.command("keys", "create", "team", "--person", "bob")
        loads = {}
        for name, holder in (("person", ["team", "--person", "ada"]), ("tenant", ["whole"])):
            with Connection(product.node.port, bearer(product.command("keys", "create", *holder))) as connection:
                loads[name] = Load(product.node, appends.rest(connection, 256), redis=product.redis)
            loads[name].run(0.5)
        results = alternate({name: partial(load.run, 10, most=4000) for name, load in loads.items()}, rounds)
    return cost("Throughput lost with a person's key", results["person"], results["tenant"], 3)


class Team:
    """A node with one team, whose member Ada is measured."""

    def __init__(self, stack: ExitStack, size: int) -> None:
        self.product = product = stack.enter_context(service(**NEVER_REACHED))
        self._stack = stack
        others = stored_keys(product, [("team", f"person-{number}") for number in range(size - 1)])
        key = product.command("keys", "create", "team", "--person", "ada")
        self.ada = self._connect(key)
        self._sessions = [self.ada.post("/api/sessions", thought(1))["sessionId"] for _ in range(OWN_SESSIONS)]
        self._number = 1
        for other in others:
            connection = self._connect(other)
            connection.post("/api/sessions", thought(1))
            connection.receive(connection.begin(Request("GET", "/api/mcp/sse")))
        self._stream = self._connect(key)
        self._events = self._stream.begin(Request("GET", "/api/mcp/sse"))
        self._stream.receive(self._events)

    def list(self) -> None:
        if len(self.ada.get("/api/sessions")["sessions"]) != OWN_SESSIONS:
            raise RuntimeError("The list is not of the person's own sessions")

    def hear_a_thought(self) -> None:
        self._number += 1
        self._events.body.clear()
        self.ada.post(f"/api/sessions/{self._sessions[0]}/thoughts", thought(self._number))
        while b"thoughtProcessed" not in self._events.body:
            self._stream.receive(self._events)

    def microseconds(self, call: Callable[["Team"], None]) -> float:
        servers = (self.product.node, self.product.redis)
        before = sum(map(cpu_seconds, servers))
        for _ in range(CALLS):
            call(self)
        return (sum(map(cpu_seconds, servers)) - before) / CALLS * 1e6

    def _connect(self, key: str) -> Connection:
        return self._stack.enter_context(Connection(self.product.node.port, bearer(key)))


def in_teams(size: int, rounds: int) -> Iterator[Figure]:
    with ExitStack() as stack, on_load_core():
        teams = {"large": Team(stack, size), "small": Team(stack, 2)}
        for what, call in (("list", Team.list), ("thought and its event", Team.hear_a_thought)):
            costs = alternate({name: partial(team.microseconds, call) for name, team in teams.items()}, rounds)
            note = " against ".join(amount(median(costs[name]), "µs") for name in teams)
            name = f"CPU for a person's {what} in a team of {size:,}, over a team of 2"
            yield Figure(name, median_ratio(costs["large"], costs["small"]), "x", at_most=1.1, note=note)


def measure(quick: bool) -> Iterator[Figure]:
    yield appending(15 if quick else 80)
    yield from in_teams(*((200, 5) if quick else (2000, 15)))
