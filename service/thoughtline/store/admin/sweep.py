"""Removes what has expired: sessions, the answers kept for idempotency keys, and the feed of a tenant gone quiet.

None of these has a time to live in Redis. Their names and their share of the quota must go with them, and a Redis may
evict a key that has one. The registry says when each tenant is due. Several workers may sweep at once.
"""

import math
import time

from thoughtline.errors import Code, Failure
from thoughtline.store import damage, schema
from thoughtline.store.feed.events import EventId
from thoughtline.store.idempotency.scripts import discard
from thoughtline.store.redis.client import Command
from thoughtline.store.redis.snapshot import write_even_if_full
from thoughtline.store.registry import DAY_SECONDS, Registry
from thoughtline.store.sessions import scripts
from thoughtline.store.sessions.catalog import REMOVE_BATCH
from thoughtline.store.sessions.converter import Converter
from thoughtline.store.store import Store
from thoughtline.store.tenant import tenant_of

TENANTS_A_ROUND = 100
IDLE_SECONDS = 60
"""How often an idle worker looks whether another has left something that is due."""
RETRY_SECONDS = 60
"""How long a tenant that could not be swept waits, so that it holds up no other."""


class Sweep:
    def __init__(self, store: Store, registry: Registry) -> None:
        self._store = store
        self._registry = registry
        self._converter = Converter(store)
        self._next_look = 0.0
        self._clock_kept_at: int | None = None

    async def run(self) -> bool:
        """Sweeps some of the tenants that are due, and says whether more may be. Between looks it sends nothing."""
        registry, redis = self._registry, self._store.redis
        await registry.flush()
        if not registry.has_news and time.monotonic() < self._next_look:
            return False
        registry.has_news = False
        now = await self._trusted_time()
        first = await redis.call("ZRANGE", schema.TENANTS, 0, TENANTS_A_ROUND - 1, "WITHSCORES")
        due_at = dict(zip(map(bytes.decode, first[::2]), map(float, first[1::2]), strict=True))
        due = [tenant for tenant, when in due_at.items() if when <= now]
        for tenant in due:
            await self._store.open()  # A node must not sweep a store whose format has moved on.
            due_at[tenant] = await self._visit_or_postpone(tenant, now)
            await write_even_if_full(redis, [("ZADD", schema.TENANTS, "XX", int(due_at[tenant]), tenant)])
        wait = 0 if due else (min(due_at.values(), default=math.inf) - now) / 1000
        self._next_look = time.monotonic() + min(wait, IDLE_SECONDS)
        return wait <= 0

    async def _trusted_time(self) -> int:
        """The time (ms) to expire things by. The store keeps that of the last sweep, in case our clock starts wrong."""
        clock, redis = self._registry.clock, self._store.redis
        if self._clock_kept_at is None:
            await self._store.open()
            kept = await redis.call("HGET", schema.STORE, "clock")
            self._clock_kept_at = int(kept) if kept and kept.isdigit() else 0
            if 0 < self._clock_kept_at < clock.earliest_ms() - DAY_SECONDS * 1000:
                clock.doubt(self._clock_kept_at)
        now = clock.earliest_ms()
        if abs(now - self._clock_kept_at) > 3_600_000:
            self._clock_kept_at = now
            await write_even_if_full(redis, [("HSET", schema.STORE, "clock", now)])
        return now

    async def _visit_or_postpone(self, tenant: str, now: int) -> float:
        try:
            with damage.skipped(schema.of(tenant).prefix):
                return await self._visit(tenant, now)
        except Failure as failure:
            if failure.code is not Code.UNAVAILABLE:
                raise
        return now + RETRY_SECONDS * 1000

    async def _visit(self, tenant: str, now: int) -> float:
        """Returns when the tenant is next due."""
        store, keys = self._store, schema.of(tenant)
        reads: list[Command] = [
            ("ZRANGEBYSCORE", key, "-inf", now, "LIMIT", 0, REMOVE_BATCH) for key in (keys.deadlines, keys.answers)
        ]
        sessions, answers = await store.redis.pipeline(keys.state, reads)
        if sessions:
            ids, ttl_ms = list(map(bytes.decode, sessions)), store.settings.session_ttl * 1000
            await scripts.remove(store.redis, tenant=tenant_of(store, tenant), idle_ms=ttl_ms, expired_by=now, ids=ids)
        if answers:
            await discard(store.redis, tenant=tenant_of(store, tenant), receipts=list(map(bytes.decode, answers)))
        if await self._converter.convert_some(tenant):
            return now

        reads = [
            ("HGET", keys.state, "tip"),
            *(("ZRANGE", key, 0, 0, "WITHSCORES") for key in (keys.deadlines, keys.answers)),
        ]
        tip, *earliest = await store.redis.pipeline(keys.state, reads)
        if (latest := tip and EventId.parse(tip.decode())) and latest.time_ms < now - DAY_SECONDS * 1000:
            # The feed is trimmed by position, so that an event which has come meanwhile stays.
            await store.redis.pipeline(
                keys.state, [("XTRIM", keys.feed, "MINID", latest.position + 1)], skip_damaged=True
            )
        return min([now + self._registry.revisit_ms(), *(float(each[1]) for each in earliest if each)])
