"""The scripts that change an MCP connection's shared state."""

from typing import Literal, NamedTuple

from thoughtline.store.mcp.keys import ConnectionKeys
from thoughtline.store.redis.client import RedisClient
from thoughtline.store.redis.scripts import script


class Answer(NamedTuple):
    id: str
    """Its place among the connection's answers."""
    message: bytes


class Collection(NamedTuple):
    has_state: bool
    fields: list[bytes]
    answers: list[Answer]


class Inspection(NamedTuple):
    is_held: bool
    has_room: bool
    client: bytes | None


@script("connection.lua", "collect.lua")
async def collect(
    redis: RedisClient,
    *,
    connection: ConnectionKeys,
    stream: str,
    claim: bool,
    renews: bool,
    relays: bool,
    after: str,
    most_bytes: int,
) -> Collection | None: ...


@script("connection.lua", "end.lua", durable=True)
async def end(redis: RedisClient, *, connection: ConnectionKeys, most: int) -> None: ...


@script("connection.lua", "inspect.lua")
async def inspect(redis: RedisClient, *, connection: ConnectionKeys, most: int, room: int) -> Inspection: ...


@script("connection.lua", "keep_field.lua", durable=True)
async def keep_field(
    redis: RedisClient, *, connection: ConnectionKeys, field: str, value: bytes, most: int, room: int
) -> Literal["kept", "connection", "tenant"]: ...


@script("connection.lua", "post.lua")
async def post(
    redis: RedisClient, *, connection: ConnectionKeys, answer_id: bytes, answer: bytes, room: int, seconds: int
) -> bool: ...


@script("connection.lua", "release.lua")
async def release(redis: RedisClient, *, connection: ConnectionKeys, stream: str) -> None: ...
