"""The event streams by which the HTTP transports reach a client."""

import contextlib
import os
import random
import time
from collections.abc import AsyncGenerator

from thoughtline.errors import Failure
from thoughtline.http import sse
from thoughtline.http.request import Request
from thoughtline.mcp.jsonrpc import Id
from thoughtline.mcp.watch import Watch, listening
from thoughtline.store.feed.events import START, EventId
from thoughtline.store.feed.fanout import HEARTBEAT_SECONDS


async def of_listen(request: Request, id: Id, watched: dict[str, EventId]) -> AsyncGenerator[bytes, None]:
    async with contextlib.aclosing(listening(request.service, request.identity.tenant, id, watched)) as sent:
        async for messages in sent:
            yield b"".join([_fields(message) + b"\n" for message in messages]) or sse.heartbeat()


class ConnectionStream:
    """A connection's messages, until it ends. An event's id is a cursor in the feed, so it resumes on any node.

    A stream with a `token` is that of HTTP+SSE: it also relays answers, and its ids start with the token.
    """

    def __init__(self, request: Request, id: str, last: bytes, token: bytes = b"") -> None:
        self._connections = request.service.connections
        self._tenant = request.identity.tenant
        self._id = id
        self._prefix = token and token + b"/"
        self._name = os.urandom(8).hex()
        self._watch = Watch(request.service, self._tenant, EventId.parse(last.decode("latin-1")) or START)
        self._has_state = False
        self._has_news = True

    async def frames(self, opening: bytes) -> AsyncGenerator[bytes, None]:
        """`opening` is the fields of the first event."""
        try:
            with self._watch as watch, self._connections.hearing(self._id, self._hear):
                first = self._events(opening + sse.retry()[:-1])
                answers = await self._collect()
                yield first
                beat_at = time.monotonic() + HEARTBEAT_SECONDS
                while answers is not None:
                    if messages := answers + watch.take():
                        yield self._events(*map(_fields, messages))
                    await watch.wait(0.5 + random.random() if self._has_news else beat_at - time.monotonic())
                    if (now := time.monotonic()) >= beat_at:
                        beat_at = now + HEARTBEAT_SECONDS
                        # Looking again keeps the state from expiring, and makes up for a ring that was lost.
                        self._has_news |= self._has_state
                        yield sse.heartbeat()
                    answers = await self._collect() if self._has_news else []
        finally:
            if self._has_state:
                with contextlib.suppress(Failure):
                    await self._connections.release(self._tenant, self._id, self._name)

    def _hear(self) -> None:
        self._has_news = True
        self._watch.stirred.set()

    async def _collect(self) -> list[bytes] | None:
        """Follows what the connection now watches, and gives its waiting answers, or `None` if it has ended."""
        self._has_news = False
        try:
            found = await self._connections.collect(
                self._tenant, self._id, self._name, claim=not self._has_state, relays=bool(self._prefix)
            )
        except Failure:
            self._has_news = True  # The stream outlasts a Redis that is away.
            return []
        if found is None:
            return None
        self._has_state = found.has_state
        self._watch.follow(found.watched)
        return found.mail

    def _events(self, *events: bytes) -> bytes:
        # Only the last has an id, so that a stream that breaks halfway gets all of these notifications again.
        return b"%bid: %b%b\n\n" % (b"\n".join(events), self._prefix, str(self._watch.cursor).encode())


def _fields(message: bytes) -> bytes:
    return b"event: message\ndata: %b\n" % sse.one_line(message)
