"""Server-sent events: their frames, and the answer that streams them."""

import asyncio
import random
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from starlette.types import Send

from thoughtline.errors import Code, Failure
from thoughtline.http import reply
from thoughtline.http.open_streams import OpenStream
from thoughtline.http.reply import Headers, Reply, encode
from thoughtline.http.request import Request
from thoughtline.store.feed.fanout import Delivery

HEADERS: Headers = (
    (b"content-type", b"text/event-stream"),
    (b"cache-control", b"no-cache, no-transform"),
    (b"x-accel-buffering", b"no"),
)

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

    __slots__ = ("_frames", "_open", "_pump")

    def __init__(self, request: Request, frames: AsyncGenerator[bytes, None]) -> None:
        request.worker.streams.check_room(request.identity)
        super().__init__(headers=HEADERS)
        self._open = OpenStream(request.identity, self.end)
        self._frames = frames

    async def deliver(self, request: Request, send: Send) -> None:
        self._pump = asyncio.create_task(self._send_all(request, send))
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
                    self._open.stalled = 0
                    await send({"type": "http.response.body", "body": chunk, "more_body": True})
                    self._open.stalled = None
        except Failure as failure:
            last = b": %b\n%b" % (failure.message.encode(), retry(failure.retry_after or 5))
        except asyncio.CancelledError:
            if self._open.stalled is not None:
                return  # Nothing more can be written. The server closes an unfinished answer.
            last = retry()
        if not started:
            await send(start)
        await send({"type": "http.response.body", "body": last})
