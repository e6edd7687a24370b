"""Asks several servers the same, since any one Sentinel or Cluster node may be away or behind the times."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import Any

from redis import exceptions

from thoughtline.errors import Failure
from thoughtline.settings import misconfigured
from thoughtline.store.redis.connection import Command, Connection
from thoughtline.store.redis.url import Server

_TELLING = (Failure, exceptions.AuthenticationError, exceptions.NoPermissionError)


class Discovery:
    """A server that has once let the time run out is still asked, but is not waited for until it has answered again."""

    def __init__(self, connect: Callable[[Server], Awaitable[Connection]]) -> None:
        self._connect = connect
        self._connections: dict[Server, Connection] = {}
        self._asking: dict[Server, asyncio.Task[list[Any] | Exception]] = {}
        self._silent: set[Server] = set()

    async def poll(self, servers: list[Server], commands: list[Command]) -> dict[Server, list[Any]]:
        """The replies of those servers that answer. If none does, raises the most telling error."""
        prompt = [server for server in servers if server not in self._silent] or servers
        if unfinished := [self._asking[server] for server in prompt if server in self._asking]:
            await asyncio.wait(unfinished)  # Their answers would be from before this call.
        for server in servers:
            if server not in self._asking:
                self._asking[server] = asyncio.create_task(self._ask(server, commands))
        tasks = {server: self._asking[server] for server in prompt}
        await asyncio.wait(tasks.values())
        outcomes = {server: task.result() for server, task in tasks.items()}
        errors = [each for each in outcomes.values() if isinstance(each, Exception)]
        if len(errors) == len(outcomes):
            raise max(errors, key=lambda error: isinstance(error, _TELLING))
        return {server: each for server, each in outcomes.items() if not isinstance(each, Exception)}

    async def keep_only(self, servers: set[Server]) -> None:
        for server in {*self._asking, *self._connections} - servers:
            if task := self._asking.pop(server, None):
                task.cancel()
                await asyncio.wait([task])
            if connection := self._connections.pop(server, None):
                connection.close()
        self._silent &= servers

    async def _ask(self, server: Server, commands: list[Command]) -> list[Any] | Exception:
        try:
            outcome: list[Any] | Exception = await self._exchange(server, commands)
        except (OSError, exceptions.RedisError, Failure) as error:
            outcome = error
        finally:
            self._asking.pop(server, None)
        if isinstance(outcome, TimeoutError):
            self._silent.add(server)
        else:
            self._silent.discard(server)
        return outcome

    async def _exchange(self, server: Server, commands: list[Command]) -> list[Any]:
        if server in self._connections:
            # It may only have been idle too long.
            with contextlib.suppress(exceptions.ConnectionError, exceptions.ResponseError):
                return await self._connections[server].exchange(commands)
        self._connections[server] = await self._connect(server)
        return await self._connections[server].exchange(commands)


async def tried(connection: Connection, command: Command, complaint: str) -> Connection:
    """`connection`, once its server has shown by taking `command` that it is of the right kind."""
    try:
        await connection.exchange([command])
    except exceptions.NoPermissionError:
        raise
    except exceptions.ResponseError:
        raise misconfigured(f"THOUGHTLINE_REDIS_URL {complaint}") from None
    return connection
