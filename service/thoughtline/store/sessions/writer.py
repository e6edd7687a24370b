"""Sends a tenant's writes to Redis in batches.

A lone write goes at once. Those that arrive while a call is in flight go together: when it returns, or as soon as they
fill a batch, so that Redis and the worker both stay busy. The rate limit, quota, append, indexes and publish of a
whole batch are one script call.
"""

import asyncio
import time
from collections import deque
from typing import Any

import msgspec
from msgspec.structs import astuple

from thoughtline.caller import Identity
from thoughtline.errors import Code, Failure
from thoughtline.store import schema
from thoughtline.store.redis.client import Argument, Script, unavailable
from thoughtline.store.store import Store

SESSION_BYTES = 5000
ENTRY_BYTES = 100
"""What the quota charges for a session, and for a thought or a kept answer beyond its own bytes."""

BATCH_WRITES = 40
BATCH_BYTES = 2**20
MAX_IN_FLIGHT = 4
MAX_WAITING = 128
"""Batches of one tenant on one worker."""

_WRITE = Script("catalog", "throttle", "keep", "write")
ENROLMENT_SECONDS = 5

Rejection = list[Any]
"""A reason from write.lua, and what goes with it."""


class Write(msgspec.Struct, gc=False):
    """The arguments of one write, in the order that write.lua takes them. Empty stands for none."""

    id: str
    expected: str
    """The version that the worker read; empty for a new session."""
    version: str
    name: str
    named: str
    """The session that `name` must point to; "*" for any."""
    head: bytes = b""
    """Without one, the write only confirms that `expected` is current."""
    status: str = ""
    events: str = ""
    step: int = 0
    entry: bytes = b""
    by_number: str = ""
    by_position: str = ""
    answer: bytes = b""


class _Batch(msgspec.Struct):
    identity: Identity
    keys: list[str] = []
    arguments: list[Argument] = []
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
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lanes: dict[str, _Lane] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._enrolled: set[str] = set()
        self._enrolled_until = 0.0
        self._loop = asyncio.get_running_loop()

    async def write(self, identity: Identity, places: tuple[str, ...], write: Write) -> Rejection | None:
        lane = self._lanes.get(identity.tenant)
        if lane is None:
            lane = self._lanes[identity.tenant] = _Lane(_Batch(identity), deque())
        elif len(lane.full) >= MAX_WAITING:
            raise unavailable("This node has too many writes waiting.")
        batch = lane.filling
        batch.identity = identity  # For the tenant's latest limits.
        outcome: asyncio.Future[Rejection | None] = self._loop.create_future()
        batch.outcomes.append(outcome)
        batch.keys += places
        batch.arguments += astuple(write)
        batch.size += len(write.entry)
        if not lane.in_flight or len(batch.outcomes) == BATCH_WRITES or batch.size > BATCH_BYTES:
            lane.filling = _Batch(identity)
            if lane.in_flight == MAX_IN_FLIGHT:
                lane.full.append(batch)
            else:
                # Right here: a task would start only after every request that is ready has had its turn.
                lane.in_flight += 1
                try:
                    await self._send(lane, batch)
                except asyncio.CancelledError:
                    outcome.cancel()
                    self._send_aside(lane, batch)  # For the sake of the others in it.
                    raise
        return await outcome

    def _send_aside(self, lane: _Lane, batch: _Batch) -> None:
        task = self._loop.create_task(self._send(lane, batch))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _send(self, lane: _Lane, batch: _Batch) -> None:
        """Settles a batch's writes, then hands its turn to the next batch."""
        tenant, limits = batch.identity.tenant, batch.identity.limits
        script_keys = [*schema.of(tenant).catalog, *batch.keys]
        rules = (self._store.settings.session_ttl * 1000, limits.session_requests_per_minute)
        quota = (limits.tenant_bytes, SESSION_BYTES, ENTRY_BYTES)
        try:
            await self.enrol(tenant)
            arguments = [*catalog_arguments(self._store), *rules, *quota, *batch.arguments]
            refused = await self._store.redis.run(_WRITE, script_keys, arguments, durable=True)
        except Exception as error:
            batch.fail(error)
            # Those behind would wait as long again for the same answer.
            while lane.full and isinstance(error, Failure) and error.code is Code.UNAVAILABLE:
                lane.full.popleft().fail(error)
        else:
            rejections = {index: rejection for index, *rejection in refused}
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

    async def enrol(self, tenant: str) -> None:
        """Puts a tenant on the list that expiry and the operator's commands go through. Call it before any write."""
        if (now := time.monotonic()) > self._enrolled_until:
            self._enrolled.clear()
            self._enrolled_until = now + ENROLMENT_SECONDS
        if tenant not in self._enrolled:
            due = (time.time() + (self._store.settings.session_ttl or 86_400)) * 1000
            await self._store.redis.call("ZADD", schema.TENANTS, "LT", int(due), tenant)
            self._enrolled.add(tenant)


def catalog_arguments(store: Store) -> tuple[str, int]:
    """The first arguments of each script that starts with catalog.lua."""
    return "SPUBLISH" if store.redis.topology.sharded else "PUBLISH", store.settings.feed_backlog
