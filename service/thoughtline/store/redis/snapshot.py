"""Runs several commands at one moment. `MULTI` would do that too, but a full Redis refuses it."""

from collections.abc import Sequence
from typing import Any

from thoughtline.store.redis.client import Argument, Command, RedisClient
from thoughtline.store.redis.scripts import Key, script


@script("snapshot.lua", bulky=True)
async def _read(redis: RedisClient, *, keys: Sequence[Key], words: Sequence[Argument]) -> list[Any]: ...


@script("snapshot.lua", durable=True, allow_oom=True)
async def _write(redis: RedisClient, *, keys: Sequence[Key], words: Sequence[Argument]) -> list[Any]: ...


async def read_together(redis: RedisClient, reads: Sequence[Command]) -> list[Any]:
    """The replies to commands of one key each, all in one slot."""
    return await _read(redis, keys=[str(read[1]) for read in reads], words=_words(reads))


async def write_even_if_full(redis: RedisClient, writes: Sequence[Command]) -> list[Any]:
    """The same for durable writes that pass Redis's maxmemory. It is only for an operator's few bytes."""
    return await _write(redis, keys=[str(write[1]) for write in writes], words=_words(writes))


def _words(commands: Sequence[Command]) -> list[Argument]:
    return [word for name, _, *rest in commands for word in (1 + len(rest), name, *rest)]
