"""The scripts of import, re-encryption and erasure. Most build a session under staging keys, and then rename those."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from thoughtline.store.redis.client import Argument, RedisClient
from thoughtline.store.redis.scripts import Key, script
from thoughtline.store.tenant import Tenant


class Part(Struct):
    """Some steps of an imported session."""

    session: Key
    thoughts: Key
    staged_session: Key
    staged_thoughts: Key
    id: str
    before: int
    """The steps that earlier parts have staged."""
    cost: int
    """What the quota charges for the session, up to the end of this part."""
    steps: int = 0
    """How many of the call's steps are this part's."""
    head: bytes = b""
    """Only a session's last part has this and the fields below."""
    name: str = ""
    lists: str = ""
    owner: str = ""
    written: str = ""
    """Its score in its lists (µs)."""


class Step(Struct):
    """An imported thought, with the fields of the branch index that point to it."""

    entry: bytes
    by_number: str
    by_position: str


class Restored(NamedTuple):
    outcome: Literal["staged", "added", "there", "quota", "lost"]
    head: bytes = b""
    """With `there`, the head of the session that exists already."""


class Row(Struct):
    """A step as its stream holds it."""

    version: bytes
    entry: bytes


@script("../tenant.lua", "../sessions/lists.lua", "stage.lua", "restore.lua", durable=True)
async def restore(
    redis: RedisClient,
    *,
    tenant: Tenant,
    expires: str,
    quota: int,
    version: str,
    parts: Sequence[Part],
    steps: Sequence[Step],
) -> list[Restored]: ...


@script("../tenant.lua", "stage.lua", "rewrite.lua", durable=True)
async def rewrite(
    redis: RedisClient,
    *,
    tenant: Tenant,
    session: Key,
    thoughts: Key,
    staged: Key,
    generation: int,
    before: int,
    last: bool,
    grown: int,
    rows: Sequence[Row],
) -> Literal["staged", "swapped", "behind", "lost"]: ...


@script("replace.lua", durable=True)
async def replace_field(redis: RedisClient, *, hash: Key, field: Argument, old: bytes, new: bytes) -> bool: ...


@script("../tenant.lua", "../sessions/lists.lua", "redact.lua", durable=True)
async def redact(
    redis: RedisClient,
    *,
    tenant: Tenant,
    session: Key,
    id: str,
    expected: str,
    version: str,
    head: bytes,
    lists: str,
    attachments: Sequence[str],
) -> bool: ...
