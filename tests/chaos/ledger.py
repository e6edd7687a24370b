"""What the clients were told."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple


class Answer(NamedTuple):
    task: str
    writer: str
    text: str
    session: str
    step: int | None
    """`None` for a thought that was sent beside others, whose order is free."""
    at: float = 0.0
    """When it came, by the driver's monotonic clock."""


class Span(NamedTuple):
    """Something that lasted, by the driver's monotonic clock."""

    start: float
    end: float
    what: str

    def meets(self, other: "Span") -> bool:
        return self.start <= other.end and other.start <= self.end


class Burst(NamedTuple):
    """A task whose thoughts were sent at once."""

    task: Span
    """From then until the last was answered."""
    is_keyed: bool = True
    resent_first: str | None = None
    """The text of its first thought, if that was sent again without a key."""


class Sighting(NamedTuple):
    session: str
    step: int
    text: str | None


@dataclass
class Stretch:
    """What a subscriber saw between one reading of the sessions and the next reset."""

    counts: dict[str, int]
    """The steps of each session, as it read them."""
    sightings: list[Sighting] = field(default_factory=list)


@dataclass
class Subscriber:
    name: str
    tenant: str
    session: str | None = None
    """The one that it follows, if not all of the tenant's."""
    stretches: list[Stretch] = field(default_factory=list)


@dataclass
class Ledger:
    answers: list[Answer] = field(default_factory=list)
    """Each writer's are in the order in which it sent them."""
    subscribers: list[Subscriber] = field(default_factory=list)
    surprises: list[str] = field(default_factory=list)
    """Errors that trying again would not mend, and errors in a node's log."""
    counts: Counter[str] = field(default_factory=Counter)
    bursts: list[Burst] = field(default_factory=list)
    unfinished: set[str] = field(default_factory=set)
    """The sessions that were still active at the end."""
    refusals: list[Span] = field(default_factory=list)
    """Each request of a calm tenant that had to be sent again, with what it got."""
    faults: list[Span] = field(default_factory=list)
    """Each fault, from its start until the service has had time to recover."""


Stored = dict[str, dict[str, list[tuple[int, str]]]]
"""By tenant and session, the step and text of each thought."""
