"""A search and its hits. They have a module of their own so that they can be imported without numpy."""

from collections.abc import Sequence
from typing import Literal, NamedTuple


class Query(NamedTuple):
    cue: str
    """May be empty if there are `tags`."""
    now: int
    """What "yesterday" is counted from (ms)."""
    kind: Literal["episodic", "semantic", "both"] = "both"
    tags: Sequence[str] = ()
    threshold: float = 0.3
    most: int = 10
    skip: int = 0


class Hit(NamedTuple):
    place: int
    """Which of the searched indexes holds it."""
    id: str
    activation: float = 1.0
    associations: Sequence[str] = ()
