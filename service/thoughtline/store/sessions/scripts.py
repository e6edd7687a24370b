"""The scripts that read and change sessions."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from thoughtline.store.redis.client import Argument, RedisClient
from thoughtline.store.redis.scripts import Key, script
from thoughtline.store.tenant import Tenant

_OF_TENANT = ("../tenant.lua", "lists.lua")


class Write(Struct, gc=False):
    """One change to a session. Empty stands for none."""

    prefix: Key
    """Its tenant's."""
    rate_limit: int
    quota: int
    id: str
    expected: str
    """The version that the worker read; empty for a new session."""
    version: str
    name: str
    named: str
    """The session that `name` must point to; "*" for any."""
    head: bytes = b""
    """Without one, the write only confirms that `expected` is current."""
    cost: int = 0
    events: str = ""
    step: Argument = ""
    entry: bytes = b""
    by_number: str = ""
    by_position: str = ""


class Answer(Struct, gc=False):
    """The answer to keep for the `Idempotency-Key` of the write that has this `version`, at the same stroke."""

    receipt: Key
    version: str
    sealed: bytes
    person: str


class Refiling(Struct, gc=False):
    """The new lists of the session whose write has this `version`."""

    version: str
    lists: str
    owner: str
    audience: str


class Rejection(NamedTuple):
    version: str
    """That of the write."""
    reason: Literal["stale", "moved", "answered", "throttled", "quota", "damaged"]
    wait_ms: int = 0


class Loaded(NamedTuple):
    wait_ms: int
    """Above 0 for a request past the session's rate limit, which gets nothing else."""
    version: str = ""
    head: bytes = b""
    name: str = ""
    audience: str = ""
    """Empty for a session of format 1."""
    expires: int = 0
    review: bytes = b""


class Conversion(Struct):
    session: Key
    id: str
    expected: str
    head: bytes
    lists: str


@script(*_OF_TENANT, "throttle.lua", "../idempotency/keep.lua", "write.lua", durable=True)
async def write(
    redis: RedisClient,
    *,
    tenant: Tenant,
    expires: str,
    backlog: int,
    writes: Sequence[Write],
    answers: Sequence[Answer],
    refilings: Sequence[Refiling],
) -> list[Rejection]: ...


@script("throttle.lua", "load.lua", confirm_absence=True)
async def load(redis: RedisClient, *, session: Key, viewer: str, limit: int) -> Loaded | None: ...


@script(*_OF_TENANT, "remove.lua", durable=True)
async def remove(
    redis: RedisClient, *, tenant: Tenant, idle_ms: int, expired_by: int | None, ids: Sequence[str]
) -> int: ...


@script(*_OF_TENANT, "convert.lua")
async def convert(redis: RedisClient, *, tenant: Tenant, version: str, conversions: Sequence[Conversion]) -> None: ...


@script(*_OF_TENANT, "attach.lua", durable=True)
async def attach(
    redis: RedisClient,
    *,
    tenant: Tenant,
    session: Key,
    id: str,
    field: str,
    old: bytes,
    value: bytes,
    quota: int,
    lines: Sequence[str],
) -> Literal["kept", "stale", "gone", "quota"]: ...


@script(*_OF_TENANT, "read_lists.lua", "../redis/snapshot.lua", bulky=True)
async def read_lists(
    redis: RedisClient, *, tenant: Tenant, keys: Sequence[Key], words: Sequence[Argument]
) -> list[Any]: ...
