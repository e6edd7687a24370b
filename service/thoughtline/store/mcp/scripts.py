"""The scripts that change an MCP connection's shared state."""

from typing import NamedTuple

from thoughtline.store.redis.client import RedisClient
from thoughtline.store.redis.scripts import Key, script


class Collection(NamedTuple):
    has_state: bool
    took_over: bool
    fields: list[bytes]
    letters: list[bytes]


@script("collect.lua")
async def collect(
    redis: RedisClient,
    *,
    ended: Key,
    state: Key,
    holder: Key,
    mail: Key,
    id: str,
    stream: str,
    claim: bool,
    relays: bool,
    hold_seconds: int,
    state_seconds: int,
) -> Collection | None: ...


@script("keep_field.lua", durable=True)
async def keep_field(redis: RedisClient, *, state: Key, field: str, value: bytes, most: int, seconds: int) -> bool: ...


@script("post.lua")
async def post(redis: RedisClient, *, mail: Key, answer: bytes, most: int, seconds: int) -> bool: ...


@script("release.lua")
async def release(redis: RedisClient, *, holder: Key, stream: str) -> bool: ...
