"""What the clients were told."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple


class Answer(NamedTuple):
    writer: str
    text: str
    session: str
    step: int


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


Stored = dict[str, dict[str, list[tuple[int, str]]]]
"""By tenant and session, the step and text of each thought."""
