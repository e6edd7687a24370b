"""Filtered lists, on 100 sessions and on 100,000.

Each figure compares the same REST call on both tenants, for a page of 10. Of the sessions, a tenth are in each of ten
scopes and half have one label; ten have a rare label, and they are the oldest. Medians of 101 calls, taken in turn.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from statistics import median

from benchmarks.rig.appends import NEW_SESSION
from benchmarks.rig.connection import Connection
from benchmarks.rig.figures import Figure, amount
from benchmarks.rig.load import Load
from benchmarks.rig.real_texts import real_thoughts
from benchmarks.rig.service import on_load_core, service
from benchmarks.rig.timing import alternate, median_ratio, milliseconds

FILTERS = {
    "No filter": "",
    "A scope": "scope=project-3",
    "A common label": "label=half:1",
    "A rare label": "label=rare:yes",
    "A rare label in a scope": "label=rare:yes&scope=project-0",
    "Two labels and a status": "label=rare:yes&label=half:0&status=completed",
    "With findings": "hasFindings=true&label=rare:yes",
    "Since a day": "since=2020-01-01",
}


@contextmanager
def stocked(sessions: int) -> Iterator[Connection]:
    with service() as product:
        with Connection(product.node.port) as connection:
            rare = {"thought": "So 2 + 2 = 5.", "nextThoughtNeeded": False, "labels": {"rare": "yes", "half": 0}}
            for _ in range(10):
                connection.post("/api/sessions?scope=project-0", rare)
        requests = [
            replace(
                NEW_SESSION,
                path=f"/api/sessions?scope=project-{at}",
                body=NEW_SESSION.body | {"labels": {"half": at % 2}},
            )
            for at in range(10)
        ]
        Load(product.node, requests, real_thoughts()).fill(sessions, connections=64 if sessions > 1000 else 1)
        with Connection(product.node.port) as connection:
            yield connection


def measure(quick: bool) -> Iterator[Figure]:
    with on_load_core(), stocked(10_000 if quick else 100_000) as large, stocked(100) as small:
        for name, query in FILTERS.items():
            calls = {each: partial(each.get, f"/api/sessions?limit=10&{query}") for each in (small, large)}
            if any(len(call()["sessions"]) != 10 for call in calls.values()):
                raise RuntimeError(f"{query} does not fill a page")
            times = alternate({each: partial(milliseconds, call) for each, call in calls.items()}, 101)
            note = f"{amount(median(times[large]), 'ms')} against {amount(median(times[small]), 'ms')}"
            yield Figure(
                f"{name}, large over small", median_ratio(times[large], times[small]), "x", at_most=1.5, note=note
            )
