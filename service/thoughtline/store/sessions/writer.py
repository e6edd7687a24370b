"""Sends a tenant's writes to Redis in batches.

This is a group commit. A lone write goes at once.
Those that arrive while a call is in flight go together: when it returns, or as soon as they
fill a batch, so that Redis and the worker both stay busy. The rate limit, quota, append, indexes and publish of a
whole batch are one script call.
"""

import asyncio
from collections import deque

import msgspec

from thoughtline.caller import Identity
from thoughtline.errors import Code, Failure
from thoughtline.store.redis.client import unavailable
from thoughtline.store.registry import Registry
from thoughtline.store.sessions import scripts
from thoughtline.store.sessions.scripts import Answer, Rejection, Tenant, Write
from thoughtline.store.store import Store

SESSION_BYTES = 5000
ENTRY_BYTES = 100
"""What the quota charges for a session, and for a thought or a kept answer beyond its own bytes."""

BATCH_WRITES = 40
BATCH_BYTES = 2**20
MAX_IN_FLIGHT = 4
MAX_WAITING = 128
"""Batches of one tenant on one worker."""


class _Batch(msgspec.Struct):
    identity: Identity
    writes: list[Write] = []
    answers: list[Answer] = []
    outcomes: list[asyncio.Future[Rejection | None]] = []
    size: int = 0

    def fail(self, error: Exception) -> None:
        for outcome in self.outcomes:
            if not outcome.done():
                outcome.set_exception(error)


class _Lane(msgspec.Struct):
    """A tenant's writes that are under way."""

    filling: _Batch
    full: deque[_Batch]
    in_flight: int = 0


class Writer:
    def __init__(self, store: Store, registry: Registry) -> None:
        self._store = store
        self._registry = registry
        self._lanes: dict[str, _Lane] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._loop = asyncio.get_running_loop()

    async def write(self, identity: Identity, write: Write, answer: Answer | None = None) -> Rejection | None:
        lane = self._lanes.get(identity.tenant)
        if lane is None:
            lane = self._lanes[identity.tenant] = _Lane(_Batch(identity), deque())
        elif len(lane.full) >= MAX_WAITING:
            raise unavailable("This node has too many writes waiting.")
        batch = lane.filling
        batch.identity = identity  # For the tenant's latest limits.
        outcome: asyncio.Future[Rejection | None] = self._loop.create_future()
        batch.outcomes.append(outcome)
        batch.writes.append(write)
        if answer:
            batch.answers.append(answer)
        batch.size += len(write.entry)
        if not lane.in_flight or len(batch.outcomes) == BATCH_WRITES or batch.size > BATCH_BYTES:
            lane.filling = _Batch(identity)
            if lane.in_flight == MAX_IN_FLIGHT:
                lane.full.append(batch)
            else:
                # Sent by this request, since a new task would start only after all the requests that are ready.
                lane.in_flight += 1
                try:
                    await self._send(lane, batch)
                except asyncio.CancelledError:
                    outcome.cancel()
                    self._send_aside(lane, batch)  # The other writes in the batch must still be sent.
                    raise
        return await outcome

    def _send_aside(self, lane: _Lane, batch: _Batch) -> None:
        task = self._loop.create_task(self._send(lane, batch))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _send(self, lane: _Lane, batch: _Batch) -> None:
        """Settles a batch's writes, then hands its turn to the next batch."""
        tenant, limits = batch.identity.tenant, batch.identity.limits
        try:
            await self._registry.enrol(tenant)
            refused = await scripts.write(
                self._store.redis,
                tenant=Tenant.of(self._store, tenant),
                ttl_ms=self._store.settings.session_ttl * 1000,
                rate_limit=limits.session_requests_per_minute,
                quota=limits.tenant_bytes,
                session_bytes=SESSION_BYTES,
                entry_bytes=ENTRY_BYTES,
                writes=batch.writes,
                answers=batch.answers,
            )
        except Exception as error:
            batch.fail(error)
            # The batches in the queue would each wait for the same timeout, so they fail now.
            while lane.full and isinstance(error, Failure) and error.code is Code.UNAVAILABLE:
                lane.full.popleft().fail(error)
        else:
            rejections = {rejection.write: rejection for rejection in refused}
            for index, outcome in enumerate(batch.outcomes):
                if not outcome.done():
                    outcome.set_result(rejections.get(index))
        if lane.full:
            self._send_aside(lane, lane.full.popleft())
        elif lane.in_flight == 1 and lane.filling.outcomes:
            self._send_aside(lane, lane.filling)
            lane.filling = _Batch(lane.filling.identity)
        else:
            lane.in_flight -= 1
            if not lane.in_flight:
                del self._lanes[tenant]
