"""Redis pub/sub, with one connection for each server however many channels are followed.

Pub/sub loses messages, so it is only a doorbell: a listener must be able to catch up from somewhere else.
"""

import asyncio
import contextlib
import time
from collections.abc import Callable

from redis import exceptions
from redis.asyncio.connection import AbstractConnection

from thoughtline.errors import Failure
from thoughtline.store.redis.client import RedisClient
from thoughtline.store.redis.url import Server

Listener = Callable[[bytes | None], None]
"""Gets each message, and `None` whenever its subscription has just begun, at first or after a break."""

CHECK_SECONDS = 1.0
SILENT_SECONDS = 5.0
"""A connection that answers no PING for so long is opened anew."""
REDIAL_SECONDS = 0.2


class PubSub:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis
        self._listeners: dict[str, Listener] = {}
        self._subscribers: dict[Server, _Subscriber] = {}
        self._changed = asyncio.Event()
        self._keeper: asyncio.Task[None] | None = None
        self._prefix = "S" if redis.topology.sharded else ""

    def subscribe(self, channel: str, listener: Listener) -> None:
        self._listeners[channel] = listener
        self._changed.set()
        self._keeper = self._keeper or asyncio.create_task(self._keep())

    def unsubscribe(self, channel: str) -> None:
        del self._listeners[channel]
        for subscriber in self._subscribers.values():
            subscriber.drop(channel)
        self._changed.set()

    async def publish(self, channel: str, message: bytes) -> int:
        """Publishes, and returns how many workers listen."""
        return int(await self._redis.call(f"{self._prefix}PUBLISH", channel, message))

    async def close(self) -> None:
        tasks = [subscriber.task for subscriber in self._subscribers.values()] + (
            [self._keeper] if self._keeper else []
        )
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _keep(self) -> None:
        """Gives each channel to the subscriber of the server that holds it now."""
        while True:
            await _woken(self._changed)
            topology = self._redis.topology
            wanted: dict[Server, set[str]] = {}
            with contextlib.suppress(Failure, exceptions.RedisError):
                await self._redis.locate()
                for channel in self._listeners:
                    wanted.setdefault(topology.server_of(channel), set()).add(channel)
                for server in self._subscribers.keys() - wanted.keys():
                    self._subscribers.pop(server).task.cancel()
                for server, channels in wanted.items():
                    if server not in self._subscribers:
                        self._subscribers[server] = _Subscriber(
                            topology.connection_to(server), self._listeners, self._prefix
                        )
                    self._subscribers[server].follow(channels)


class _Subscriber:
    """The subscriptions on one server. It keeps them up by itself, so a dead server delays no other."""

    def __init__(self, connection: AbstractConnection, listeners: dict[str, Listener], prefix: str) -> None:
        self._connection = connection
        self._listeners = listeners
        self._prefix = prefix
        self._wanted: set[str] = set()
        self._subscribed: set[str] = set()
        self._dropped: set[str] = set()
        self._changed = asyncio.Event()
        self._heard_at = 0.0
        self.task = asyncio.create_task(self._stay_connected())

    def follow(self, channels: set[str]) -> None:
        self._wanted = channels
        self._changed.set()

    def drop(self, channel: str) -> None:
        """If the channel is wanted again at once, its new listener still hears a subscription begin."""
        if channel in self._subscribed:
            self._dropped.add(channel)

    async def _stay_connected(self) -> None:
        while True:
            try:
                async with asyncio.timeout(SILENT_SECONDS):
                    await self._connection.connect()  # type: ignore[no-untyped-call]
                self._subscribed, self._heard_at = set(), time.monotonic()
                self._changed.set()
                async with asyncio.TaskGroup() as tasks:
                    tasks.create_task(self._read())
                    tasks.create_task(self._tune())
            except* (OSError, exceptions.RedisError):
                pass
            finally:
                await self._connection.disconnect(nowait=True)
            await asyncio.sleep(REDIAL_SECONDS)

    async def _tune(self) -> None:
        while True:
            await _woken(self._changed)
            silence = time.monotonic() - self._heard_at
            if silence > SILENT_SECONDS or not self._connection.is_connected:
                raise TimeoutError
            new = self._wanted - (self._subscribed - self._dropped)
            commands = [(f"{self._prefix}SUBSCRIBE", channel) for channel in new]
            commands += [(f"{self._prefix}UNSUBSCRIBE", channel) for channel in self._subscribed - self._wanted]
            if silence > CHECK_SECONDS:
                commands.append(("PING", "?"))
            self._subscribed, self._dropped = set(self._wanted), set()
            if commands:
                await self._connection.send_packed_command(self._connection.pack_commands(commands), check_health=False)

    async def _read(self) -> None:
        while True:
            reply = await self._connection.read_response()
            self._heard_at = time.monotonic()
            if not isinstance(reply, list):
                continue  # The answer to a PING while nothing is subscribed.
            kind, channel = reply[0], reply[1].decode()
            if kind.endswith(b"unsubscribe"):
                self._subscribed.discard(channel)  # A Cluster does this by itself when a slot moves.
            elif listener := self._listeners.get(channel):
                listener(reply[2] if kind.endswith(b"message") else None)


async def _woken(event: asyncio.Event) -> None:
    """Waits for `event`, or for the next check."""
    timer = asyncio.get_running_loop().call_later(CHECK_SECONDS, event.set)
    try:
        await event.wait()
    finally:
        timer.cancel()
    event.clear()
