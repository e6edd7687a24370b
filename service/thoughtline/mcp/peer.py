"""The client of one request, as the methods see it on any transport."""

from collections.abc import Awaitable
from typing import Any

import msgspec

from thoughtline.caller import Caller
from thoughtline.mcp.jsonrpc import Id
from thoughtline.service import Service
from thoughtline.store.feed.events import EventId
from thoughtline.tools.tool import Tool

Tools = dict[str, Tool[Any, Any]]


class Peer(msgspec.Struct):
    """Each transport says here how it keeps a connection's state, and how it reaches its client."""

    service: Service
    caller: Caller
    revision: str

    def tools(self) -> Tools:
        """The tools to list."""
        raise NotImplementedError

    def admit(self, needs_store: bool) -> Awaitable[None]:
        """Lets one request in, or fails."""
        return self.service.gate.count(self.caller.identity)

    async def greet(self) -> None:
        """Keeps what `initialize` has just set: the revision, and the caller's client."""
        raise NotImplementedError

    async def watch(self, uri: str, since: EventId | None) -> None:
        """Subscribes the connection to a resource's changes after `since`. With `None`, unsubscribes it."""
        raise NotImplementedError

    async def listen(self, id: Id, watched: dict[str, EventId]) -> None:
        """Answers `subscriptions/listen` with a stream."""
        raise NotImplementedError
