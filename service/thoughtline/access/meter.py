"""Counts requests against a limit that holds across all nodes, without a call to Redis for each.

A worker leases a block of a window's allowance and spends it by itself. No more than the limit is ever leased, so the
limit is never passed. A block is a small share of it, so little is left unspent on other workers.
"""

import asyncio
import math
import time
from collections.abc import Callable
from typing import Generic, TypeVar

import msgspec

from thoughtline.access.recent import ENTRIES
from thoughtline.cache import Cache
from thoughtline.errors import Code, Failure
from thoughtline.singleflight import SingleFlight
from thoughtline.store.access import rate_limits
from thoughtline.store.store import Store

K = TypeVar("K")

COUNTED_EXACTLY = 8
REFUSAL_SECONDS = 1.0
"""How long a worker refuses by itself, before it asks again whether the allowance is still spent."""
PROMPT_REFUSALS = 100
PAUSE_SECONDS = 0.025
"""Past so many refusals in that time, each waits a moment, so that a client that retries at once slows nobody."""


class _Lease(msgspec.Struct, eq=False):
    key: str
    limit: int
    ends: float = 0.0
    left: int = 0
    leased: int = 0
    """By this worker, in this window."""
    waiting: int = 0
    refuse_until: float = 0.0
    refused: int = 0


class Meter(Generic[K]):
    def __init__(self, store: Store, key_of: Callable[[K], str], seconds: int, rule: str, blocks: int = 1000) -> None:
        """`key_of` gives the Redis key of whoever is counted. `rule` is the refusal, with `{}` for the limit.

        A limit is leased in at least so many `blocks`.
        """
        self._store = store
        self._key_of = key_of
        self._seconds = seconds
        self._rule = rule
        self._blocks = blocks
        self._leases: Cache[K, _Lease] = Cache(ENTRIES)
        self._renewal = SingleFlight(self._renew)

    def spend(self, who: K, limit: int) -> bool:
        """Counts a request if the lease at hand covers it. If it does not, the caller must await `count`."""
        lease = self._leases.get(who)
        if lease and lease.left and lease.limit == limit and time.monotonic() < lease.ends:
            lease.left -= 1
            return True
        return False

    async def count(self, who: K, limit: int) -> None:
        lease = self._leases.get(who)
        if lease is None or lease.limit != limit:
            self._leases.put(who, lease := _Lease(self._key_of(who), limit), 1)
        now = time.monotonic()
        if now >= lease.ends:
            lease.left = lease.leased = 0
        while not lease.left:
            if now < lease.refuse_until:
                lease.refused += 1
                if lease.refused > PROMPT_REFUSALS:
                    await asyncio.sleep(PAUSE_SECONDS)
                wait = max(1, math.ceil(lease.ends - now))
                raise Failure(Code.RATE_LIMITED, f"{self._rule.format(limit)} Wait {wait} s.", retry_after=wait)
            lease.waiting += 1
            try:
                await self._renewal.run(lease)
            finally:
                lease.waiting -= 1
        lease.left -= 1

    async def _renew(self, lease: _Lease) -> None:
        # After the first few requests, which are counted exactly, each block doubles what the worker has leased.
        ahead = lease.leased if lease.leased >= COUNTED_EXACTLY else 1
        wanted = max(1, lease.waiting, min(ahead, lease.limit // self._blocks))
        granted, seconds = await rate_limits.lease(self._store, lease.key, lease.limit, self._seconds, wanted)
        now = time.monotonic()
        lease.ends = now + seconds
        lease.left, lease.refused = granted, 0
        lease.leased += granted
        if not granted:
            lease.refuse_until = now + min(seconds, REFUSAL_SECONDS)
