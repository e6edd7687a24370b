"""Tells a worker when an MCP connection has changed, so that neither its requests nor its streams have to poll.

Each tenant has a channel of its own, on the shard that holds its keys. So it depends on no other shard.
"""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial

from thoughtline.store.redis.pubsub import PubSub

MAX_LIVE = 32_768
MAX_CHANNELS = 8192
"""With this many channels, a new one replaces one that has no listener."""


class _Channel:
    __slots__ = ("listeners", "live")

    def __init__(self) -> None:
        self.live: set[str] = set()
        self.listeners: dict[str, set[Callable[[], None]]] = {}


class Announcements:
    def __init__(self, pubsub: PubSub) -> None:
        self.live: dict[str, _Channel] = {}
        """A cache of the connections that Redis last showed as open. An announcement about one removes it."""
        self._pubsub = pubsub
        self._channels: dict[str, _Channel] = {}

    @contextlib.contextmanager
    def hearing(self, name: str, id: str, listener: Callable[[], None]) -> Iterator[None]:
        """Calls `listener` whenever the channel `name` may have had news of a connection."""
        listeners = (self._channels.get(name) or self._subscribe(name)).listeners
        listeners.setdefault(id, set()).add(listener)
        try:
            yield
        finally:
            listeners[id].remove(listener)
            if not listeners[id]:
                del listeners[id]

    def note_live(self, name: str, id: str) -> None:
        """Call this only within `hearing`, so that no announcement can be missed."""
        if len(self.live) >= MAX_LIVE:
            self.forget(next(iter(self.live)))
        self.live[id] = channel = self._channels[name]
        channel.live.add(id)

    def forget(self, id: str) -> None:
        if channel := self.live.pop(id, None):
            channel.live.remove(id)

    def _subscribe(self, name: str) -> _Channel:
        if len(self._channels) >= MAX_CHANNELS:
            unheard = next((name for name, channel in self._channels.items() if not channel.listeners), None)
            if unheard:
                self._pubsub.unsubscribe(unheard)
                self._hear(self._channels.pop(unheard), None)
        self._channels[name] = channel = _Channel()
        self._pubsub.subscribe(name, partial(self._hear, channel))
        return channel

    def _hear(self, channel: _Channel, message: bytes | None) -> None:
        """`None` means that messages may have been missed."""
        for id in [*channel.live, *channel.listeners] if message is None else [message.decode()]:
            self.forget(id)
            for listener in channel.listeners.get(id, ()):
                listener()
