"""Compares what was answered with what was stored and what was delivered."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from tests.chaos.ledger import Ledger, Stored, Subscriber

KINDS = ("lost", "doubled", "out of order", "silent gap", "error")


class Breach(NamedTuple):
    kind: str
    detail: str


def check(ledger: Ledger, stored: Stored) -> list[Breach]:
    breaches = [*_check_store(ledger, stored), *(Breach("error", each) for each in ledger.surprises)]
    for subscriber in ledger.subscribers:
        breaches += (Breach("silent gap", f"{subscriber.name}: {each}") for each in _gaps(subscriber, stored))
    return breaches


def _check_store(ledger: Ledger, stored: Stored) -> Iterator[Breach]:
    sessions = {session: thoughts for tenant in stored.values() for session, thoughts in tenant.items()}
    places = {text: (session, step) for session, thoughts in sessions.items() for step, text in thoughts}
    copies = Counter(text for thoughts in sessions.values() for _, text in thoughts)
    for session, thoughts in sessions.items():
        if [step for step, _ in thoughts] != list(range(1, len(thoughts) + 1)):
            yield Breach("out of order", f"the steps of {session} are not 1, 2, 3…")
    for answer in ledger.answers:
        if not copies[answer.text]:
            yield Breach("lost", f"{answer} is not stored")
        elif copies[answer.text] > 1:
            yield Breach("doubled", f"{answer} is stored {copies[answer.text]} times")
        elif places[answer.text] != (answer.session, answer.step):
            yield Breach("out of order", f"{answer} is stored at {places[answer.text]}")
    for earlier, later in pairwise(sorted(ledger.answers, key=lambda answer: answer.writer)):
        if earlier.writer == later.writer and (earlier.session != later.session or earlier.step >= later.step):
            yield Breach("out of order", f"{later} does not follow {earlier}")


def _gaps(subscriber: Subscriber, stored: Stored) -> Iterator[str]:
    """Only the last stretch must agree with the store: a reset has withdrawn the others."""
    sessions = stored[subscriber.tenant]
    for stretch in subscriber.stretches:
        latest: dict[str, int] = {}
        for session, step, _ in stretch.sightings:
            before = latest.get(session, min(step - 1, stretch.counts.get(session, 0)))
            if step != before + 1:
                yield f"step {step} of {session} came after step {before}"
            latest[session] = step
    last = subscriber.stretches[-1]
    for session, step, text in last.sightings:
        thoughts = sessions.get(session, [])
        if step > len(thoughts) or text not in (None, thoughts[step - 1][1]):
            yield f"what it saw as step {step} of {session} is not stored"
    yield from shortfalls(subscriber, stored)


def shortfalls(subscriber: Subscriber, stored: Stored) -> Iterator[str]:
    """The sessions whose end a subscriber has not seen."""
    last = subscriber.stretches[-1]
    latest = {sighting.session: sighting.step for sighting in last.sightings}
    for session, thoughts in stored[subscriber.tenant].items():
        known = max(latest.get(session, 0), last.counts.get(session, 0))
        if subscriber.session in (None, session) and known < len(thoughts):
            yield f"it has {known} of the {len(thoughts)} steps of {session}"
