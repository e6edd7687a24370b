"""Compares what was answered with what was stored and what was delivered."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from tests.chaos.ledger import Burst, Ledger, Span, Stored, Subscriber

KINDS = ("lost", "doubled", "misfiled", "out of order", "silent gap", "calm tenant refused", "error")
EXCUSED = "doubled without a key, as the manual allows"
"""It is counted, but fails no run."""
LATE_SECONDS = 10
"""Thoughts that are sent at once form one task only if they arrive so close together."""


class Breach(NamedTuple):
    kind: str
    detail: str


def check(ledger: Ledger, stored: Stored) -> list[Breach]:
    excused = unpromised(ledger, stored)
    breaches = [
        *_check_store(ledger, stored, excused),
        *_check_filing(ledger, excused),
        *_check_refusals(ledger),
        *(Breach("error", each) for each in ledger.surprises),
    ]
    for subscriber in ledger.subscribers:
        breaches += (Breach("silent gap", f"{subscriber.name}: {each}") for each in _gaps(subscriber, stored))
    return breaches


def _check_store(ledger: Ledger, stored: Stored, excused: list[Burst]) -> Iterator[Breach]:
    sessions = {session: thoughts for tenant in stored.values() for session, thoughts in tenant.items()}
    places = {text: (session, step) for session, thoughts in sessions.items() for step, text in thoughts}
    copies = _copies(stored)
    for session, thoughts in sessions.items():
        if [step for step, _ in thoughts] != list(range(1, len(thoughts) + 1)):
            yield Breach("out of order", f"the steps of {session} are not 1, 2, 3…")
    # A thought that is sent again without a key is recognised only in its own session, which a split may have left.
    unkeyed = {burst.task.what for burst in excused if not burst.is_keyed}
    for answer in ledger.answers:
        if copies[answer.text] > 1 and answer.task in unkeyed:
            yield Breach(EXCUSED, f"{answer} is stored {copies[answer.text]} times")
        elif not copies[answer.text]:
            yield Breach("lost", f"{answer} is not stored. It was answered {_moment(answer.at, ledger)}")
        elif copies[answer.text] > 1:
            yield Breach("doubled", f"{answer} is stored {copies[answer.text]} times")
        elif places[answer.text][0] != answer.session:
            yield Breach("misfiled", f"{answer} is stored at {places[answer.text]}")
        elif answer.step not in (None, places[answer.text][1]):
            yield Breach("out of order", f"{answer} is stored at {places[answer.text]}")
    for earlier, later in pairwise(
        sorted((each for each in ledger.answers if each.step), key=lambda answer: answer.writer)
    ):
        if earlier.writer == later.writer and (earlier.session != later.session or earlier.step >= later.step):
            yield Breach("out of order", f"{later} does not follow {earlier}")


def _copies(stored: Stored) -> Counter[str]:
    return Counter(text for tenant in stored.values() for thoughts in tenant.values() for _, text in thoughts)


def unpromised(ledger: Ledger, stored: Stored) -> list[Burst]:
    """The tasks that a fault has taken out of the rule on late arrivals. They may be split, but never lost.

    Without an Idempotency-Key, a first thought that is sent again after others looks like a new run of the task.
    """
    copies = _copies(stored)
    openings = {thoughts[0][1] for tenant in stored.values() for thoughts in tenant.values() if thoughts}
    reruns = {text for text in openings if copies[text] > 1}
    return [burst for burst in ledger.bursts if burst.resent_first in reruns or is_overdue(burst, ledger)]


def is_overdue(burst: Burst, ledger: Ledger) -> bool:
    """Whether its thoughts were too far apart to form one task, or may have seemed so."""
    task = burst.task
    if task.end - task.start > LATE_SECONDS:
        return True
    # The service goes by the node's clock or by Redis's, so it can only be misled if both jump.
    return {"jump_node_clock", "jump_redis_clock"} <= {fault.what for fault in ledger.faults if task.meets(fault)}


def _check_filing(ledger: Ledger, excused: list[Burst]) -> Iterator[Breach]:
    """Each task has one session to itself, and ends by completing it."""
    sessions, tasks = defaultdict(set), defaultdict(set)
    unchecked = {burst.task.what for burst in excused}
    for answer in ledger.answers:
        if answer.task not in unchecked:
            sessions[answer.task].add(answer.session)
            tasks[answer.session].add(answer.task)
    for task, found in sessions.items():
        if len(found) > 1:
            yield Breach("misfiled", f"{task} is split over {sorted(found)}")
    for session, found in tasks.items():
        if len(found) > 1:
            yield Breach("misfiled", f"{session} mixes {sorted(found)}")
        elif session in ledger.unfinished:
            yield Breach("misfiled", f"{session} of {found} was left active")


def _check_refusals(ledger: Ledger) -> Iterator[Breach]:
    """Only a fault excuses a refusal, and only a full Redis one for lack of room. The greedy tenant excuses none."""
    fillings = [fault for fault in ledger.faults if fault.what == "fill_memory"]
    for refusal in ledger.refusals:
        if not any(map(refusal.meets, fillings if _is_for_room(refusal) else ledger.faults)):
            yield Breach("calm tenant refused", f"{refusal.what} {_timing(refusal, ledger)}")


def _timing(refusal: Span, ledger: Ledger) -> str:
    took = f"after {refusal.end - refusal.start:.1f} s"
    ended = max((fault.end for fault in ledger.faults if fault.end < refusal.start), default=refusal.start)
    last = " and ".join(fault.what for fault in ledger.faults if ended - 0.1 < fault.end <= ended) or "no fault"
    return f"{took}; it was sent {refusal.start - ended:.1f} s after the excuse of {last} ended"


def _moment(at: float, ledger: Ledger) -> str:
    begun = [fault for fault in ledger.faults if fault.start <= at]
    return " and ".join(f"{at - fault.start:.1f} s into {fault.what}" for fault in begun[-2:]) or "before any fault"


def _is_for_room(refusal: Span) -> bool:
    return "QUOTA_EXCEEDED" in refusal.what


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
