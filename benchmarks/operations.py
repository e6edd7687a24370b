"""Every operation, on small data and large.

The small tenant has 10 sessions, and the session in use has 10 thoughts; the large has 100,000 and 10,000. Each
figure is a median of calls made one after another. The ratios compare the same REST call, with a result of the same
size, on both. The tools are then timed on the large data through each interface, and the commands from start to exit.
Memories are few here, and ranked without an embedding model. The first search starts to index the sessions for
`related`, and that shares the worker's core with the calls that follow it.
"""

import itertools
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from statistics import median

from benchmarks.rig import stock
from benchmarks.rig.clients import Client, Mcp, Rest, SessionlessMcp, SseMcp, Stdio
from benchmarks.rig.connection import Connection, Request
from benchmarks.rig.figures import Figure, amount
from benchmarks.rig.messages import Arguments
from benchmarks.rig.service import TENANT, Service, on_load_core, on_server_core, service
from benchmarks.rig.texts import thought, thoughts
from benchmarks.rig.timing import alternate, median_ratio, milliseconds
from tests.harness.programs import THOUGHTLINE

OPERATOR_KEY = "operator-key-0123456789abcdef"
OPERATOR = {"Authorization": f"Bearer {OPERATOR_KEY}"}

numbers = itertools.count(20_000)


@dataclass(frozen=True)
class Data:
    product: Service
    session: str

    def rest(self) -> Rest:
        return Rest(self.product.node.port)


@contextmanager
def stocked(sessions: int, length: int) -> Iterator[Data]:
    with service(THOUGHTLINE_OPERATOR_KEYS=f"bench:{OPERATOR_KEY}") as product:
        stock.tenant(product.node, sessions - 1)
        with Connection(product.node.port) as connection:
            session = stock.session(connection, length)
        yield Data(product, session)


def routes(rest: Rest, session: str) -> dict[str, Callable[[], Request]]:
    """What makes each next request; that is not timed. Reads come first, since writes grow the small data."""
    path = f"/api/sessions/{session}"

    def get(target: str) -> Callable[[], Request]:
        return lambda: Request("GET", target)

    def tool(name: str, **arguments: object) -> Callable[[], Request]:
        return lambda: Request("POST", f"/api/tools/{name}", {"sessionId": session, **arguments})

    def append(**fields: object) -> Callable[[], Request]:
        return lambda: Request("POST", f"{path}/thoughts", thought(next(numbers)) | fields)

    return {
        "Read 10 thoughts": get(f"{path}/thoughts?limit=10"),
        "Read a branch of 5": get(f"{path}/thoughts?branch={stock.SIDE_BRANCH}"),
        "Summary": get(path),
        "List 10 sessions": get("/api/sessions?limit=10"),
        "Brief of a project": get("/api/brief"),
        "Brief of a session": get(f"/api/brief?sessionId={session}"),
        "List scopes": get("/api/scopes"),
        "Export 10 thoughts as Markdown": lambda: Request("GET", f"/api/sessions/{stock.session(rest, 10)}/export"),
        "Usage": get("/api/usage"),
        "Health": get("/health"),
        "Switch branch": tool("switch_thinking_branch", branchName="main"),
        "Relabel": lambda: Request("PATCH", path, {"labels": {"run": next(numbers)}}),
        "Revise an early thought": append(revisesThought=2),
        "Append": append(),
        "Complete": tool("complete_thinking_session"),
        "Delete a session of 10": lambda: Request("DELETE", f"/api/sessions/{stock.session(rest, 10)}"),
        "Audit trail": lambda: Request("GET", f"/api/admin/audit?tenant={TENANT}", headers=OPERATOR),
        "New session": lambda: Request("POST", "/api/sessions", thought(1)),
    }


def scaling(small: Data, large: Data) -> Iterator[Figure]:
    def timed(rest: Rest, request: Callable[[], Request]) -> float:
        return milliseconds(partial(rest.send, request()))

    with small.rest() as on_small, large.rest() as on_large:
        small_routes, large_routes = routes(on_small, small.session), routes(on_large, large.session)
        for name in small_routes:
            runs = {
                "small": partial(timed, on_small, small_routes[name]),
                "large": partial(timed, on_large, large_routes[name]),
            }
            times = alternate(runs, 51)
            note = f"{amount(median(times['large']), 'ms')} against {amount(median(times['small']), 'ms')}"
            ratio = median_ratio(times["large"], times["small"])
            yield Figure(f"{name}, large over small", ratio, "x", at_most=1.5, note=note)


