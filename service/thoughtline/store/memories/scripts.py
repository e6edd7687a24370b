"""The scripts that read and change a scope's memories."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from thoughtline.store.memories.keys import ScopeKeys
from thoughtline.store.redis.client import RedisClient
from thoughtline.store.redis.scripts import Key, script


class Offer(Struct):
    """A memory to store."""

    id: str
    kind: str
    fact: str
    arrival: int
    expected: bytes
    """The sealed record that the worker saw for this fact; empty if it saw none."""
    record: bytes
    trace: bytes


class Outcome(NamedTuple):
    result: Literal["stored", "known", "full", "index", "quota"]
    holder: str = ""
    """For a known fact, the id of the memory that holds it."""
    record: bytes = b""


class Rewrite(Struct):
    field: str
    old: bytes
    new: bytes


@script("scope.lua", "remember.lua", durable=True)
async def remember(
    redis: RedisClient,
    *,
    keys: ScopeKeys,
    digest: str,
    name: bytes,
    quota: int,
    index_limit: int,
    episodic_limit: int,
    semantic_limit: int,
    offers: Sequence[Offer],
) -> list[Outcome]: ...


@script("scope.lua", "forget.lua", durable=True)
async def forget(redis: RedisClient, *, keys: ScopeKeys, digest: str, id: str) -> int: ...


@script("scope.lua", "rewrite.lua", durable=True)
async def rewrite(
    redis: RedisClient, *, keys: ScopeKeys, digest: str, hash: Key, quota: int, rewrites: Sequence[Rewrite]
) -> int: ...


@script("fields.lua")
async def read_fields(redis: RedisClient, *, hash: Key, room: int, fields: Sequence[str]) -> list[bytes]: ...
