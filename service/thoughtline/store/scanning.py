"""Walks over keys, or over the members of one, a page at a time. Redis may give an item twice."""

from collections.abc import AsyncIterator

from thoughtline.store.store import Store

PAGE = 500


async def pairs(store: Store, command: str, key: str) -> AsyncIterator[dict[bytes, bytes]]:
    """The fields of a hash with `HSCAN`, or the members and scores of a sorted set with `ZSCAN`."""
    cursor = b"0"
    while True:
        cursor, found = await store.redis.call(command, key, cursor, "COUNT", PAGE)
        yield dict(zip(found[::2], found[1::2], strict=True))
        if cursor == b"0":
            return


async def keys(store: Store, where: str | tuple[str, int], pattern: str) -> AsyncIterator[list[str]]:
    """The names that match `pattern` on one server: the one given, or the one that holds the key `where`."""
    cursor = b"0"
    while True:
        ((cursor, found),) = await store.redis.pipeline(where, [("SCAN", cursor, "MATCH", pattern, "COUNT", PAGE)])
        if found:
            yield [key.decode() for key in found]
        if cursor == b"0":
            return
