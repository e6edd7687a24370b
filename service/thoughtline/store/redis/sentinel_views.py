"""Reads the Sentinels' votes on the primary out of what each of them reports.

A Sentinel calls an election once it and a peer take the primary for down. It remembers the peer's verdict for a while,
even across a failover, and the others elect whoever asks. So one that is cut off soon after such a verdict calls an
election alone, wins it when the network heals, and may promote a replica that was cut off with it. While that can
happen, the primary is *contested*, and the word of a majority is not enough.
"""

import math
from typing import Any, NamedTuple, Self

from thoughtline.store.redis.quorum import Standing, Vote
from thoughtline.store.redis.url import Server

SILENT_MS = 1500
"""A Sentinel pings each server every second, so two that fell silent together were last heard less than this apart."""
VERDICT_MS = 5000
"""How long a Sentinel remembers that a peer took the primary for down."""
ELECTION_MS = 10_000
"""How long a Sentinel waits to be elected, unless its failover-timeout is shorter."""
SLACK_MS = 3000
"""A second each for the age of a verdict, the random delay of an election, and the promotion."""

_Fields = dict[str, str]


class View(NamedTuple):
    """What one Sentinel says."""

    id: str
    state: _Fields
    primary: Server
    replicas: list[_Fields]
    peers: list[_Fields]

    @classmethod
    def of(cls, replies: list[Any]) -> Self:
        id, state, (host, port), replicas, peers = replies
        return cls(
            id.decode(), _fields(state), (host.decode(), int(port)), [*map(_fields, replicas)], [*map(_fields, peers)]
        )

    @property
    def reign_ms(self) -> int:
        """How long this Sentinel has taken the server for the primary."""
        return int(self.state["role-reported-time"])

    @property
    def contest_ms(self) -> int:
        """How long after a verdict an election can still replace the primary."""
        return VERDICT_MS + min(ELECTION_MS, int(self.state["failover-timeout"])) + SLACK_MS

    def vote(self, asked_at: float) -> Vote:
        silence = _silence(self.state)
        reachable = [each for each in self.replicas if _silence(each) < silence + SILENT_MS]
        return Vote(asked_at - silence / 1000, len(reachable), sum(map(self._follows, reachable)))

    def vote_of_absentee(self) -> Vote:
        """What we must assume of a peer that we cannot hear: it has lost the primary, and reaches every replica."""
        following = sum(map(self._follows, self.replicas))
        return Vote(-math.inf, following, following)

    def contenders(self) -> set[str]:
        """The peers that were heard so lately that an election of theirs could still succeed."""
        return {peer["runid"] for peer in self.peers if _silence(peer) < self.contest_ms}

    def _follows(self, replica: _Fields) -> bool:
        # After a partition, a replica may copy the old primary until Sentinel's failover-timeout has passed.
        source = replica["master-host"], replica["master-port"]
        return replica["master-link-status"] == "ok" and all(
            source != (each["ip"], each["port"]) for each in self.replicas
        )


def contested_seconds(views: list[View]) -> float:
    """How much longer the primary is contested, as far as these views show."""
    eldest = max(views, key=lambda view: view.reign_ms)
    if any("master_down" in peer["flags"] for view in views for peer in view.peers):
        return eldest.contest_ms / 1000
    # We may have missed the verdicts on the old primary. They count if the new one can be found down before they lapse.
    if int(eldest.state["config-epoch"]) and int(eldest.state["down-after-milliseconds"]) < VERDICT_MS:
        return (eldest.contest_ms - eldest.reign_ms) / 1000
    return 0


def standing(primary: Server, views: list[View], asked_at: float, is_contested: bool) -> Standing:
    # A Sentinel gives the new address as soon as its replica is promoted, but its state only when all is done.
    current = [view for view in views if address(view.state) == primary]
    votes = [view.vote(asked_at) for view in current if _is_up(view.state)]
    if any("failover_in_progress" in view.state["flags"] for view in current):
        votes = []
    total = 1 + max(len(view.peers) for view in views)
    # Where fewer than a majority can declare the primary down, we must hear one of any such group.
    majority = max(total // 2 + 1, total + 1 - min(int(view.state["quorum"]) for view in views))
    alive = {peer["runid"] for view in views for peer in view.peers if _is_up(peer)}
    is_complete = alive <= {view.id for view in views}
    vetoes = _vetoes(current, asked_at) if is_contested else []
    return Standing(max(len(view.replicas) for view in views), votes, majority, is_complete, vetoes)


def address(fields: _Fields) -> Server:
    return fields["ip"], int(fields["port"])


def _vetoes(views: list[View], asked_at: float) -> list[Vote]:
    heard = {view.id for view in views}
    presumed = [view.vote_of_absentee() for view in views if view.contenders() - heard]
    return [*(view.vote(asked_at) for view in views), *presumed]


def _is_up(fields: _Fields) -> bool:
    return {"s_down", "disconnected"}.isdisjoint(fields["flags"].split(","))


def _silence(fields: _Fields) -> int:
    return int(fields["last-ok-ping-reply"])


def _fields(reply: list[bytes]) -> _Fields:
    """A RESP2 map."""
    return {name.decode(): value.decode() for name, value in zip(reply[::2], reply[1::2], strict=True)}
