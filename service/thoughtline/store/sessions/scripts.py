"""The scripts that read and change sessions."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

from msgspec import Struct

from thoughtline.store import schema
from thoughtline.store.redis.client import RedisClient
from thoughtline.store.redis.scripts import Key, script
from thoughtline.store.store import Store


class Tenant(Struct, gc=False):
    """What each script that starts with tenant.lua needs. The keys are those of `TenantKeys`."""

    state: Key
    feed: Key
    names: Key
    active: Key
    completed: Key
    deadlines: Key
    publish: str
    """The command that publishes."""
    backlog: int

    @classmethod
    def of(cls, store: Store, tenant: str) -> Self:
        keys, publish = schema.of(tenant), "SPUBLISH" if store.redis.topology.sharded else "PUBLISH"
        return cls(
            keys.state,
            keys.feed,
            keys.names,
            keys.active,
            keys.completed,
            keys.deadlines,
            publish,
            store.settings.feed_backlog,
        )


class Write(Struct, gc=False):
    """One change to a session. Empty stands for none."""

    session: Key
    thoughts: Key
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


class Answer(Struct, gc=False):
    """The answer to keep for the `Idempotency-Key` of a write, in the same stroke as the write itself."""

    receipt: Key
    receipts: Key
    version: str
    """The write's."""
    sealed: bytes


class Rejection(NamedTuple):
    write: int
    """Its index in the batch."""
    reason: Literal["stale", "moved", "answered", "throttled", "quota", "damaged"]
    wait_ms: int = 0
    version: str = ""
    """For a stale write, the session's current version and head."""
    head: bytes = b""


class Loaded(NamedTuple):
    wait_ms: int
    """Above 0 for a request past the session's rate limit, which gets nothing else."""
    version: str = ""
    head: bytes = b""
    name: str = ""


class Removal(Struct):
    session: Key
    thoughts: Key
    receipts: Key
    id: str
    event: str


@script("tenant.lua", "throttle.lua", "../idempotency/keep.lua", "write.lua", durable=True)
async def write(
    redis: RedisClient,
    *,
    tenant: Tenant,
    ttl_ms: int,
    rate_limit: int,
    quota: int,
    session_bytes: int,
    entry_bytes: int,
    writes: Sequence[Write],
    answers: Sequence[Answer],
) -> list[Rejection]: ...


@script("throttle.lua", "load.lua", confirm_absence=True)
async def load(redis: RedisClient, *, session: Key, limit: int) -> Loaded | None: ...


@script("tenant.lua", "remove.lua", durable=True)
async def remove(
    redis: RedisClient, *, tenant: Tenant, idle_ms: int, postpone: bool, removals: Sequence[Removal]
) -> int: ...
