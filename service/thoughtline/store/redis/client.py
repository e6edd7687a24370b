"""Sends commands to the server that holds their key, and turns Redis's faults into ours.

Only redis-py's connections are used, and not its clients. Those cannot send `WAIT` on the connection that made a write,
nor say which primary answered, and an answered write is only safe from a failover if we know both. They also retry and
time out differently for one server, Sentinel and Cluster, where we need one rule.

Anything may be sent twice, since a reply can be lost: every write must be safe to repeat.
"""

import asyncio
import hashlib
import logging
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from redis import exceptions

from thoughtline.errors import Code, Failure
from thoughtline.settings import Settings, misconfigured
from thoughtline.store.redis import topology
from thoughtline.store.redis.pool import WRONG_TYPE, Argument, Command, Overloaded, Pool
from thoughtline.store.redis.url import Server

__all__ = ["ACL_RULE", "Argument", "Command", "RedisClient", "Script", "unavailable"]

ACL_RULE = "~tl:* &tl:* +@all -@dangerous +info"
REFRESH_SECONDS = 2.0
DEGRADED_REFRESH_SECONDS = 0.2
LAGGARD_MS = 50
"""How long a write that has its replicas waits for the other ones that Sentinel could promote."""

_PAUSES = (0, 0.05, 0.2)
_PAUSES_WHILE_MOVING = (0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.3)
# A write names keys that may not exist yet, so neither end of a moving slot takes it. ASK is therefore waited out.
_MOVING = (exceptions.AskError, exceptions.TryAgainError)
_AWAY = (
    OSError,
    exceptions.ConnectionError,
    exceptions.TimeoutError,
    exceptions.InvalidResponse,
    exceptions.ReadOnlyError,
    exceptions.ClusterDownError,
)

log = logging.getLogger(__name__)


class Script:
    """Lua source, with the digest by which Redis caches it. See scripts.py for how one is called."""

    def __init__(self, source: str) -> None:
        self.source = source.encode()
        self.sha = hashlib.sha1(self.source).hexdigest()


