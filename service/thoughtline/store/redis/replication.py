"""Holds a write's answer back until a failover cannot undo it. quorum.py has the rule."""

import asyncio
import time

from redis import exceptions

from thoughtline.settings import Settings
from thoughtline.store.redis.connection import Command
from thoughtline.store.redis.failures import reported
from thoughtline.store.redis.locator import Locator
from thoughtline.store.redis.url import Server

LAGGARD_MS = 250
"""How long a write that has its minimum of replicas waits for the others that could be promoted."""
POLL_SECONDS = 0.2
"""How old the voters' word may be that a replica is down, and how often a write that lacks their word asks again."""
COUNT_SECONDS = 10.0
"""How old our count of the replicas may be."""

UNSURE = "This node cannot be sure which Redis server is the primary: a failover is under way, or the network is split."


class Replication:
    def __init__(self, locator: Locator, settings: Settings) -> None:
        self._locator = locator
        self._topology = locator.topology
        self._minimum = settings.min_replicas
        self._timeout = settings.redis_timeout
        self._shortfalls: dict[Server, tuple[float, float]] = {}
        """When a primary's current run of writes that a replica did not confirm began, and when it last grew."""

    @property
    def minimum(self) -> int:
        return self._topology.replicas if self._minimum is None else self._minimum

    def waits(self, server: Server) -> list[Command]:
        """`WAIT` covers all that its own connection has written, so these end a batch of writes."""
        waits: list[Command] = [("WAIT", self.minimum, int(self._timeout * 500))]
        if (candidates := self._topology.standing(server).candidates) > self.minimum:
            waits.append(("WAIT", candidates, LAGGARD_MS))
        return waits

    def is_complete(self, server: Server, confirmed: int) -> bool:
        """Whether every replica has confirmed a write, so that there is nobody to ask."""
        if not self._topology.moves:
            return confirmed >= self.minimum
        standing = self._topology.standings.get(server)
        if standing is None or confirmed < standing.replicas or confirmed < self.minimum:
            return False
        return time.monotonic() < self._locator.looked_at + COUNT_SECONDS

    async def confirm(self, server: Server, confirmed: int) -> None:
        """Returns once the voters vouch for a write. Raises `ReadOnlyError` if it must go to another server."""
        written_at = time.monotonic()
        short_since, since = written_at, written_at - POLL_SECONDS
        if confirmed < max(self.minimum, self._topology.standing(server).candidates):
            short_since, since = self._note_shortfall(server, written_at), written_at
        while True:
            await self._locator.look(since)
            if server not in self._topology.primaries():
                raise exceptions.ReadOnlyError("The primary has been replaced")
            if confirmed < self.minimum:
                raise reported(
                    f"Fewer than {self.minimum} Redis replicas confirmed the write (THOUGHTLINE_MIN_REPLICAS)."
                )
            standing = self._topology.standing(server)
            if standing.covers(confirmed, short_since):
                return
            since = time.monotonic()
            if not standing.is_sure or since > written_at + self._timeout:
                raise reported(UNSURE)
            await asyncio.sleep(POLL_SECONDS)  # The voters ping the primary about once a second.

    def _note_shortfall(self, server: Server, now: float) -> float:
        """Since when a replica has lagged without a break. Under load, writes thus need not each wait for a ping."""
        first, last = self._shortfalls.get(server, (now, now))
        if now > last + LAGGARD_MS / 1000:
            first = now  # No WAIT was watching, so the replica may have caught up, and this may be a new fault.
        self._shortfalls[server] = first, now
        return first
