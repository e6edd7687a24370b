"""Sends writes to Redis in batches.

This is a group commit. A lone write goes at once. Those that arrive while a call is in flight go together: when it
returns, or as soon as they fill a batch, so that Redis and the worker both stay busy. The rate limits, quotas, appends,
indexes and events of a whole batch are one script call.

All tenants share one queue where they can, since a script call for each would cost a tenth more. A tenant has its own
queue on a Cluster, where a script reaches only one slot, and for any write that would hold the others up.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Sequence
from operator import attrgetter

import msgspec

from thoughtline.errors import Code, Failure
from thoughtline.store.redis.failures import is_refusal, unavailable
from thoughtline.store.registry import Registry
from thoughtline.store.sessions import scripts
from thoughtline.store.sessions.scripts import Answer, Refiling, Rejection, Write
from thoughtline.store.store import Store
from thoughtline.store.tenant import tenant_of

BATCH_WRITES = 24
BATCH_BYTES = 2**20
MAX_IN_FLIGHT = 4
MAX_WAITING = 128
"""Batches in one queue."""
SHARED_BYTES = 2**14
"""A larger entry goes in its tenant's own queue."""
APART_SECONDS = 600
"""How long tenants keep to their own queues after Redis has refused a shared batch."""

_SHARED = ""
_Outcome = asyncio.Future[Rejection | None]
_prefix_of = attrgetter("prefix")


class _Batch(msgspec.Struct):
    queue: str
    tenant: str
    """That of its first write."""
    writes: list[Write] = []
    answers: list[Answer] = []
    refilings: list[Refiling] = []
    outcomes: dict[str, _Outcome] = {}
    """By the version of each write."""
    size: int = 0
    is_full: bool = False

    def fail(self, error: Exception) -> None:
        for outcome in self.outcomes.values():
            if not outcome.done():
                outcome.set_exception(error)


class _Apart(Exception):
    """Redis has refused a shared batch, so each of its writes must be sent again in its tenant's own queue.

    The cause may be one tenant's damaged key, or a server that shards behind a single address.
    """


class Writer:
    def __init__(self, store: Store, registry: Registry) -> None:
        self._store = store
        self._registry = registry
        self._in_flight: dict[str, int] = {}
        self._waiting: dict[str, deque[_Batch]] = {}
        self._apart_until = float("inf") if store.redis.topology.sharded else 0.0
        self._tasks: set[asyncio.Task[None]] = set()
        self._loop = asyncio.get_running_loop()

    async def write(
        self, tenant: str, write: Write, answers: Sequence[Answer], refilings: Sequence[Refiling]
    ) -> Rejection | None:
        """`answers` and `refilings` each hold at most the one that goes with this write."""
        if tenant in self._registry.known:
            self._registry.written.add(tenant)
        else:
            await self._registry.enrol(tenant)
        shares = (
            len(write.entry) <= SHARED_BYTES
            and len(self._waiting.get(_SHARED, ())) < MAX_IN_FLIGHT
            and time.monotonic() > self._apart_until
        )
        queue = _SHARED if shares else tenant
        if queue not in self._in_flight:
            self._in_flight[queue] = 1
            try:
                rejections = await self._call(tenant, (write,), answers, refilings)
            except Failure as failure:
                self._fail_waiting(queue, failure)
                raise
            finally:
                self._landed(queue)
            return rejections[0] if rejections else None

        batch = self._open_batch(queue, tenant)
        batch.writes.append(write)
        batch.answers += answers
        batch.refilings += refilings
        batch.size += len(write.entry)
        outcome: _Outcome = self._loop.create_future()
        batch.outcomes[write.version] = outcome
        if len(batch.writes) == BATCH_WRITES or batch.size > BATCH_BYTES:
            batch.is_full = True
            if self._in_flight[queue] < MAX_IN_FLIGHT:
                await self._send_now(queue, outcome)
        try:
            return await outcome
        except _Apart:
            return await self.write(tenant, write, answers, refilings)

    def _open_batch(self, queue: str, tenant: str) -> _Batch:
        waiting = self._waiting.get(queue) or self._waiting.setdefault(queue, deque())
        if not waiting or waiting[-1].is_full:
            if len(waiting) >= MAX_WAITING:
                raise unavailable("This node has too many writes waiting.")
            waiting.append(_Batch(queue, tenant))
        return waiting[-1]

    def _landed(self, queue: str) -> None:
        """Hands the turn of a call that has returned to the next batch. One that is not full awaits the last."""
        waiting, in_flight = self._waiting.get(queue), self._in_flight[queue]
        if waiting and (in_flight == 1 or waiting[0].is_full):
            self._send_aside(self._next_batch(queue))
        elif in_flight == 1:
            del self._in_flight[queue]
        else:
            self._in_flight[queue] -= 1

    def _next_batch(self, queue: str) -> _Batch:
        waiting = self._waiting[queue]
        if len(waiting) == 1:
            del self._waiting[queue]
        return waiting.popleft()

    async def _send_now(self, queue: str, own_outcome: _Outcome) -> None:
        """The request that fills a batch sends it, since a new task would start only after all that are ready."""
        self._in_flight[queue] += 1
        batch = self._next_batch(queue)
        try:
            await self._send(batch)
        except asyncio.CancelledError:
            own_outcome.cancel()
            self._send_aside(batch)  # The other writes in the batch must still be answered.
            raise

    def _send_aside(self, batch: _Batch) -> None:
        task = self._loop.create_task(self._send(batch))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _send(self, batch: _Batch) -> None:
        batch.writes.sort(key=_prefix_of)
        try:
            rejected = await self._call(batch.tenant, batch.writes, batch.answers, batch.refilings)
        except Exception as error:
            if batch.queue == _SHARED and is_refusal(error):
                self._apart_until, error = time.monotonic() + APART_SECONDS, _Apart()
            batch.fail(error)
            self._fail_waiting(batch.queue, error)
        else:
            rejections = {rejection.version: rejection for rejection in rejected}
            for version, outcome in batch.outcomes.items():
                if not outcome.done():
                    outcome.set_result(rejections.get(version))
        self._landed(batch.queue)

    def _fail_waiting(self, queue: str, error: Exception) -> None:
        """With Redis away, the batches in the queue would each wait for the same timeout, so they fail now."""
        if isinstance(error, Failure) and error.code is Code.UNAVAILABLE and not is_refusal(error):
            for batch in self._waiting.pop(queue, ()):
                batch.fail(error)

    def _call(
        self, tenant: str, writes: Sequence[Write], answers: Sequence[Answer], refilings: Sequence[Refiling]
    ) -> Awaitable[list[Rejection]]:
        store = self._store
        return scripts.write(
            store.redis,
            tenant=tenant_of(store, tenant),
            expires=self._registry.deadline(),
            backlog=store.settings.feed_backlog,
            writes=writes,
            answers=answers,
            refilings=refilings,
        )