class RedisClient:
    def __init__(self, settings: Settings) -> None:
        self.topology = topology.choose(settings)
        self._timeout = settings.redis_timeout
        self._min_replicas = settings.min_replicas
        self._pools: dict[Server, Pool] = {}
        self._locating = asyncio.Lock()
        self._is_located = False
        self._changes = 0
        self._looked_at = float("-inf")
        self._look_error: Exception | None = None
        self._complaints: dict[str, float] = {}

    @property
    def min_replicas(self) -> int:
        return self.topology.replicas if self._min_replicas is None else self._min_replicas

    async def call(self, name: str, key: str, *arguments: Argument, durable: bool = False) -> Any:
        """One command whose first argument is its key."""
        return (await self.pipeline(key, [(name, key, *arguments)], durable=durable))[0]

    async def find(self, script: Script, keys: Sequence[str], arguments: Sequence[Argument] = ()) -> Any:
        """As `run`, but an empty reply is believed only from a server that proves to be the primary still.

        One that has just been replaced goes on answering for a while, and knows nothing that was written since.
        """
        changes = self._changes
        reply = await self.run(script, keys, arguments)
        if not reply and self.topology.moves:
            await self._look(time.monotonic())
            if self._changes != changes:
                return await self.run(script, keys, arguments)
        return reply

    async def run(
        self, script: Script, keys: Sequence[str], arguments: Sequence[Argument] = (), *, durable: bool = False
    ) -> Any:
        tail = (len(keys), *keys, *arguments)
        try:
            return (await self.pipeline(keys[0], [("EVALSHA", script.sha, *tail)], durable=durable))[0]
        except exceptions.NoScriptError:
            return (await self.pipeline(keys[0], [("EVAL", script.source, *tail)], durable=durable))[0]

    async def pipeline(
        self, where: str | Server, commands: Sequence[Command], *, durable: bool = False, skip_damaged: bool = False
    ) -> list[Any]:
        """The raw replies to `commands`, from the server that holds the key `where`.

        With `durable`, the answer waits until enough replicas hold what the commands wrote. With `skip_damaged`, a key
        of the wrong type gives `None`.
        """
        if not self._is_located:
            await self.locate()
        attempt = 0
        while True:
            server = None
            try:
                server = self.topology.server_of(where) if isinstance(where, str) else where
                if durable and self.min_replicas:
                    replies = await self._replicate(server, commands)
                else:
                    replies = await self._pool(server).exchange(commands)
                break
            except exceptions.NoScriptError:
                raise
            except (OSError, exceptions.RedisError, Overloaded) as error:
                await self._recover(error, server, attempt)
                attempt += 1
        if WRONG_TYPE not in replies:
            return replies
        if skip_damaged:
            return [None if reply is WRONG_TYPE else reply for reply in replies]
        raise Failure(Code.DAMAGED, "A stored key has the wrong type. Restore it from a backup, or delete it.")

    async def locate(self) -> None:
        """Finds the servers unless that has been done. Those that can move unnoticed are looked for now and then."""
        if not self._is_located:
            if error := await self._look(time.monotonic()):
                raise self._failure(error) from error
        elif self.topology.moves and not self._locating.locked():
            await self._look(time.monotonic() - REFRESH_SECONDS)

    async def disconnect(self) -> None:
        while self._pools:
            await self._pools.popitem()[1].close()
        await self.topology.close()

    def _pool(self, server: Server) -> Pool:
        if server not in self._pools:
            self._pools[server] = Pool(partial(self.topology.connection_to, server), self._timeout)
        return self._pools[server]

    async def _replicate(self, server: Server, commands: Sequence[Command]) -> list[Any]:
        """Sends writes, and returns only if a failover cannot undo them.

        `WAIT` covers only what its own connection wrote, so it goes with the commands. It is not enough by itself. If
        one replica of two confirms, the other may be the one that Sentinel is promoting just now. The old primary and
        the replica that confirmed will then copy the new primary, and both will forget the write. So a write that
        every candidate for promotion has confirmed is safe as it is. Otherwise we ask the Sentinels again, after the
        write, and accept it only if its server is still the primary and no failover is under way. Any failover that
        starts later picks the replica with the most data, which has the write.
        """
        needed, candidates, changes = self.min_replicas, self.topology.candidates, self._changes
        waits: list[Command] = [("WAIT", needed, int(self._timeout * 500))]
        if candidates > needed:
            waits.append(("WAIT", candidates, LAGGARD_MS))
        replies = await self._pool(server).exchange([*commands, *waits])
        if self.topology.is_degraded:
            await self._look(time.monotonic() - DEGRADED_REFRESH_SECONDS)
        if replies[-1] < max(needed, candidates, self.topology.candidates) or self._changes != changes:
            await self._look(time.monotonic())
            if server not in self.topology.primaries():
                raise exceptions.ReadOnlyError("The primary has been replaced")
            if replies[-1] < needed:
                raise self._unconfirmed(
                    f"Fewer than {needed} Redis replicas confirmed the write (THOUGHTLINE_MIN_REPLICAS)."
                )
            if not self.topology.is_settled():
                raise self._unconfirmed("Redis is failing over.")
        return replies[: len(commands)]

    async def _recover(self, error: Exception, server: Server | None, attempt: int) -> None:
        """Returns if the commands are worth sending again."""
        pauses: Sequence[float] = ()
        if isinstance(error, _MOVING):
            pauses = _PAUSES_WHILE_MOVING
        elif isinstance(error, TimeoutError):
            # Time is up for this request. The next may find that another server has taken over.
            if self.topology.moves and not self._locating.locked():
                await self._look(time.monotonic() - REFRESH_SECONDS / 8)
        elif (isinstance(error, _AWAY) and not isinstance(error, exceptions.AuthenticationError)) or str(
            error
        ).startswith("UNBLOCKED"):
            pauses = _PAUSES
            if server:
                await self._pool(server).hang_up()
        if attempt >= len(pauses):
            raise self._failure(error) from error
        failed_at = time.monotonic()
        await asyncio.sleep(pauses[attempt])
        if isinstance(look_error := await self._look(failed_at), Failure | TimeoutError):
            raise self._failure(look_error) from look_error

    async def _look(self, since: float) -> Exception | None:
        """Looks for the servers, unless a look has begun `since`. If that fails, what was known before still counts."""
        async with self._locating:
            if self._looked_at < since:
                started = time.monotonic()
                try:
                    await self.topology.locate()
                except (OSError, exceptions.RedisError, Failure) as error:
                    self._look_error = error
                else:
                    self._look_error, self._is_located = None, True
                    for gone in self._pools.keys() - set(self.topology.primaries()):
                        self._changes += 1
                        await self._pools.pop(gone).close()
                self._looked_at = started
            return self._look_error

    def _failure(self, error: Exception) -> Failure:
        if isinstance(error, Failure):
            return Failure(error.code, error.message)  # A copy, since many requests may get the same one.
        if isinstance(error, Overloaded):
            return unavailable("This node has too many requests waiting for Redis.")
        if isinstance(error, exceptions.OutOfMemoryError):
            return Failure(Code.QUOTA_EXCEEDED, "Redis is full. Delete sessions, or raise its maxmemory.")
        if isinstance(error, exceptions.AuthenticationError):
            return misconfigured("Redis refused the login. Check THOUGHTLINE_REDIS_URL and THOUGHTLINE_REDIS_PASSWORD.")
        if isinstance(error, exceptions.NoPermissionError) or "ACL failure" in str(error):
            return misconfigured(f"The user in THOUGHTLINE_REDIS_URL lacks a right in Redis. Grant it `{ACL_RULE}`.")
        if isinstance(error, _MOVING):
            return unavailable("This tenant is moving to another Redis shard.")
        if isinstance(error, _AWAY):
            self._complain(f"Redis is away: {str(error) or 'no answer in time (THOUGHTLINE_REDIS_TIMEOUT)'}")
            return unavailable("Redis is away.")
        # Only the first word, since Redis may quote a command's arguments.
        reason = f"Redis refused a command ({str(error).partition(' ')[0]})."
        self._complain(reason)
        return unavailable(reason)

    def _unconfirmed(self, reason: str) -> Failure:
        self._complain(reason)
        return unavailable(reason)

    def _complain(self, text: str) -> None:
        """A fault strikes every request alike, so each is logged once a minute."""
        now = time.monotonic()
        self._complaints = {each: when for each, when in self._complaints.items() if when > now - 60}
        if text not in self._complaints:
            self._complaints[text] = now
            log.warning(text)


def unavailable(reason: str) -> Failure:
    return Failure(Code.UNAVAILABLE, f"{reason} Send the same request again shortly.", retry_after=1)
