"""Decides whether a failover could undo a write. The rule is the same under Sentinel and on a Cluster.

A write that every replica has confirmed is safe, whichever of them is promoted. If one has not, that may be the very
replica that is being promoted on the far side of a network partition. The primary and the replicas that confirmed would
later copy it, and forget the write. So we ask the voters, without a majority of whom there is no failover: the
Sentinels, or the primaries of a Cluster. A failover that starts after they have vouched for the primary picks the
replica with the most data, which has the write. sentinel_views.py says when a majority is not enough.
"""

from collections.abc import Sequence
from typing import NamedTuple


class Vote(NamedTuple):
    """The view of one voter that takes the primary for alive."""

    heard_at: float
    """When the voter last heard from the primary, on our monotonic clock."""
    reachable: int
    """The replicas, less those that fell silent while the voter went on hearing the primary."""
    following: int
    """Those of them that, as far as the voter knows, copy the primary directly and are in step."""


class Standing(NamedTuple):
    """What the last poll of the voters showed about one primary."""

    replicas: int = 0
    """All that any voter knows of, alive or not, and any server that may become one at any moment."""
    votes: Sequence[Vote] = ()
    majority: int = 0
    is_complete: bool = True
    """Whether we heard every voter that could be promoting a replica on an operator's order."""
    vetoes: Sequence[Vote] = ()
    """The views of voters that could begin a failover alone, and so must each vouch for a write."""

    @property
    def is_sure(self) -> bool:
        """Whether a majority still takes this server for the primary, or nothing could have replaced it."""
        return len(self.votes) >= self.majority or not self.replicas

    @property
    def candidates(self) -> int:
        """How many replicas it is worth waiting for."""
        return max((self._needs(vote) for vote in (*self.votes, *self.vetoes)), default=self.replicas)

    def covers(self, confirmed: int, short_since: float) -> bool:
        """Whether a write that `confirmed` replicas hold is safe. The others have lagged since `short_since`.

        A voter that has heard from the primary since then shows that no partition between the two is the cause.
        """

        def vouches(vote: Vote) -> bool:
            return confirmed >= self._needs(vote) or (self.is_complete and vote.heard_at > short_since)

        return confirmed >= self.replicas or (
            sum(map(vouches, self.votes)) >= self.majority and all(map(vouches, self.vetoes))
        )

    def _needs(self, vote: Vote) -> int:
        return vote.following if self.is_complete else vote.reachable
