"""The list of tenants, which the sweep and the operator's commands go through."""

import time

from thoughtline.errors import Code, Failure
from thoughtline.store import schema
from thoughtline.store.clock import Clock
from thoughtline.store.redis.snapshot import write_even_if_full
from thoughtline.store.store import Store

ENROLMENT_SECONDS = 5
"""A tenant that is taken off the list is back within this time if it is written to again."""
MAX_KNOWN = 100_000
DAY_SECONDS = 86_400


class Registry:
    def __init__(self, store: Store) -> None:
        self.clock = Clock()
        self.known: set[str] = set()
        """The tenants that this worker has enrolled. For a write to one of them, adding it to `written` is enough."""
        self.written: set[str] = set()
        self.has_news = False
        """Whether a sweep may be due sooner than was thought."""
        self._store = store
        self._deadline, self._deadline_until = "", 0.0

    def deadline(self) -> str:
        """When a session that is written now expires (ms); 0 for never."""
        now = time.monotonic()
        if now > self._deadline_until:  # Every write asks, and a tenth of a second either way does not matter.
            ttl = self._store.settings.session_ttl
            self._deadline, self._deadline_until = str(ttl and self.clock.latest_ms() + ttl * 1000), now + 0.1
        return self._deadline

    def revisit_ms(self) -> int:
        """Nothing that is written from now on expires sooner than this."""
        return min(self._store.settings.session_ttl or DAY_SECONDS, DAY_SECONDS) * 1000

    async def enrol(self, tenant: str) -> None:
        """Puts a tenant on the list. Call it before any write."""
        self.written.add(tenant)
        if tenant not in self.known:
            if len(self.known) >= MAX_KNOWN:
                self.known.clear()
            await self.flush()
            self.known.add(tenant)

    async def flush(self) -> None:
        """Enrols all the tenants that were written to since the last time, in one command."""
        tenants, self.written = self.written, set()
        due = self.clock.earliest_ms() + self.revisit_ms()
        try:
            if tenants:
                await self._schedule(due, *tenants)
        except Failure as failure:
            self.written |= tenants
            # The next flush makes up for it. On a Cluster, the tenant's own shard may be up while the list's is away.
            if not (failure.code is Code.UNAVAILABLE and self._store.redis.topology.sharded):
                raise

    async def sweep_soon(self, tenant: str) -> None:
        try:
            await self._schedule(int(time.time() * 1000), tenant)
        except Failure:
            self.written.add(tenant)

    async def _schedule(self, due: int, *tenants: str) -> None:
        # Even on a full Redis, where an operator must still be able to give a tenant its terms, and find it again.
        scores = [part for each in tenants for part in (due, each)]
        writes = [
            ("ZADD", schema.TENANTS, "LT", *scores[first : first + 1000]) for first in range(0, len(scores), 1000)
        ]
        await write_even_if_full(self._store.redis, writes)
        self.has_news = True
