"""Sends commands to the server that holds their key, and tries again where that can help.

redis-py's clients cannot send `WAIT` on the connection that made a write, nor say which primary answered, and an
answered write is only safe from a failover if we know both. They also make a round trip for each caller, and they retry
and time out differently for one server, Sentinel and Cluster, where we need one rule.

Anything may be sent twice, since a reply can be lost: every write must be safe to repeat.
"""

import asyncio
import hashlib
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from redis import exceptions

from thoughtline.errors import Code, Failure
from thoughtline.settings import Settings
from thoughtline.store.redis.connection import Argument, Command, Connection, pack
from thoughtline.store.redis.failures import MOVING, failure_of, pauses_after, reported
from thoughtline.store.redis.locator import Locator
from thoughtline.store.redis.pool import Overloaded, Pool
from thoughtline.store.redis.replication import UNSURE, Replication
from thoughtline.store.redis.url import Server

__all__ = ["Argument", "Command", "RedisClient", "Script"]

REFRESH_SECONDS = 2.0

# A request is bulky if it has more bytes or words than these, or reads a range.
BULKY_BYTES = 2**16
BULKY_WORDS = 64
_RANGES = frozenset(("XRANGE", "XREVRANGE", "HGETALL", "ZRANGE", "SMEMBERS", "SCAN", "HSCAN", "ZSCAN"))


class Script:
    """Lua source, with the digest by which Redis caches it. See scripts.py for how one is called."""

    def __init__(self, source: str, *, is_bulky: bool = False) -> None:
        self.source = source.encode()
        self.sha = hashlib.sha1(self.source).hexdigest().encode()
        self.is_bulky = is_bulky


class RedisClient:
    def __init__(self, settings: Settings) -> None:
        self.locator = Locator(settings)
        self.topology = self.locator.topology
        self._replication = Replication(self.locator, settings)
        self._timeout = settings.redis_timeout
        self._pools: dict[Server, Pool] = {}
        self.locator.listeners.append(self._drop_replaced)

    @property
    def min_replicas(self) -> int:
        return self._replication.minimum

    async def call(self, name: str, key: str, *arguments: Argument, durable: bool = False) -> Any:
        """One command whose first argument is its key."""
        packed = pack((name, key, *arguments))
        is_bulky = name in _RANGES or len(arguments) > BULKY_WORDS
        return (await self._send(key, packed, 1, durable, is_bulky))[0]

    async def find(self, script: Script, keys: Sequence[str], arguments: Sequence[Argument] = ()) -> Any:
        """As `run`, but an empty reply is believed only from a server that proves to be the primary still.

        One that has just been replaced goes on answering for a while, and knows nothing that was written since.
        """
        layout = self.topology.layout() if self.locator.is_located else None
        reply = await self.run(script, keys, arguments)
        if not reply and self.topology.moves:
            await self.locator.look(time.monotonic())
            if self.topology.layout() != layout:
                return await self.run(script, keys, arguments)
            if not self.topology.standing(self.topology.server_of(keys[0])).is_sure:
                raise reported(UNSURE)
        return reply

    async def run(
        self, script: Script, keys: Sequence[str], arguments: Sequence[Argument] = (), *, durable: bool = False
    ) -> Any:
        try:
            packed = pack((b"EVALSHA", script.sha, len(keys), *keys, *arguments))
            return (await self._send(keys[0], packed, 1, durable, script.is_bulky))[0]
        except exceptions.NoScriptError:
            packed = pack((b"EVAL", script.source, len(keys), *keys, *arguments))
            return (await self._send(keys[0], packed, 1, durable, script.is_bulky))[0]

    async def pipeline(
        self, where: str | Server, commands: Sequence[Command], *, durable: bool = False, skip_damaged: bool = False
    ) -> list[Any]:
        """The raw replies to `commands`, from the server that holds the key `where`.

        With `durable`, the answer waits until enough replicas hold what the commands wrote. With `skip_damaged`, a key
        of the wrong type gives `None`.
        """
        if not commands:
            return []
        is_bulky = sum(map(len, commands)) > BULKY_WORDS or any(command[0] in _RANGES for command in commands)
        return await self._send(where, b"".join(map(pack, commands)), len(commands), durable, is_bulky, skip_damaged)

    async def locate(self) -> None:
        """Finds the servers unless that has been done. Those that can move unnoticed are looked for now and then."""
        if self.locator.is_located and self.topology.is_intact():
            await self.locator.refresh(REFRESH_SECONDS)
        elif error := await self.locator.look(time.monotonic()):
            raise failure_of(error) from error

    def connect(self, server: Server) -> Connection:
        return Connection(self.topology.url, server, self._timeout)

    async def disconnect(self) -> None:
        while self._pools:
            self._pools.popitem()[1].close()
        await self.topology.close()

    async def _send(
        self, where: str | Server, packed: bytes, count: int, durable: bool, is_bulky: bool, skip_damaged: bool = False
    ) -> list[Any]:
        if not self.locator.is_located:
            await self.locate()
        attempt = 0
        while True:
            pool = None
            try:
                server = self.topology.server_of(where) if isinstance(where, str) else where
                pool = self._pools.get(server) or self._add_pool(server)
                waits = durable and self._replication.minimum > 0
                replies = await pool.lanes[waits][is_bulky or len(packed) > BULKY_BYTES].ask(packed, count)
                for reply in replies:
                    if isinstance(reply, Exception):
                        replies = _without_errors(replies, skip_damaged)
                        break
                if waits:
                    if not self._replication.is_complete(server, replies[-1]):
                        await self._replication.confirm(server, replies[-1])
                    del replies[count:]
                return replies
            except exceptions.NoScriptError:
                raise
            except (OSError, exceptions.RedisError, Overloaded, Failure) as error:
                await self._recover(error, pool, attempt)
                attempt += 1

    async def _recover(self, error: Exception, pool: Pool | None, attempt: int) -> None:
        """Returns if the commands are worth sending again."""
        if isinstance(error, TimeoutError):
            # Time is up for this request. The next may find that another server has taken over.
            await self.locator.refresh(REFRESH_SECONDS / 8)
        pauses = pauses_after(error)
        if attempt >= len(pauses):
            diagnosis = isinstance(error, exceptions.ConnectionError) and self.topology.diagnosis()
            raise diagnosis or failure_of(error) from error
        if pool and not isinstance(error, MOVING):
            pool.hang_up()
        failed_at = time.monotonic()
        await asyncio.sleep(pauses[attempt])
        if isinstance(look_error := await self.locator.look(failed_at), Failure | TimeoutError):
            raise failure_of(look_error) from look_error

    def _add_pool(self, server: Server) -> Pool:
        pool = self._pools[server] = Pool(partial(self.connect, server), partial(self._replication.waits, server))
        return pool

    def _drop_replaced(self) -> None:
        """What still waits for such a server is sent again, to its successor."""
        for replaced in self._pools.keys() - set(self.topology.primaries()):
            self._pools.pop(replaced).close()


def _without_errors(replies: list[Any], skip_damaged: bool) -> list[Any]:
    for reply in replies:
        if isinstance(reply, Exception) and not str(reply).startswith("WRONGTYPE"):
            raise reply
    if not skip_damaged:
        raise Failure(Code.DAMAGED, "A stored key has the wrong type. Restore it from a backup, or delete it.")
    return [None if isinstance(reply, Exception) else reply for reply in replies]
