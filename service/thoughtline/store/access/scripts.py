"""The Lua scripts of this package. An operator must be able to act on a full Redis, so most may pass its limit."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from thoughtline.store.redis.client import RedisClient
from thoughtline.store.redis.scripts import Key, script


class Field(msgspec.Struct):
    name: str
    value: bytes


class Leased(NamedTuple):
    granted: int
    left_ms: int


@script("set_fields.lua", durable=True)
async def set_fields(redis: RedisClient, *, hash: Key, fields: Sequence[Field]) -> None: ...


@script("announce.lua", durable=True)
async def announce(redis: RedisClient, *, changes: Key, change: str, kept: int, publish: str) -> None: ...


@script("revoke.lua", "announce.lua", durable=True)
async def revoke(
    redis: RedisClient, *, records: Key, id: str, changes: Key, change: str, kept: int, publish: str
) -> None: ...


@script("record.lua", durable=True)
async def record_act(redis: RedisClient, *, trail: Key, micros: str, event: bytes, kept: int) -> None: ...


# A read must not wait for replicas, so its event does not either.
@script("record.lua")
async def record_read(redis: RedisClient, *, trail: Key, micros: str, event: bytes, kept: int) -> None: ...


@script("reseal.lua", durable=True)
async def reseal(redis: RedisClient, *, trail: Key, old: bytes, new: bytes) -> None: ...


@script("lease.lua")
async def lease(redis: RedisClient, *, counter: Key, limit: int, window_ms: int, wanted: int) -> Leased: ...
