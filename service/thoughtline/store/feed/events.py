"""The records of a tenant's feed. They refer to sessions and hold no user text, so a deletion need not touch them.

A record is the id of the event before it, the microsecond at which Redis stored it, and a line for each event. An id is
a position and that stamp, so an id from a history that a failover rewrote matches nothing. The stamp is Redis's, since
a worker may send the very same write to both histories.
"""

import random
import re
from typing import Any, Literal, NamedTuple

import msgspec

from thoughtline.thinking.head import Head
from thoughtline.thinking.thought import TRUNK, Entry

Kind = Literal["thoughtProcessed", "sessionCompleted", "sessionDeleted", "sessionExpired", "branchSwitched"]

_ID = re.compile(r"([0-9]{1,15})-([0-9a-z]{1,32})")


class EventId(NamedTuple):
    position: int
    version: str

    def __str__(self) -> str:
        return f"{self.position}-{self.version}"

    @classmethod
    def parse(cls, text: str) -> "EventId | None":
        found = _ID.fullmatch(text)
        return cls(int(found[1]), found[2]) if found else None


START = EventId(0, "0")


class Event(msgspec.Struct, gc=False):
    id: EventId
    kind: str
    session_id: str
    step: int
    thought_number: int
    branch_index: int
    thought_type: str
    name: str
    """The digest of the name that pointed to the session, or ""."""
    branch: str | None
    """`None` if the session was deleted before the name could be looked up."""


def new_version() -> str:
    """Names one write. It is random, so that no failover can bring the same version about twice."""
    return hex(random.getrandbits(48))[2:]


def line(kind: Kind, session_id: str, step: int = 0, branch: int = 0) -> str:
    """An event without a thought, as the scripts take it. They add the name after the last space."""
    return f"{kind} {session_id} {step} 0 {branch}  "


def lines(before: Head, head: Head, entry: Entry | None) -> str:
    """The events of one change to a session."""
    text = ""
    if entry:
        thought = f"{entry.step} {entry.thought_number} {head.latest} {entry.thought_type}"
        text = f"thoughtProcessed {head.id} {thought} "
    if head.active != before.active:
        text += "\n" + line("branchSwitched", head.id, head.steps, head.active)
    if head.completed and (entry or not before.completed):
        text += "\n" + line("sessionCompleted", head.id, head.steps)
    return text


def parse(record: bytes) -> tuple[EventId, list[Event]]:
    """The id before a record, and its events. Raises `ValueError` if it is damaged."""
    before, stamp, *lines = record.decode().split("\n")
    first, version = before.split("-")
    previous = EventId(int(first), version)
    events = []
    for position, text in enumerate(lines, previous.position + 1):
        kind, session_id, step, number, branch, thought_type, name = text.split(" ")
        index = int(branch)
        id = EventId(position, stamp)
        events.append(
            Event(id, kind, session_id, int(step), int(number), index, thought_type, name, None if index else TRUNK)
        )
    return previous, events


def describe(event: Event, entry: Entry | None = None) -> dict[str, Any]:
    """An event as its subscribers get it."""
    data: dict[str, Any] = {"event": event.kind, "sessionId": event.session_id}
    if event.kind == "thoughtProcessed":
        data |= {
            "thoughtNumber": event.thought_number,
            "message": "Thought processed successfully.",
            "step": event.step,
            "branch": event.branch,
            "thoughtType": event.thought_type,
        }
    elif event.kind == "branchSwitched":
        data["branch"] = event.branch
    if entry:
        data["thought"] = entry.thought
    return data
