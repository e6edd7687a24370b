"""The records of a tenant's feed, and its events as subscribers get them.

A record refers to sessions and holds no user text, so a deletion need not touch it. It is the id of the event before
it, the microsecond at which Redis stored it, and a line for each event. An id is a position and that stamp, so an id
from a history that a failover rewrote matches nothing. The stamp is Redis's, since a worker may send the very same
write to both histories.

A line has these fields, with a space between them: kind, session, step, thought number, branch index, thought type,
finding count, the thought's time and its length, the audience, and the digest of the session's name.
"""

import random
import re
from datetime import UTC, datetime
from typing import Literal, NamedTuple, get_args

import msgspec

from thoughtline.reasoning.finding import Finding
from thoughtline.thinking.head import Head
from thoughtline.thinking.thought import TRUNK, Entry

Kind = Literal[
    "thoughtProcessed",
    "sessionCompleted",
    "sessionUpdated",
    "sessionDeleted",
    "sessionExpired",
    "branchSwitched",
    "findingsAdded",
]

SHARED = "shared"
"""The audience of what everyone in a tenant may see."""

_ID = re.compile(r"([0-9]{1,15})-([0-9a-z]{1,32})")
_FORMAT_1_FIELDS = 7


class EventId(NamedTuple):
    position: int
    version: str

    def __str__(self) -> str:
        return f"{self.position}-{self.version}"

    @classmethod
    def parse(cls, text: str) -> "EventId | None":
        found = _ID.fullmatch(text)
        return cls(int(found[1]), found[2]) if found else None

    @property
    def time_ms(self) -> int:
        """Of an id that Redis has made."""
        return int(self.version, 16) // 1000


START = EventId(0, "0")


class Event(msgspec.Struct, gc=False):
    id: EventId
    kind: str
    session_id: str
    step: int
    thought_number: int
    branch_index: int
    thought_type: str
    finding_count: int
    created: float
    characters: int
    audience: str
    name: str
    """The digest of the name that pointed to the session, or ""."""
    branch: str | None
    """`None` if the session was deleted before the name could be looked up."""


def new_version() -> str:
    """Names one write. It is random, so that no failover can bring the same version about twice."""
    return hex(random.getrandbits(48))[2:]


def lines(before: Head | None, head: Head, entry: Entry | None, was_for: str, audience: str) -> str:
    """The events of one change to a session, as write.lua takes them. It adds the name after each one's last space."""
    text = ""
    if entry:
        text = (
            f"thoughtProcessed {head.id} {entry.step} {entry.thought_number} {head.latest} {entry.thought_type} "
            f"{len(entry.findings)} {entry.created_at.timestamp():.6f} {len(entry.thought)} {audience} "
        )
    if _is_refiled(before, head) if before else not entry:
        # Those who could see the session until now must hear that they no longer can.
        text += _line("sessionUpdated", head, SHARED if was_for == SHARED else audience)
    if before and head.active != before.active:
        text += _line("branchSwitched", head, audience)
    if head.completed and (entry or not (before and before.completed)):
        text += _line("sessionCompleted", head, audience)
    return text


def findings_line(session_id: str, step: int, count: int) -> str:
    """As attach.lua takes it. It adds the audience and the name."""
    return f"findingsAdded {session_id} {step} 0 0  {count} 0 0 "


def _line(kind: Kind, head: Head, audience: str) -> str:
    return f"\n{kind} {head.id} {head.steps} 0 {head.active if kind == 'branchSwitched' else 0}  0 0 0 {audience} "


def _is_refiled(before: Head, head: Head) -> bool:
    old, new = before.filing, head.filing
    return old is not new and (old.title, old.labels, old.shared) != (new.title, new.labels, new.shared)


def parse(record: bytes) -> tuple[EventId, list[Event]]:
    """The id before a record, and its events. Raises `ValueError` if it is damaged."""
    before, stamp, *lines = record.decode().split("\n")
    first, version = before.split("-")
    previous = EventId(int(first), version)
    events = []
    for position, text in enumerate(lines, previous.position + 1):
        fields = text.split(" ")
        if len(fields) == _FORMAT_1_FIELDS:
            fields[-1:-1] = "0", str(int(stamp, 16) / 1e6), "0", SHARED
        kind, id, step, number, branch, thought_type, findings, created, characters, audience, name = fields
        index = int(branch)
        thought = (int(step), int(number), index, thought_type, int(findings), float(created), int(characters))
        events.append(Event(EventId(position, stamp), kind, id, *thought, audience, name, None if index else TRUNK))
    return previous, events


class _Described(msgspec.Struct, tag_field="event", rename="camel", omit_defaults=True, gc=False):
    session_id: str


class ThoughtProcessed(_Described, tag="thoughtProcessed"):
    thought_number: int
    message: str
    step: int
    branch: str | None
    thought_type: str
    created_at: datetime
    finding_count: int = 0
    thought: str | None = None
    findings: list[Finding] = []


class FindingsAdded(_Described, tag="findingsAdded"):
    step: int
    finding_count: int
    findings: list[Finding] = []


class BranchSwitched(_Described, tag="branchSwitched"):
    branch: str | None


class SessionCompleted(_Described, tag="sessionCompleted"):
    pass


class SessionUpdated(_Described, tag="sessionUpdated"):
    pass


class SessionDeleted(_Described, tag="sessionDeleted"):
    pass


class SessionExpired(_Described, tag="sessionExpired"):
    pass


class Reset(msgspec.Struct, tag_field="event", tag="reset"):
    message: str = "The stream cannot continue from that id. Read again."


_Bare = SessionCompleted | SessionUpdated | SessionDeleted | SessionExpired
FeedEvent = ThoughtProcessed | FindingsAdded | BranchSwitched | _Bare | Reset

_BARE: dict[str, type[_Bare]] = {kind.__struct_config__.tag: kind for kind in get_args(_Bare)}


def describe(event: Event, entry: Entry | None = None) -> FeedEvent:
    """An event as its subscribers get it. With its `entry`, it has the text too."""
    id, findings = event.session_id, entry.findings if entry else []
    if event.kind == "thoughtProcessed":
        created_at, message = datetime.fromtimestamp(event.created, UTC), "Thought processed successfully."
        about = (event.thought_number, message, event.step, event.branch, event.thought_type, created_at)
        # A reviewer's findings have events of their own.
        own = [each for each in findings if not each.by]
        return ThoughtProcessed(id, *about, event.finding_count, entry.thought if entry else None, own)
    if event.kind == "findingsAdded":
        return FindingsAdded(id, event.step, event.finding_count, [each for each in findings if each.by])
    return BranchSwitched(id, event.branch) if event.kind == "branchSwitched" else _BARE[event.kind](id)
