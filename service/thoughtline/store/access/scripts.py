"""The Lua scripts of this package. An operator must be able to act on a full Redis, so most may pass its limit."""

from typing import NamedTuple

from thoughtline.store.redis.client import RedisClient
from thoughtline.store.redis.scripts import Key, script


class Leased(NamedTuple):
    granted: int
    left_ms: int


@script("announce.lua", durable=True, allow_oom=True)
async def announce(redis: RedisClient, *, changes: Key, change: str, kept: int, publish: str) -> None: ...


@script("revoke.lua", "announce.lua", durable=True, allow_oom=True)
async def revoke(
    redis: RedisClient, *, records: Key, id: str, changes: Key, change: str, kept: int, publish: str
) -> None: ...


@script("record.lua", durable=True, allow_oom=True)
async def record_act(redis: RedisClient, *, trail: Key, micros: str, event: bytes, kept: int) -> None: ...


# A read must not wait for replicas, so its event does not either.
@script("record.lua", allow_oom=True)
async def record_read(redis: RedisClient, *, trail: Key, micros: str, event: bytes, kept: int) -> None: ...


@script("reseal.lua", durable=True, allow_oom=True)
async def reseal(redis: RedisClient, *, trail: Key, old: bytes, new: bytes) -> None: ...


@script("lease.lua")
async def lease(redis: RedisClient, *, counter: Key, limit: int, window_ms: int, wanted: int) -> Leased: ...
