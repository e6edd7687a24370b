"""One connection to a Redis server, driven by callbacks.

redis-py's connections await each reply through several coroutines and a timer, which costs more than the rest of a
thought. Here a whole batch is one write, hiredis parses the replies as they arrive, and one timer serves all batches.
"""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any, cast

import hiredis
from redis import exceptions
from redis.asyncio.connection import DefaultParser

from thoughtline.errors import Failure
from thoughtline.store.redis.url import RedisUrl, Server, describe

Argument = str | bytes | int | float
Command = tuple[Argument, ...]
Receiver = Callable[[list[Any] | Exception], None]
"""Gets replies, among which a refusal is an exception, or else the error that ended the connection."""

pack: Callable[[Any], bytes] = hiredis.pack_command


class Connection(asyncio.Protocol):
    """Connects and logs in when it is first used. Once it is closed, it stays so."""

    def __init__(self, url: RedisUrl, server: Server, timeout: float) -> None:
        self.is_closed = False
        self._url, self._server, self._timeout = url, server, timeout
        self._loop = asyncio.get_running_loop()
        self._parser = hiredis.Reader(exceptions.InvalidResponse, DefaultParser.parse_error)
        self._transport: asyncio.Transport | None = None
        self._dialling: asyncio.Task[None] | None = None
        self._logins = 0
        """How many replies to the login are still to come."""
        self._unsent: list[bytes] | None = []
        """What waits for the login, or `None` after it."""
        self._receiver: Receiver | None = None
        self._count = 0
        self._replies: list[Any] = []
        self._deadline = 0.0
        self._watchdog: asyncio.TimerHandle | None = None

    def send(self, packed: bytes, count: int, receiver: Receiver) -> None:
        """Writes commands. Until the next call, `receiver` gets the replies that arrive, `count` at a time."""
        self._count, self._receiver = count, receiver
        self._deadline = self._deadline or self._loop.time() + self._timeout
        if self._watchdog is None:
            self._watchdog = self._loop.call_at(self._deadline, self._watch)
        if self._unsent is None:
            self._write(packed)
        else:
            self._unsent.append(packed)
            self._dialling = self._dialling or self._loop.create_task(self._dial())

    async def exchange(self, commands: Sequence[Command]) -> list[Any]:
        """The replies to `commands`, for a caller that has the connection to itself. Any error closes it."""
        if self.is_closed:
            raise self._lost()
        answer: asyncio.Future[list[Any] | Exception] = self._loop.create_future()
        self.send(
            b"".join(map(pack, commands)), len(commands), lambda got: None if answer.done() else answer.set_result(got)
        )
        try:
            replies = await answer
            if isinstance(replies, Exception):
                raise replies
            if refusals := [reply for reply in replies if isinstance(reply, Exception)]:
                raise refusals[0]
        except BaseException:
            self.close()
            raise
        return replies

    def close(self, error: Exception | None = None) -> None:
        if self.is_closed:
            return
        self.is_closed = True
        for pending in (self._watchdog, self._dialling):
            if pending:
                pending.cancel()
        if self._transport:
            self._transport.abort()
        receiver, self._receiver = self._receiver, None
        if receiver:
            receiver(error or self._lost())

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self.close()

    def data_received(self, data: bytes) -> None:
        self._parser.feed(data)
        read = self._parser.gets
        try:
            while (reply := read()) is not False and self._receiver:
                if self._logins:
                    self._hear_login(reply)
                    continue
                self._replies.append(reply)
                if len(self._replies) == self._count:
                    replies, self._replies, self._deadline = self._replies, [], 0.0
                    self._receiver(replies)
        except exceptions.InvalidResponse as error:
            self.close(error)

    async def _dial(self) -> None:
        try:
            login = self._url.login()
            await self._url.dial(self._server, self)
        except Failure as failure:
            self.close(failure)
        except (OSError, ValueError) as error:
            self.close(exceptions.ConnectionError(f"Error connecting to {describe(self._server)}: {error}"))
        else:
            self._logins = len(login)
            if login:
                self._write(b"".join(map(pack, login)))
            else:
                self._send_unsent()

    def _hear_login(self, reply: object) -> None:
        """Commands wait for the login, since they would otherwise run as another user or in another database."""
        self._logins -= 1
        if isinstance(reply, Exception):
            self.close(reply)
        elif not self._logins:
            self._send_unsent()

    def _send_unsent(self) -> None:
        unsent, self._unsent = self._unsent or [], None
        self._write(b"".join(unsent))

    def _write(self, packed: bytes) -> None:
        # A transport that is closing reports that soon, through `connection_lost`.
        if self._transport and not self._transport.is_closing():
            self._transport.write(packed)

    def _watch(self) -> None:
        """The timer is left running when a reply comes, and is moved to the current deadline when it fires."""
        self._watchdog = None
        if self._deadline > self._loop.time() + 0.001:
            self._watchdog = self._loop.call_at(self._deadline, self._watch)
        elif self._deadline:
            self.close(TimeoutError())

    def _lost(self) -> Exception:
        return exceptions.ConnectionError(f"The connection to {describe(self._server)} was closed")
