"""The two event streams: a tenant's feed, and one session's thoughts."""

from collections.abc import AsyncGenerator
from datetime import UTC, datetime, timedelta
from typing import Literal

import msgspec

from thoughtline.caller import Identity
from thoughtline.http import sse
from thoughtline.http.reply import Reply
from thoughtline.http.request import Request
from thoughtline.http.route import Access, Route
from thoughtline.http.sse import EventStream
from thoughtline.rest.sessions import path_address
from thoughtline.service import Service
from thoughtline.store.feed import events
from thoughtline.store.feed.delivery import Delivery
from thoughtline.store.feed.events import START, EventId
from thoughtline.store.sessions.session import Session
from thoughtline.thinking import address as addresses
from thoughtline.thinking.address import Address, SessionName
from thoughtline.thinking.thought import Entry
from thoughtline.tools import reading

RESET = events.Reset()
NOWHERE = EventId(0, "unknown")
_MAY_END_ACCESS = ("sessionDeleted", "sessionExpired", "sessionUpdated")
_EPOCH = datetime.fromtimestamp(0, UTC)


class FeedQuery(msgspec.Struct, rename="camel"):
    session_id: SessionName | None = None
    include: Literal["thought"] | None = None
    last_event_id: str | None = None


class ThoughtStreamQuery(msgspec.Struct, rename="camel"):
    follow: bool = False
    last_event_id: str | None = None


async def feed(request: Request) -> Reply:
    """The tenant's events from now on, or one session's, as server-sent events."""
    query, service, identity = request.decode_query(FeedQuery), request.service, request.identity
    last = request.header(b"last-event-id") or query.last_event_id
    after = (EventId.parse(last) or NOWHERE) if last else None
    topic = service.sessions.topic(identity, addresses.of(request.caller()))

    async def frames() -> AsyncGenerator[bytes, None]:
        async with service.feed.subscribe(identity, after, topic=topic, with_text=bool(query.include)) as subscription:
            # With an id from the start, even a client that has seen no event resumes without a gap.
            yield sse.retry() + sse.heartbeat(subscription.cursor)
            if not query.include:
                subscription.shortcut = sse.shortcut(request, _feed_frames)
            async for delivery in subscription:
                await reading.record_reads(service, identity, delivery)
                yield delivery.rendered(_feed_frames)

    return EventStream(request, frames())


def _feed_frames(delivery: Delivery) -> bytes:
    if delivery.reset:
        return sse.frame(RESET, delivery.cursor)
    if not delivery.events:
        return sse.heartbeat(delivery.cursor)
    entries = delivery.entries or [None] * len(delivery.events)
    pairs = zip(delivery.events, entries, strict=True)
    return b"".join([sse.frame(events.describe(event, entry), event.id) for event, entry in pairs])


async def thoughts(request: Request) -> Reply:
    """A session's thoughts from the first, then live, as server-sent events. It ends when the session is completed."""
    query = request.decode_query(ThoughtStreamQuery)
    session = await reading.find(request.service, request.caller(), path_address(request).text)
    last = request.header(b"last-event-id") or query.last_event_id
    reader = _Reader(request.service, request.identity, session.head.id, last, query.follow)
    if reader.is_finished and session.head.completed and await reader.is_at_end(session):
        return Reply(status=204, headers=())
    return EventStream(request, reader.frames())


class _Reader:
    """Streams one session to one subscriber. An event's id is its step and that step's time, or ends in `-done`."""

    def __init__(self, service: Service, identity: Identity, session_id: str, last: str | None, follow: bool) -> None:
        self._service = service
        self._identity = identity
        self._id = session_id
        self._follow = follow
        self._done = bool(last and last.endswith("-done"))
        self._cursor = (EventId.parse(last.removesuffix("-done")) or NOWHERE) if last else START

    @property
    def is_finished(self) -> bool:
        return self._done and not self._follow

    async def is_at_end(self, session: Session) -> bool:
        return self._cursor.position == session.head.steps and await self._is_in(session)

    async def frames(self) -> AsyncGenerator[bytes, None]:
        async with self._service.feed.subscribe(self._identity, topic=self._id, with_text=True) as subscription:
            yield sse.retry()
            while session := await self._service.sessions.load(self._identity, Address("id", self._id)):
                if not await self._is_in(session):
                    self._cursor, self._done = START, False
                    yield sse.frame(RESET, START)
                async for entries in self._service.history.entries(session, skip=self._cursor.position):
                    yield b"".join([self._advance(*_thought_frame(entry)) for entry in entries])
                if session.head.completed:
                    yield self._finish()
                elif not self._follow:
                    self._done = False
                while not self.is_finished:
                    if (chunk := self._live(await anext(subscription))) is None:
                        break
                    yield chunk
                else:
                    return
            yield sse.frame(events.SessionDeleted(self._id), self._cursor)

    def _live(self, delivery: Delivery) -> bytes | None:
        """The frames for a delivery, or `None` if the session must be read again."""
        if delivery.reset or any(event.kind in _MAY_END_ACCESS for event in delivery.events):
            return None
        rendered = delivery.rendered(_thought_frames)
        if any(
            event.kind == "thoughtProcessed" and not each for event, each in zip(delivery.events, rendered, strict=True)
        ):
            return None
        chunks = []
        for event, each in zip(delivery.events, rendered, strict=True):
            if each and event.step > self._cursor.position:
                chunks.append(self._advance(*each))
            elif each and event.step == self._cursor.position and each[0] != self._cursor:
                return None  # What was read ahead of the feed has been rewritten by a failover.
            elif event.kind == "sessionCompleted" and event.step == self._cursor.position:
                chunks.append(self._finish())
                if self.is_finished:
                    break
        return b"".join(chunks) or sse.heartbeat()

    def _advance(self, cursor: EventId, frame: bytes) -> bytes:
        self._cursor, self._done = cursor, False
        return frame

    def _finish(self) -> bytes:
        was_done, self._done = self._done, True
        return b"" if was_done else sse.frame({"done": True}, f"{self._cursor}-done")

    async def _is_in(self, session: Session) -> bool:
        """Whether the subscriber's last thought is still in the session's history, which a failover can rewrite."""
        step = self._cursor.position
        if not 1 <= step <= session.head.steps:
            return self._cursor == START
        (entry,) = await self._service.history.at(session, [step])
        return _cursor_of(entry) == self._cursor


def _cursor_of(entry: Entry) -> EventId:
    return EventId(entry.step, f"{(entry.created_at - _EPOCH) // timedelta(microseconds=1):x}")


def _thought_frame(entry: Entry) -> tuple[EventId, bytes]:
    data = msgspec.to_builtins(entry)
    cursor = _cursor_of(entry)
    return cursor, sse.frame({"step": entry.step, "content": data.pop("thought"), **data}, cursor)


def _thought_frames(delivery: Delivery) -> list[tuple[EventId, bytes] | None]:
    pairs = zip(delivery.events, delivery.entries, strict=True)
    return [_thought_frame(entry) if entry and event.kind == "thoughtProcessed" else None for event, entry in pairs]


ROUTES = (
    Route("GET", "/api/mcp/sse", feed, Access.STREAM, query=FeedQuery),
    Route("GET", "/api/sessions/{id}/thoughts/stream", thoughts, Access.STREAM, query=ThoughtStreamQuery),
)
