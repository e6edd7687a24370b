"""Server-sent events: their frames, and the answer that streams them."""

import asyncio
import random
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress

from starlette.types import Send

from thoughtline.errors import Code, Failure
from thoughtline.http import reply
from thoughtline.http.open_streams import OpenStream
from thoughtline.http.reply import Headers, Reply, encode
from thoughtline.http.request import Request
from thoughtline.http.stalls import PIECE_BYTES
from thoughtline.store.feed.delivery import Delivery

HEADERS: Headers = (
    (b"content-type", b"text/event-stream"),
    (b"cache-control", b"no-cache, no-transform"),
    (b"x-accel-buffering", b"no"),
)

_HEARTBEAT = b": keep-alive\n\n"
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
    return _HEARTBEAT if id is None else b": keep-alive\nid: %b\n\n" % str(id).encode()


def retry(seconds: float = 1) -> bytes:
    """With jitter, so that the subscribers of a node do not all come back at once."""
    return b"retry: %d\n\n" % (seconds * 1000 + random.randrange(-500, 500))


def shortcut(request: Request, render: Callable[[Delivery], bytes]) -> Callable[[Delivery], bool] | None:
    """Writes a delivery straight to the socket, where the server allows that. Waking a task costs as much again."""
    direct = request.direct
    return (lambda delivery: direct.write_chunk(delivery.rendered(render))) if direct else None


def refusal(request: Request, failure: Failure) -> Reply:
    """`EventSource` gives up for good on any status but 200, so a fault that will pass gets 200 and a time to retry."""
    is_event_source = b"text/event-stream" in request.headers.get(b"accept", b"")
    if failure.code is Code.UNAVAILABLE or (failure.retry_after and is_event_source):
        return Reply(b": %b\n%b" % (failure.message.encode(), retry(failure.retry_after or 1)), headers=HEADERS)
    return reply.refusal(failure)


class EventStream(Reply):
    """Sends `frames` until they end, the client goes or stalls, its credential ends or the worker stops.

    With `beats`, it adds heartbeats. `farewell` is the last event of a stream that the server ends.
    """

    __slots__ = ("_beating", "_farewell", "_frames", "_is_writing", "_open", "_pump", "_request", "_send")

    def __init__(
        self, request: Request, frames: AsyncGenerator[bytes, None], *, beats: bool = False, farewell: bytes = b""
    ) -> None:
        request.worker.streams.check_room(request.identity)
        super().__init__(headers=HEADERS)
        self._request = request
        self._open = OpenStream(request.identity, self.end, self._beat if beats else None)
        self._frames = frames
        self._farewell = farewell
        self._send: Send | None = None
        """Set once the headers are out."""
        self._is_writing = False
        self._beating: asyncio.Task[None] | None = None

    async def deliver(self, request: Request, send: Send) -> None:
        self._pump = asyncio.create_task(self._send_all(send))
        gone = asyncio.create_task(request.disconnection())
        gone.add_done_callback(self.end)
        request.worker.streams.add(self._open)
        try:
            await self._pump
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
        finally:
            request.worker.streams.remove(self._open)
            gone.cancel()
            if self._beating:
                self._beating.cancel()
            del self._open  # It refers back to this.

    def end(self, _: object = None) -> None:
        self._pump.cancel()

    async def _send_all(self, send: Send) -> None:
        last = b""
        try:
            async with aclosing(self._frames) as frames:
                async for chunk in frames:
                    # The headers go only now, so that a client that has them is sure to be subscribed.
                    if not (self._send and self._write_at_once(chunk)):
                        await self._write(send, chunk)
                    del chunk  # An idle stream must not hold its last events.
        except Failure as failure:
            last = b": %b\n%b" % (failure.message.encode(), retry(failure.retry_after or 5))
        except asyncio.CancelledError:
            if self._is_writing:
                return  # Nothing more can be written. The server closes an unfinished answer.
            last = self._farewell + retry()
        await self._write(send, last)
        self._send = None
        await send({"type": "http.response.body", "body": b""})

    async def _write(self, send: Send, chunk: bytes) -> None:
        self._is_writing = True
        if self._send is None:
            headers = [*self.headers, *self._request.reply_headers]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            self._send = send
        await self._request.write(send, chunk)
        self._is_writing = False

    def _write_at_once(self, chunk: bytes) -> bool:
        direct = self._request.direct
        return direct is not None and len(chunk) <= PIECE_BYTES and direct.write_chunk(chunk)

    def _beat(self) -> None:
        is_idle = self._send and not self._is_writing and (self._beating is None or self._beating.done())
        if is_idle and not self._write_at_once(_HEARTBEAT):
            self._beating = asyncio.create_task(self._send_beat())

    async def _send_beat(self) -> None:
        # An event may have begun to go out since, and a heartbeat must not come between its pieces.
        if self._send and not self._is_writing:
            with suppress(OSError):
                await self._send({"type": "http.response.body", "body": _HEARTBEAT, "more_body": True})
