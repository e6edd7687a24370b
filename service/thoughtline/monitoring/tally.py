"""What this worker has done, in plain numbers, since prometheus_client's take a lock at every change."""

from bisect import bisect_left
from collections import Counter, defaultdict

import msgspec

from thoughtline.errors import Code

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0)
INTERNAL = "INTERNAL"
"""Counted among the failures' codes, for an exception that nothing expected."""
SERVER_FAULTS = frozenset([Code.UNAVAILABLE, Code.TIMEOUT, Code.DAMAGED, Code.MISCONFIGURED, INTERNAL])
REVIEW_OUTCOMES = ("done", "failed", "timeout", "limited")
TOKEN_KINDS = ("prompt", "completion")


class Durations(msgspec.Struct):
    """How many fell into each of `BUCKETS` and beyond the last, and their sum."""

    counts: list[int] = msgspec.field(default_factory=lambda: [0] * (len(BUCKETS) + 1))
    seconds: float = 0

    def add(self, seconds: float) -> None:
        self.counts[bisect_left(BUCKETS, seconds)] += 1
        self.seconds += seconds


class Tally(msgspec.Struct):
    """Every key becomes a label, so each must come from a fixed set, and never from a caller."""

    requests: dict[tuple[str, str, int], Durations] = msgspec.field(default_factory=lambda: defaultdict(Durations))
    """By route template, method and status."""
    tools: dict[str, Durations] = msgspec.field(default_factory=lambda: defaultdict(Durations))
    failures: dict[str, int] = msgspec.field(default_factory=Counter)
    thoughts: int = 0
    open_streams: int = 0
    reviews: dict[str, int] = msgspec.field(default_factory=Counter)
    """By outcome, one of `REVIEW_OUTCOMES`."""
    review_tokens: dict[str, int] = msgspec.field(default_factory=Counter)
    """By kind, one of `TOKEN_KINDS`, as the reviewer's server counts them."""


tally = Tally()
