"""The scripts that read and change shelves. A `place` is a position in the script's list of shelves, from 1."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from thoughtline.store.memories.keys import Shelf
from thoughtline.store.redis.client import RedisClient
from thoughtline.store.redis.scripts import Key, script


class Removal(Struct):
    place: int
    id: str
    seen: str
    """The SHA-1 of the sealed record that the worker saw."""


class Addition(Struct):
    place: int
    id: str
    about: str
    """The value of its `memory:ID` field."""
    arrival: int
    scope_name: bytes
    record: bytes
    trace: bytes


class Rewrite(Struct):
    field: str
    old: bytes
    new: bytes


class Lookup(Struct):
    scope: Key
    memories: Key
    field: str


class Found(NamedTuple):
    place: int
    id: str
    about: str
    record: bytes


@script("shelf.lua", "commit.lua", durable=True)
async def commit(
    redis: RedisClient,
    *,
    quota: int,
    index_limit: int,
    episodic_limit: int,
    semantic_limit: int,
    shelves: Sequence[Shelf],
    removals: Sequence[Removal],
    additions: Sequence[Addition],
) -> Literal["done", "conflict", "episodic", "semantic", "index", "quota"]: ...


@script("shelf.lua", "erase.lua", durable=True)
async def erase(redis: RedisClient, *, shelf: Shelf) -> None: ...


@script("shelf.lua", "rewrite.lua", durable=True)
async def rewrite(redis: RedisClient, *, shelf: Shelf, hash: Key, quota: int, rewrites: Sequence[Rewrite]) -> int: ...


@script("find.lua")
async def find(redis: RedisClient, *, id: str, lookups: Sequence[Lookup]) -> Found | None: ...


@script("fields.lua")
async def read_fields(redis: RedisClient, *, hash: Key, room: int, fields: Sequence[str]) -> list[bytes]: ...
