"""Server-sent events: frames, the answer that streams them, and the list of a worker's open streams."""

import asyncio
import random
from collections import Counter
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from starlette.types import Send

from thoughtline.access.gate import Gate
from thoughtline.errors import Code, Failure
from thoughtline.http import reply
from thoughtline.http.reply import Headers, Reply, encode
from thoughtline.http.request import Request
from thoughtline.monitoring.tally import tally
from thoughtline.store.feed.fanout import Delivery

HEADERS: Headers = (
    (b"content-type", b"text/event-stream"),
    (b"cache-control", b"no-cache, no-transform"),
    (b"x-accel-buffering", b"no"),
)
STALLED_CHECKS = 15
"""A reader that takes nothing for so many of the worker's checks is cut off. It can resume by id."""

_OTHER_BREAKS = [(chr(code).encode(), b"\\u%04x" % code) for code in (0x85, 0x2028, 0x2029)]


def frame(data: object, id: object) -> bytes:
    return b"id: %b\ndata: %b\n\n" % (str(id).encode(), one_line(encode(data)))


def one_line(json: bytes) -> bytes:
    """JSON escapes the line breaks of SSE, but not three more at which some clients split, as httpx does."""
    if not json.isascii():
        for raw, escaped in _OTHER_BREAKS:
            json = json.replace(raw, escaped)
    return json


def heartbeat(id: object = None) -> bytes:
    """A comment. With an id, it also moves the place that `EventSource` resumes from."""
    return b": keep-alive\n\n" if id is None else b": keep-alive\nid: %b\n\n" % str(id).encode()


def retry(seconds: float = 1) -> bytes:
    """With jitter, so that the subscribers of a node do not all come back at once."""
    return b"retry: %d\n\n" % (seconds * 1000 + random.randrange(-500, 500))


def shortcut(request: Request, render: Callable[[Delivery], bytes]) -> Callable[[Delivery], bool] | None:
    """Writes a delivery straight to the socket, where the server allows that. Waking a task costs as much again."""
    direct = request.direct
    if direct is None or request.scope["http_version"] != "1.1":
        return None
    return lambda delivery: direct.write_chunk(delivery.rendered(render))


def refusal(request: Request, failure: Failure) -> Reply:
    """`EventSource` gives up for good on any status but 200, so a fault that will pass gets 200 and a time to retry."""
    is_event_source = b"text/event-stream" in request.headers.get(b"accept", b"")
    if failure.code is Code.UNAVAILABLE or (failure.retry_after and is_event_source):
        return Reply(b": %b\n%b" % (failure.message.encode(), retry(failure.retry_after or 1)), headers=HEADERS)
    return reply.refusal(failure)


class EventStream(Reply):
    """Sends `frames` until they end, the client goes, its credential ends or the worker stops."""

    __slots__ = ("_frames", "_pump", "identity", "stalled")

    def __init__(self, request: Request, frames: AsyncGenerator[bytes, None]) -> None:
        request.worker.streams.check_room(request)
        super().__init__(headers=HEADERS)
        self.identity = request.identity
        self.stalled: int | None = None
        """For how many checks the current write has been waiting."""
        self._frames = frames

    async def deliver(self, request: Request, send: Send) -> None:
        self._pump = asyncio.create_task(self._send_all(request, send))
        gone = asyncio.create_task(request.disconnection())
        gone.add_done_callback(self.end)
        request.worker.streams.add(self)
        try:
            await self._pump
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
        finally:
            request.worker.streams.remove(self)
            gone.cancel()

    def end(self, _: object = None) -> None:
        self._pump.cancel()

    async def _send_all(self, request: Request, send: Send) -> None:
        start = {"type": "http.response.start", "status": 200, "headers": [*self.headers, *request.reply_headers]}
        started, last = False, b""
        try:
            async with aclosing(self._frames) as frames:
                async for chunk in frames:
                    if not started:
                        # Only now, so that a client that has its headers is sure to be subscribed.
                        await send(start)
                        started = True
                    self.stalled = 0
                    await send({"type": "http.response.body", "body": chunk, "more_body": True})
                    self.stalled = None
        except Failure as failure:
            last = b": %b\n%b" % (failure.message.encode(), retry(failure.retry_after or 5))
        except asyncio.CancelledError:
            if self.stalled is not None:
                return  # Nothing more can be written. The server closes an unfinished answer.
            last = retry()
        if not started:
            await send(start)
        await send({"type": "http.response.body", "body": last})


class Streams:
    def __init__(self) -> None:
        self.is_draining = False
        self._open: set[EventStream] = set()
        self._by_tenant: Counter[str] = Counter()

    def of_tenant(self, tenant: str) -> int:
        return self._by_tenant[tenant]

    def check_room(self, request: Request) -> None:
        if self.is_draining:
            raise Failure(Code.UNAVAILABLE, "This node is stopping. Connect again.", retry_after=1)
        limit = request.identity.limits.tenant_streams
        if self._by_tenant[request.identity.tenant] >= limit:
            message = f"A tenant may have {limit} streams open on a node (THOUGHTLINE_TENANT_STREAMS). Close some."
            raise Failure(Code.RATE_LIMITED, message, retry_after=5)

    def add(self, stream: EventStream) -> None:
        self._open.add(stream)
        tally.open_streams += 1
        self._by_tenant[stream.identity.tenant] += 1

    def remove(self, stream: EventStream) -> None:
        self._open.remove(stream)
        tally.open_streams -= 1
        self._by_tenant[tenant := stream.identity.tenant] -= 1
        if not self._by_tenant[tenant]:
            del self._by_tenant[tenant]

    def drain(self) -> None:
        """Open streams would keep a server from ever stopping."""
        self.is_draining = True
        for stream in self._open:
            stream.end()

    async def check(self, gate: Gate) -> None:
        """Ends the streams whose reader has stalled, or whose credential has been revoked or has expired."""
        streams = list(self._open)
        identities = {id(stream.identity): stream.identity for stream in streams}
        ended = {key for key, identity in identities.items() if not await gate.is_still_valid(identity)}
        for stream in streams:
            if stream.stalled is not None:
                stream.stalled += 1
            if id(stream.identity) in ended or (stream.stalled or 0) > STALLED_CHECKS:
                stream.end()
