"""Sends a tenant's writes to Redis in batches.

This is a group commit. A lone write goes at once. Those that arrive while a call is in flight go together: when it
returns, or as soon as they fill a batch, so that Redis and the worker both stay busy. The rate limit, quota, append,
indexes and publish of a whole batch are one script call.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Sequence

import msgspec

from thoughtline.caller import Identity
from thoughtline.errors import Code, Failure
from thoughtline.store.redis.client import unavailable
from thoughtline.store.registry import Registry
from thoughtline.store.sessions import scripts
from thoughtline.store.sessions.scripts import Answer, Refiling, Rejection, Write
from thoughtline.store.store import Store
from thoughtline.store.tenant import tenant_of

BATCH_WRITES = 24
BATCH_BYTES = 2**20
MAX_IN_FLIGHT = 4
MAX_WAITING = 128
"""Batches of one tenant on one worker."""
QUOTA_BYTES_AN_EVENT = 2000
"""The feed is not charged. It is cut instead, so that its events of about 200 bytes take a tenth of the quota."""
MIN_BACKLOG = 100


class _Batch(msgspec.Struct):
    identity: Identity
    writes: list[Write] = []
    answers: list[Answer] = []
    refilings: list[Refiling] = []
    outcomes: list[asyncio.Future[Rejection | None]] = []
    size: int = 0
    is_full: bool = False

    def fail(self, error: Exception) -> None:
        for outcome in self.outcomes:
            if not outcome.done():
                outcome.set_exception(error)


class Writer:
    def __init__(self, store: Store, registry: Registry) -> None:
        self._store = store
        self._registry = registry
        self._in_flight: dict[str, int] = {}
        self._waiting: dict[str, deque[_Batch]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._loop = asyncio.get_running_loop()

    async def write(
        self, identity: Identity, write: Write, answers: Sequence[Answer], refilings: Sequence[Refiling]
    ) -> Rejection | None:
        """`answers` and `refilings` each hold at most the one that goes with this write."""
        tenant = identity.tenant
        if tenant in self._registry.known:
            self._registry.written.add(tenant)
        else:
            await self._registry.enrol(tenant)
        if tenant in self._in_flight:
            batch = self._join_batch(identity, write, answers, refilings)
            outcome: asyncio.Future[Rejection | None] = self._loop.create_future()
            batch.outcomes.append(outcome)
            if batch.is_full and self._in_flight[tenant] < MAX_IN_FLIGHT:
                # Sent by this request, since a new task would start only after all the requests that are ready.
                self._in_flight[tenant] += 1
                batch = self._next_batch(tenant)
                try:
                    await self._send(batch)
                except asyncio.CancelledError:
                    outcome.cancel()
                    self._send_aside(batch)  # The other writes in the batch must still be answered.
                    raise
            return await outcome
        self._in_flight[tenant] = 1
        try:
            rejections = await self._call(identity, (write,), answers, refilings)
        except Failure as failure:
            self._fail_waiting(tenant, failure)
            raise
        finally:
            self._landed(tenant)
        return rejections[0] if rejections else None

    def _join_batch(
        self, identity: Identity, write: Write, answers: Sequence[Answer], refilings: Sequence[Refiling]
    ) -> _Batch:
        tenant = identity.tenant
        waiting = self._waiting.get(tenant) or self._waiting.setdefault(tenant, deque())
        if not waiting or waiting[-1].is_full:
            if len(waiting) >= MAX_WAITING:
                raise unavailable("This node has too many writes waiting.")
            waiting.append(_Batch(identity))
        batch = waiting[-1]
        batch.writes.append(write)
        batch.answers += answers
        batch.refilings += refilings
        batch.size += len(write.entry)
        batch.is_full = len(batch.writes) >= BATCH_WRITES or batch.size > BATCH_BYTES
        return batch

    def _landed(self, tenant: str) -> None:
        """Hands the turn of a call that has returned to the next batch. One that is not full awaits the last."""
        waiting, in_flight = self._waiting.get(tenant), self._in_flight[tenant]
        if waiting and (in_flight == 1 or waiting[0].is_full):
            self._send_aside(self._next_batch(tenant))
        elif in_flight == 1:
            del self._in_flight[tenant]
        else:
            self._in_flight[tenant] -= 1

    def _next_batch(self, tenant: str) -> _Batch:
        waiting = self._waiting[tenant]
        if len(waiting) == 1:
            del self._waiting[tenant]
        return waiting.popleft()

    def _send_aside(self, batch: _Batch) -> None:
        task = self._loop.create_task(self._send(batch))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _send(self, batch: _Batch) -> None:
        try:
            rejected = await self._call(batch.identity, batch.writes, batch.answers, batch.refilings)
        except Exception as error:
            batch.fail(error)
            self._fail_waiting(batch.identity.tenant, error)
        else:
            rejections = {rejection.write: rejection for rejection in rejected}
            for index, outcome in enumerate(batch.outcomes):
                if not outcome.done():
                    outcome.set_result(rejections.get(index))
        self._landed(batch.identity.tenant)

    def _fail_waiting(self, tenant: str, error: Exception) -> None:
        """With Redis away, the batches in the queue would each wait for the same timeout, so they fail now."""
        if isinstance(error, Failure) and error.code is Code.UNAVAILABLE:
            for batch in self._waiting.pop(tenant, ()):
                batch.fail(error)

    def _call(
        self, identity: Identity, writes: Sequence[Write], answers: Sequence[Answer], refilings: Sequence[Refiling]
    ) -> Awaitable[list[Rejection]]:
        store, limits = self._store, identity.limits
        return scripts.write(
            store.redis,
            tenant=tenant_of(store, identity.tenant),
            expires=self._registry.deadline(),
            rate_limit=limits.session_requests_per_minute,
            quota=limits.tenant_bytes,
            backlog=min(store.settings.feed_backlog, MIN_BACKLOG + limits.tenant_bytes // QUOTA_BYTES_AN_EVENT),
            writes=writes,
            answers=answers,
            refilings=refilings,
        )
