"""A tenant's sessions as a whole: lists them, removes them, and expires them."""

import heapq
import itertools
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from thoughtline.store import damage, schema
from thoughtline.store.feed import events
from thoughtline.store.redis.snapshot import read_together
from thoughtline.store.sessions import codec, scripts
from thoughtline.store.sessions.sessions import Session
from thoughtline.store.store import Store
from thoughtline.thinking.head import Head, Status

REMOVE_BATCH = 100
_REVISIT_SECONDS = 3600


class Listed(NamedTuple):
    written: int
    """When the session was last written (µs). It orders the list, so it is also a cursor."""
    id: str


class Catalog:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def latest(
        self, tenant: str, count: int, *, before: int | None = None, status: Status | None = None
    ) -> list[Listed]:
        """Up to `count` sessions that were last written before `before`, latest first."""
        tenant_keys = schema.of(tenant)
        lists = {"active": tenant_keys.active, "completed": tenant_keys.completed}
        top = "+inf" if before is None else f"({before}"
        commands = [
            ("ZREVRANGEBYSCORE", key, top, "-inf", "WITHSCORES", "LIMIT", 0, count)
            for name, key in lists.items()
            if status in (None, name)
        ]
        # Together, so that a session cannot move from one list to the other in between.
        replies = await read_together(self._store.redis, commands)
        found = (
            [Listed(int(float(score)), id.decode()) for id, score in zip(reply[::2], reply[1::2], strict=True)]
            for reply in replies
        )
        return list(itertools.islice(heapq.merge(*found, reverse=True), count))

    async def heads(self, tenant: str, session_ids: Sequence[str]) -> list[Head]:
        """The heads of those sessions that still exist. A damaged one is left out, so that it spoils no list."""
        tenant_keys = schema.of(tenant)
        keys = [tenant_keys.session(session_id) for session_id in session_ids]
        commands = [("HGET", key, "head") for key in keys]
        replies = await self._store.redis.pipeline(tenant_keys.state, commands, skip_damaged=True)
        heads = []
        for key, sealed in zip(keys, replies, strict=True):
            if sealed:
                with damage.skipped(key):
                    heads.append(codec.open_head(self._store.vault, sealed, key))
        return heads

    async def exists(self, tenant: str, session_id: str) -> bool:
        """Without opening the session, so that a damaged one can be found and deleted."""
        tenant_keys = schema.of(tenant)
        return bool(
            await self._store.redis.call("EXISTS", tenant_keys.session(session_id), tenant_keys.thoughts(session_id))
        )

    async def count(self, tenant: str, *, within_seconds: float | None = None) -> int:
        """How many sessions a tenant has, or has written to lately."""
        tenant_keys = schema.of(tenant)
        since = "-inf" if within_seconds is None else int((time.time() - within_seconds) * 1e6)
        commands = [("ZCOUNT", key, since, "+inf") for key in (tenant_keys.active, tenant_keys.completed)]
        return sum(await self._store.redis.pipeline(tenant_keys.state, commands))

    async def expiry(self, session: Session) -> datetime | None:
        ttl = self._store.settings.session_ttl
        deadline = await self._store.redis.call("ZSCORE", session.keys.deadlines, session.head.id) if ttl else None
        if deadline is None:
            return None
        return max(
            datetime.fromtimestamp(float(deadline) / 1000, UTC), session.head.updated_at + timedelta(seconds=ttl)
        )

    async def remove(self, tenant: str, session_ids: Sequence[str], *, idle_seconds: float = 0) -> int:
        """Deletes those of up to `REMOVE_BATCH` sessions that have been idle so long, and returns how many."""
        return await self._remove(tenant, session_ids, "sessionDeleted", int(idle_seconds * 1000))

    async def expire(self) -> bool:
        """Removes some sessions whose time is up, and says if more are due. Workers may overlap in this."""
        redis, ttl = self._store.redis, self._store.settings.session_ttl
        now = int(time.time() * 1000)
        tenants = await redis.call("ZRANGEBYSCORE", schema.TENANTS, "-inf", now, "LIMIT", 0, 100)
        is_behind = len(tenants) == 100
        for member in tenants:
            deadlines = schema.of(tenant := member.decode()).deadlines
            if due := await redis.call("ZRANGEBYSCORE", deadlines, "-inf", now, "LIMIT", 0, REMOVE_BATCH):
                is_behind = is_behind or len(due) == REMOVE_BATCH
                # Both the deadline that its writer set and our own limit must have passed. So raising the limit
                # saves old sessions too, and a process with a shorter one harms nothing that it did not write.
                await self._remove(tenant, [id.decode() for id in due], "sessionExpired", ttl * 1000 or -1)
            # No session that is written from now on can expire before the revisit.
            revisit = now + min(ttl or _REVISIT_SECONDS, _REVISIT_SECONDS) * 1000
            earliest = await redis.call("ZRANGE", deadlines, 0, 0, "WITHSCORES")
            await redis.call("ZADD", schema.TENANTS, "XX", min([revisit, *map(float, earliest[1:])]), tenant)
        return is_behind

    async def _remove(self, tenant: str, session_ids: Sequence[str], kind: events.Kind, idle_ms: int) -> int:
        tenant_keys = schema.of(tenant)
        removals = [
            scripts.Removal(
                tenant_keys.session(id), tenant_keys.thoughts(id), tenant_keys.receipts(id), id, events.line(kind, id)
            )
            for id in session_ids
        ]
        return await scripts.remove(
            self._store.redis,
            tenant=scripts.Tenant.of(self._store, tenant),
            idle_ms=idle_ms,
            postpone=kind == "sessionExpired",
            removals=removals,
        )