def tools(client: Client, session: str) -> dict[str, Callable[[], Arguments]]:
    """What makes each tool's next arguments. A label after the tool's name tells two uses of it apart."""

    def text() -> str:
        return thoughts()[next(numbers) % len(thoughts())]

    def new_memory() -> object:
        return client.call("remember", {"content": text()})["content"]["memory_id"]

    here = {"sessionId": session}
    return {
        "sequential_thinking": lambda: thought(next(numbers)) | here,
        "sequential_thinking (a new session)": lambda: thought(1, text()),
        "get_thought_sequence (a page)": lambda: here,
        "get_thought_branch": lambda: here | {"branchId": stock.SIDE_BRANCH},
        "get_session_summary": lambda: here,
        "list_thinking_sessions (a page)": dict,
        "list_thinking_sessions (a search for a common word)": lambda: {"query": "cache"},
        "list_thinking_sessions (a filter that one passes)": lambda: {"status": "completed"},
        "switch_thinking_branch": lambda: here | {"branchName": "main"},
        "complete_thinking_session": lambda: here,
        "reset_thinking_session": dict,
        "remember": lambda: {"content": text()},
        "remember (in place of another)": lambda: {"content": text(), "replaces": new_memory()},
        "recall": lambda: {"cue": "Why is the billing job slow after a restart?"},
        "forget": lambda: {"memory_id": new_memory()},
        "analyze_reasoning (10 steps)": lambda: {"reasoning_steps": [text() for _ in range(10)]},
        "think": lambda: {"input": text()},
    }


def typical_ms(client: Client, label: str, session: str) -> float:
    """The median of 50 calls, or of as many as fit in a fifth of a second."""
    call, arguments = partial(client.call, label.split()[0]), tools(client, session)[label]
    call(arguments())
    times: list[float] = []
    deadline = time.monotonic() + 0.2
    while len(times) < 3 or (len(times) < 50 and time.monotonic() < deadline):
        times.append(milliseconds(partial(call, arguments())))
    return median(times)


def interfaces(data: Data) -> Iterator[Figure]:
    node = data.product.node
    with Stdio(on_server_core(THOUGHTLINE, "stdio", "--tenant", TENANT), node.env) as stdio, data.rest() as rest:
        labels = list(tools(rest, data.session))
        for label in labels:
            # New connections each time, since the server closes idle ones.
            with ExitStack() as stack:
                clients: Mapping[str, Client] = {
                    "REST": stack.enter_context(data.rest()),
                    "MCP 2025-11-25": stack.enter_context(Mcp(node.port)),
                    "2026-07-28": stack.enter_context(SessionlessMcp(node.port)),
                    "HTTP+SSE": stack.enter_context(SseMcp(node.port, stack.enter_context(Connection(node.port)))),
                    "stdio": stdio,
                }
                times = {name: typical_ms(client, label, data.session) for name, client in clients.items()}
            over_rest = times.pop("REST")
            note = ", ".join(f"{name}: {amount(value)}" for name, value in times.items())
            yield Figure(f"{label} over REST", over_rest, "ms", note=note)


def commands(small: Data, large: Data) -> Iterator[Figure]:
    for words in (
        "sessions --tenant {tenant}",
        "show {id} --tenant {tenant}",
        "brief --tenant {tenant}",
        "tenants list",
        "keys list",
        "audit",
    ):
        on_small, on_large = (
            milliseconds(partial(data.product.command, *words.format(tenant=TENANT, id=data.session).split()))
            for data in (small, large)
        )
        name = f"thoughtline {words.partition(' --')[0].format(id='ID')}"
        yield Figure(name, on_large, "ms", note=f"{amount(on_small, 'ms')} on the small data")


def measure(quick: bool) -> Iterator[Figure]:
    with on_load_core(), stocked(10, 10) as small, stocked(*((10_000, 2000) if quick else (100_000, 10_000))) as large:
        yield from commands(small, large)
        yield from scaling(small, large)
        yield from interfaces(large)
