"""Runs several commands at one moment. `MULTI` would do that too, but a full Redis refuses it."""

from collections.abc import Sequence
from typing import Any

from thoughtline.store.redis.client import Argument, Command, RedisClient
from thoughtline.store.redis.scripts import Key, script


@script("snapshot.lua", durable=True, allow_oom=True)
async def _write(redis: RedisClient, *, keys: Sequence[Key], words: Sequence[Argument]) -> list[Any]: ...


async def write_even_if_full(redis: RedisClient, writes: Sequence[Command]) -> list[Any]:
    """Durable writes of one key each, in one slot, that pass maxmemory. It is only for an operator's few bytes."""
    return await _write(redis, keys=[str(write[1]) for write in writes], words=words_of(writes))


def words_of(commands: Sequence[Command]) -> list[Argument]:
    """The commands without their keys, as snapshot.lua takes them."""
    return [word for name, _, *rest in commands for word in (1 + len(rest), name, *rest)]
