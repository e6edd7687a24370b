"""The event streams by which the HTTP transports reach a client."""

import contextlib
import os
import random
import re
import time
from collections.abc import AsyncGenerator

from thoughtline.errors import Failure
from thoughtline.http import sse
from thoughtline.http.request import Request
from thoughtline.http.sse import EventStream
from thoughtline.mcp.jsonrpc import Id
from thoughtline.mcp.watch import Watch, end_of_listening, listening
from thoughtline.store.feed.events import START, EventId
from thoughtline.store.mcp.connections import NO_ANSWER, RENEW_SECONDS, Collected

_ANSWER_ID = re.compile(r"[0-9]{1,15}-[0-9]{1,9}")


def of_listen(request: Request, id: Id, watched: dict[str, EventId]) -> EventStream:
    async def frames() -> AsyncGenerator[bytes, None]:
        async with contextlib.aclosing(listening(request.service, request.identity, id, watched)) as sent:
            async for messages in sent:
                yield b"".join([_fields(message) + b"\n" for message in messages])

    return EventStream(request, frames(), beats=True, farewell=_fields(end_of_listening(id)) + b"\n")


def of_connection(request: Request, id: str, last: bytes, token: bytes = b"", opening: bytes = b"") -> EventStream:
    """`last` is the id to resume from, and `opening` the fields of the first event."""
    return EventStream(request, _ConnectionStream(request, id, last, token).frames(opening), beats=True)


class _ConnectionStream:
    """A connection's messages, until it ends. An event's id is a cursor in the feed, so it resumes on any node.

    A stream with a `token` is that of HTTP+SSE. It also relays answers, so its ids are the token, the cursor and the
    last answer.
    """

    def __init__(self, request: Request, id: str, last: bytes, token: bytes) -> None:
        cursor, _, answer = last.decode("latin-1").partition("/")
        self._connections = request.service.connections
        self._identity = request.identity
        self._id = id
        self._token = token.decode()
        self._name = os.urandom(8).hex()
        self._cursor = EventId.parse(cursor) or START
        self._answer = answer if _ANSWER_ID.fullmatch(answer) else NO_ANSWER
        self._watch = Watch(request.service, request.identity, self._cursor)
        self._has_state = self._has_held = False
        self._has_news = True
        self._renew_at = 0.0

    async def frames(self, opening: bytes) -> AsyncGenerator[bytes, None]:
        try:
            with self._watch as watch, self._connections.hearing(self._identity, self._id, self._hear):
                found = await self._collect()
                yield self._event(opening + sse.retry()[:-1])
                while found:
                    if events := self._events(found, watch.take()):
                        yield events
                    if not found.answers:
                        await watch.wait(self._wait_seconds())
                    found = await self._collect()
        finally:
            if self._has_held:
                with contextlib.suppress(Failure):
                    await self._connections.release(self._identity, self._id, self._name)

    def _hear(self) -> None:
        self._has_news = True
        self._watch.wakeup.set()

    def _wait_seconds(self) -> float | None:
        """How long to wait for an announcement before asking Redis anyway; `None` for no limit."""
        if self._has_news:
            return 0.5 + random.random()
        return self._renew_at - time.monotonic() if self._has_state else None

    async def _collect(self) -> Collected | None:
        """Follows what the connection now watches, and gives its waiting answers, or `None` if it has ended."""
        renews = self._has_state and time.monotonic() >= self._renew_at
        if not (self._has_news or renews):
            return Collected(self._has_state, {}, [])
        self._has_news = False
        try:
            found = await self._connections.collect(
                self._identity,
                self._id,
                self._name,
                claim=not self._has_state,
                renews=renews,
                after=self._answer if self._token else None,
            )
        except Failure:
            self._has_news = True  # The stream outlasts a Redis that is away.
            return Collected(self._has_state, {}, [])
        if found:
            if renews or not self._has_state:
                self._renew_at = time.monotonic() + RENEW_SECONDS * random.uniform(0.5, 1)
            self._has_state = found.has_state
            self._has_held |= found.has_state
            self._has_news |= bool(found.answers)  # The next look deletes them, and finds any that did not fit.
            self._watch.follow(found.watched)
        return found

    def _events(self, found: Collected, notifications: list[bytes]) -> bytes:
        events = []
        for answer in found.answers:
            self._answer = answer.id
            events.append(self._event(_fields(answer.message)))
        if notifications:
            # Only the last has an id, so that a stream that breaks halfway gets all of them again.
            self._cursor = self._watch.cursor
            events.append(self._event(b"\n".join(map(_fields, notifications))))
        return b"".join(events)

    def _event(self, fields: bytes) -> bytes:
        id = f"{self._token}/{self._cursor}/{self._answer}" if self._token else str(self._cursor)
        return b"%bid: %b\n\n" % (fields, id.encode())


def _fields(message: bytes) -> bytes:
    return b"event: message\ndata: %b\n" % sse.one_line(message)
