"""The connections to one Redis server."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import hiredis
from redis import exceptions
from redis.asyncio.connection import AbstractConnection

Argument = str | bytes | int | float
Command = tuple[Argument, ...]

MAX_CONNECTIONS = 32
MAX_WAITING = 4096
WRONG_TYPE = object()
"""The reply about a key that holds another type than it should. It does not spoil the replies beside it."""

_pack: Callable[[Any], bytes] = hiredis.pack_command


class Overloaded(Exception):
    """Too many commands are waiting for a connection."""


class Pool:
    """Once its server has fallen silent, every command fails at once, until a probe gets through."""

    def __init__(self, connect: Callable[[], AbstractConnection], timeout: float) -> None:
        self._connect = connect
        self._timeout = timeout
        self._idle: list[AbstractConnection] = []
        self._room = asyncio.Semaphore(MAX_CONNECTIONS)
        self._under_way = 0
        self._answers = 0
        self._is_closed = False
        self._probe: asyncio.Task[None] | None = None

    async def exchange(self, commands: Sequence[Command]) -> list[Any]:
        if self._probe:
            raise TimeoutError
        if self._under_way >= MAX_CONNECTIONS + MAX_WAITING:
            raise Overloaded
        answers = self._answers
        self._under_way += 1
        try:
            async with asyncio.timeout(self._timeout), self._room:
                connection = self._idle.pop() if self._idle else self._connect()
                try:
                    replies = await exchange(connection, commands)
                finally:
                    self._idle.append(connection)  # Even a closed one, which keeps its TLS context.
                    if self._is_closed:
                        await self.hang_up()
        except TimeoutError:
            if self._answers == answers and not self._probe and not self._is_closed:
                self._probe = asyncio.create_task(self._await_answer())
            raise
        finally:
            self._under_way -= 1
        self._answers += 1
        return replies

    async def hang_up(self) -> None:
        """Closes the idle connections, which open again when they are next used."""
        for connection in list(self._idle):
            await connection.disconnect(nowait=True)

    async def close(self) -> None:
        self._is_closed = True
        if self._probe:
            self._probe.cancel()
            await asyncio.wait([self._probe])
        await self.hang_up()

    async def _await_answer(self) -> None:
        """Even a refused connection will do: all that matters is that commands no longer hang."""
        connection = self._connect()
        try:
            with contextlib.suppress(OSError, exceptions.RedisError):
                while True:
                    with contextlib.suppress(TimeoutError, exceptions.TimeoutError):
                        async with asyncio.timeout(self._timeout):
                            await exchange(connection, [("PING",)])
                        break
        finally:
            self._probe = None
            await connection.disconnect(nowait=True)


async def exchange(connection: AbstractConnection, commands: Sequence[Command]) -> list[Any]:
    """Sends `commands` together. Once all are answered, raises the first error, unless it is only a wrong type."""
    replies: list[Any] = []
    refusal = None
    try:
        await connection.send_packed_command(b"".join(map(_pack, commands)), check_health=False)
        for _ in commands:
            try:
                replies.append(await connection.read_response())
            except exceptions.ResponseError as error:
                if not str(error).startswith("WRONGTYPE"):
                    refusal = refusal or error
                replies.append(WRONG_TYPE)
    except BaseException:
        await connection.disconnect(nowait=True)  # It may still have replies to read.
        raise
    if refusal:
        raise refusal
    return replies
