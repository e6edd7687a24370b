"""Stores the audit trail.

Each tenant has three capped trails: of operators' acts, of changes, and of reads. So no number of reads pushes out a
deletion, and no tenant pushes out the events of another.
"""

from collections.abc import AsyncIterator
from datetime import UTC, datetime, timedelta
from typing import Literal, get_args

import msgspec

from thoughtline.store import damage, scanning
from thoughtline.store.access import keys, scripts
from thoughtline.store.store import Store

Kind = Literal["operators", "changes", "reads"]

KEPT = 10_000
PAGE = 500
_EPOCH = datetime.fromtimestamp(0, UTC)


class Event(msgspec.Struct, frozen=True):
    time: datetime
    tenant: str
    actor: str
    action: str
    target: str
    via: str
    """The kind of credential that the actor used, and the id of an API key."""

    @property
    def micros(self) -> int:
        return (self.time - _EPOCH) // timedelta(microseconds=1)


# The tenant and the names of the fields are left out, since they would be half of each record.
_decode = msgspec.msgpack.Decoder(tuple[datetime, str, str, str, str]).decode


class AuditTrail:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def add(self, kind: Kind, event: Event) -> None:
        trail = keys.audit_trail(event.tenant, kind)
        packed = msgspec.msgpack.encode((event.time, event.actor, event.action, event.target, event.via))
        record = scripts.record_read if kind == "reads" else scripts.record_act
        sealed = self._store.vault.seal(packed, trail)
        await record(self._store.redis, trail=trail, micros=str(event.micros), event=sealed, kept=KEPT)

    async def latest(self, tenant: str | None, target: str | None, before: int | None, count: int) -> list[Event]:
        """The newest `count` events before a time (µs), newest first. `None` stands for any."""
        trails = [keys.audit_trail(tenant, kind) for kind in get_args(Kind)] if tenant else await self._trails()
        found: list[Event] = []
        for trail in trails:
            after = found[-1].micros if len(found) == count else 0
            matching = 0
            async for event in self._events(trail, after, before):
                if target in (None, event.target):
                    found.append(event)
                    if (matching := matching + 1) == count:
                        break
            found = sorted(found, key=lambda event: event.time, reverse=True)[:count]
        return found

    async def reseal(self) -> int:
        """Puts all events under the first encryption key, and returns how many were under another."""
        vault, stale = self._store.vault, 0
        for trail in await self._trails():
            async for page in scanning.pairs(self._store, "ZSCAN", trail):
                for old in page:
                    if not vault.is_current(old):
                        with damage.skipped(trail):
                            new = vault.seal(vault.open(old, trail), trail)
                            await scripts.reseal(self._store.redis, trail=trail, old=old, new=new)
                            stale += 1
        return stale

    async def _trails(self) -> set[str]:
        """Scans for the keys of all trails. A stored list of them would make each event depend on a second shard."""
        return {
            trail
            for server in self._store.redis.topology.primaries()
            async for page in scanning.keys(self._store, server, keys.ALL_AUDIT_TRAILS)
            for trail in page
        }

    async def _events(self, trail: str, after: int, before: int | None) -> AsyncIterator[Event]:
        tenant, newest = keys.tenant_of_audit_trail(trail), f"({before}" if before else "+inf"
        while True:
            rows = await self._store.redis.call(
                "ZRANGE", trail, newest, after, "BYSCORE", "REV", "LIMIT", 0, PAGE, "WITHSCORES"
            )
            for sealed in rows[::2]:
                with damage.skipped(trail):
                    time, *fields = self._store.vault.decode(_decode, sealed, trail)
                    yield Event(time, tenant, *fields)
            if len(rows) < 2 * PAGE:
                return
            newest = f"({int(float(rows[-1]))}"
