"""Redis pub/sub, with one connection for each server however many channels are followed.

Pub/sub loses messages, so it is only a doorbell: a listener must be able to catch up from somewhere else. A channel
costs something only when it is followed, dropped or moved, and a quiet connection is pinged less and less often.
"""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable, Iterable
from typing import Any

from redis import exceptions

from thoughtline.store.redis.client import RedisClient
from thoughtline.store.redis.connection import Connection, pack
from thoughtline.store.redis.failures import warn
from thoughtline.store.redis.url import Server

Listener = Callable[[bytes | None], None]
"""Gets each message, and `None` whenever its subscription has just begun, at first or after a break."""

PING_SECONDS = 1.0, 30.0
"""A quiet connection is pinged after the first of these, and then half as often each time, up to the second."""
REDIAL_SECONDS = 0.2
LOOK_SECONDS = 60.0
"""How often a worker that only listens checks that its servers are still primaries. A replaced one answers pings."""

log = logging.getLogger(__name__)


class PubSub:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis
        self._listeners: dict[str, Listener] = {}
        self._subscribers: dict[Server, _Subscriber] = {}
        self._unplaced: set[str] = set()
        """The channels that have a listener and no subscriber."""
        self._broke_at: float | None = None
        self._placing: asyncio.Task[None] | None = None
        self._watching: asyncio.Task[None] | None = None
        self._prefix = "S" if redis.topology.sharded else ""
        redis.locator.listeners.append(self._follow_moves)

    def subscribe(self, channel: str, listener: Listener) -> None:
        self._listeners[channel] = listener
        self._place_soon([channel])
        if self._redis.topology.moves and not self._watching:
            self._watching = asyncio.create_task(self._watch_primaries())

    def unsubscribe(self, channel: str) -> None:
        del self._listeners[channel]
        self._unplaced.discard(channel)
        for server, subscriber in list(self._subscribers.items()):
            subscriber.drop(channel)
            if not subscriber.channels:
                self._subscribers.pop(server).close()

    async def publish(self, channel: str, message: bytes) -> int:
        """Publishes, and returns how many workers listen."""
        return int(await self._redis.call(f"{self._prefix}PUBLISH", channel, message))

    async def close(self) -> None:
        while self._subscribers:
            self._subscribers.popitem()[1].close()
        self._unplaced.clear()
        for task in filter(None, (self._placing, self._watching)):
            task.cancel()
            await asyncio.wait([task])

    async def _watch_primaries(self) -> None:
        while self._listeners:
            await asyncio.sleep(LOOK_SECONDS)
            await self._redis.locator.refresh(LOOK_SECONDS)
        self._watching = None

    def _place_soon(self, channels: Iterable[str]) -> None:
        self._unplaced.update(channels)
        if self._unplaced and not self._placing:
            self._placing = asyncio.create_task(self._place())

    async def _place(self) -> None:
        """Gives each channel without a subscriber to that of the server which holds it now."""
        locator = self._redis.locator
        try:
            while self._unplaced:
                broke_at, self._broke_at = self._broke_at, None
                if broke_at:
                    await asyncio.sleep(REDIAL_SECONDS)
                if broke_at or not locator.is_located:
                    await locator.look(broke_at or time.monotonic())
                for channel in list(self._unplaced) if locator.is_located else ():
                    with contextlib.suppress(exceptions.ConnectionError):  # No shard has its slot just now.
                        self._subscriber_of(self._redis.topology.server_of(channel)).follow(channel)
                        self._unplaced.remove(channel)
                if self._unplaced:
                    self._broke_at = time.monotonic()
        finally:
            self._placing = None

    def _subscriber_of(self, server: Server) -> "_Subscriber":
        subscriber = self._subscribers.get(server)
        if subscriber is None or subscriber.connection.is_closed:
            connection = self._redis.connect(server)
            subscriber = self._subscribers[server] = _Subscriber(connection, self._prefix, self._deliver, self._lose)
        return subscriber

    def _deliver(self, channel: str, message: bytes | None) -> None:
        if listener := self._listeners.get(channel):
            try:
                listener(message)
            except Exception:
                log.exception("A pub/sub listener failed")  # The other channels share its connection, and go on.

    def _lose(self, channels: set[str]) -> None:
        self._broke_at = time.monotonic()
        self._place_soon(channels)

    def _follow_moves(self) -> None:
        """Subscribing anew is rare and simple, and a listener catches up on what it missed."""
        while self._subscribers:
            subscriber = self._subscribers.popitem()[1]
            self._place_soon(subscriber.channels)
            subscriber.close()


class _Subscriber:
    """The subscriptions on one connection. It hands back, through `lose`, those that it can no longer keep."""

    def __init__(
        self,
        connection: Connection,
        prefix: str,
        deliver: Callable[[str, bytes | None], None],
        lose: Callable[[set[str]], None],
    ) -> None:
        self.connection = connection
        self.channels: set[str] = set()
        self._prefix, self._deliver, self._lose = prefix, deliver, lose
        self._leaving: dict[str, int] = {}
        """How many of our own UNSUBSCRIBEs of a channel are still to be answered."""
        self._quiet_seconds = PING_SECONDS[0]
        self._has_news = False
        self._timer = asyncio.get_running_loop().call_later(self._quiet_seconds, self._check)

    def follow(self, channel: str) -> None:
        self.channels.add(channel)
        self._send(f"{self._prefix}SUBSCRIBE", channel)

    def drop(self, channel: str) -> None:
        if channel in self.channels:
            self.channels.remove(channel)
            self._leaving[channel] = self._leaving.get(channel, 0) + 1
            self._send(f"{self._prefix}UNSUBSCRIBE", channel)

    def close(self) -> None:
        self.channels = set()
        self._timer.cancel()
        self.connection.close()

    def _send(self, *command: str) -> None:
        self.connection.send(pack(command), 1, self._hear)

    def _check(self) -> None:
        shortest, longest = PING_SECONDS
        if self._has_news:
            self._has_news, self._quiet_seconds = False, shortest
        else:
            self._send("PING", "?")  # If no answer comes in time, the connection closes itself.
            self._quiet_seconds = min(self._quiet_seconds * 2, longest)
        self._timer = asyncio.get_running_loop().call_later(self._quiet_seconds, self._check)

    def _hear(self, replies: list[Any] | Exception) -> None:
        reply = replies if isinstance(replies, Exception) else replies[0]
        if isinstance(reply, Exception):
            if channels := self.channels:
                warn(f"Live events are delayed, since Redis's pub/sub failed: {_cause(reply)}")
                self.close()
                self._lose(channels)
        elif isinstance(reply, list) and reply[0] != b"pong":
            kind, channel = reply[0], reply[1].decode()
            self._has_news = True
            if not kind.endswith(b"unsubscribe"):
                self._deliver(channel, reply[2] if kind.endswith(b"message") else None)
            elif (leaving := self._leaving.pop(channel, 0)) > 1:
                self._leaving[channel] = leaving - 1
            elif not leaving and channel in self.channels:  # A Cluster does this by itself when a slot moves.
                self.channels.remove(channel)
                self._lose({channel})


def _cause(error: Exception) -> str:
    """A refusal may name a channel, and so a tenant, which would make each one a new line in the log."""
    if isinstance(error, exceptions.NoPermissionError):
        return "the user may not subscribe. Run `thoughtline doctor`."
    if isinstance(error, exceptions.ResponseError):
        return f"it refused a subscription ({error.status_code})"
    return str(error) or "no answer in time"
