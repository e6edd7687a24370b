"""Reads several keys at one moment. `MULTI` would do that too, but a full Redis 7.0 refuses it."""

from collections.abc import Sequence
from typing import Any

from thoughtline.store.redis.client import Argument, Command, RedisClient
from thoughtline.store.redis.scripts import Key, script


@script("snapshot.lua")
async def _snapshot(redis: RedisClient, *, keys: Sequence[Key], words: Sequence[Argument]) -> list[Any]: ...


async def read_together(redis: RedisClient, reads: Sequence[Command]) -> list[Any]:
    """The replies to commands of one key each."""
    words = [word for name, _, *rest in reads for word in (1 + len(rest), name, *rest)]
    return await _snapshot(redis, keys=[str(read[1]) for read in reads], words=words)
