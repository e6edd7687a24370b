"""HTTP/1.1 for `thoughtline serve`: uvicorn's hook for a protocol class, on the same parser as uvicorn's own.

We keep our own because uvicorn's class is a large part of the cost of a thought: it makes a task, an event and a timer
for each request, and sends the head and the body of an answer in two system calls. This one has a task and a timer for
each connection, and sends a whole answer at once. It also bounds what a half-sent request can hold, and reads the body
of a request that offers an upgrade, as Java's client does by default.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from http import HTTPStatus
from typing import Any, cast
from urllib.parse import unquote

import httptools
from starlette.types import Message, Scope
from uvicorn import Config
from uvicorn.server import ServerState

from thoughtline.http import heads
from thoughtline.http.heads import MAX_HEAD_BYTES, Malformed
from thoughtline.http.reply import JSON, Headers
from thoughtline.http.request import PERCENT

BUFFER_BYTES = 64 * 2**10
TICK_SECONDS = 5
REQUEST_SECONDS = 30
"""A request must have arrived, whole, within this time."""
KEEP_ALIVE_SECONDS = 620
"""Longer than any load balancer's, so that none reuses a connection as it closes. Google's keep theirs for 600."""
CONGESTED_SECONDS = 60
"""A client that reads nothing for so long is cut off. `stalls.py` is quicker with the answers that hold much."""

_STATUS_LINES = {status: f"HTTP/1.1 {status} {status.phrase}".encode() for status in HTTPStatus}
_CLOSE: Headers = ((b"connection", b"close"),)
_CHUNKED: Headers = ((b"transfer-encoding", b"chunked"),)
_join_header = b": ".join


class HttpProtocol(asyncio.Protocol):
    def __init__(self, config: Config, server_state: ServerState, **_: object) -> None:
        self._app: Any = config.loaded_app
        self._parser = httptools.HttpRequestParser(self)
        self._loop = asyncio.get_running_loop()
        self._unanswered: deque[Exchange] = deque()
        self._arriving: Exchange | None = None
        """The exchange whose body is still coming."""
        self._url = b""
        self._headers: list[tuple[bytes, bytes]] = []
        self._head_bytes = 0
        """Of the headers or trailers that are arriving, which the parser would gather without limit."""
        self._read_bytes = 0
        self._host = b"localhost"
        """The last one that was found valid."""
        self._waited = 0
        self._congested_at = 0.0
        self._dated: Headers = ()
        """The server's own headers, as they were when `_json_head` was made."""
        self._json_head = b""
        self._change: asyncio.Future[None] | None = None
        self.server = server_state
        self.is_lost = False
        self.is_half_closed = False
        self.is_congested = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._scope = {
            "type": "http",
            "asgi": {"version": "3.0", "spec_version": "2.4"},
            "scheme": "http",
            "root_path": "",
            "server": transport.get_extra_info("sockname", ())[:2] or None,
            "client": (transport.get_extra_info("peername") or ())[:2] or None,
            "direct": self,
        }
        self._timer = self._loop.call_later(TICK_SECONDS, self._tick)
        task = self._loop.create_task(self._serve())
        task.add_done_callback(self.server.tasks.discard)
        self.server.tasks.add(task)
        self.server.connections.add(cast(Any, self))

    def connection_lost(self, exc: Exception | None) -> None:
        self.is_lost = True
        self._timer.cancel()
        self.server.connections.discard(cast(Any, self))
        del self._parser, self._scope  # They refer back to this.
        self.notify()

    def eof_received(self) -> bool:
        """A client may shut its side once it has sent its request, and still want the answer."""
        self.is_half_closed = True
        self.notify()
        if self._unanswered and not self._arriving:
            self._unanswered[-1].keeps_alive = False
            return True
        return False

    def pause_writing(self) -> None:
        self.is_congested, self._congested_at = True, self._loop.time()

    def resume_writing(self) -> None:
        self.is_congested = False
        self.notify()

    def shutdown(self) -> None:
        """uvicorn is stopping: answer what has come, and take no more."""
        if self._unanswered:
            self._unanswered[-1].keeps_alive = False
        else:
            self.transport.close()

    def data_received(self, data: bytes) -> None:
        self._read_bytes = size = len(data)
        self._head_bytes += size
        try:
            self._parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            self._decline_upgrade(data[upgrade.args[0] :])
        except httptools.HttpParserError as error:
            cause = error.__context__
            self._refuse(cause if isinstance(cause, Malformed) else Malformed(400, "This is not valid HTTP/1.1."))
        else:
            if self._head_bytes > MAX_HEAD_BYTES:
                self._refuse(heads.too_large())
        self.notify()

    def on_url(self, url: bytes) -> None:
        if not self._url:
            self._waited = 0  # The time to arrive counts from here, however long the connection was idle.
        self._url += url

    def on_header(self, name: bytes, value: bytes) -> None:
        self._headers.append((name.lower(), value.rstrip(b" \t")))

    def on_headers_complete(self) -> None:
        parser = self._parser
        if parser.should_upgrade():
            return
        target = self._url if self._url.startswith(b"/") else b"/" + b"".join(self._url.split(b"/", 3)[3:])
        path, _, query = target.partition(b"?")
        scope: Scope = self._scope.copy()
        scope["http_version"] = version = parser.get_http_version()
        scope["method"] = parser.get_method().decode()
        scope["path"] = unquote(path) if PERCENT in path else path.decode()
        scope["raw_path"] = path
        scope["query_string"] = query
        scope["headers"] = headers = self._headers
        scope["header_values"] = values = dict(headers)
        # Nearly every head is small, has each header once, and has the host of the request before it.
        if (
            self._head_bytes + self._read_bytes > MAX_HEAD_BYTES
            or len(values) != len(headers)
            or values.get(b"host") != self._host
            or b"transfer-encoding" in values
        ):
            heads.check(self._url, version, headers)
            self._host = values.get(b"host", self._host)
        self._url, self._headers, self._head_bytes = b"", [], 0
        self._arriving = Exchange(self, scope, version == "1.1" and parser.should_keep_alive())
        if self._unanswered:
            self.transport.pause_reading()  # Pipelined requests wait in the socket.
        self._unanswered.append(self._arriving)

    def on_body(self, chunk: bytes) -> None:
        self._head_bytes = 0
        exchange = self._arriving
        if exchange and not exchange.is_answered:
            exchange.body += chunk
            if len(exchange.body) > BUFFER_BYTES:
                self.transport.pause_reading()

    def on_message_complete(self) -> None:
        if exchange := self._arriving:
            exchange.has_arrived = True
            self._arriving, self._waited, self._head_bytes = None, 0, 0
            self._headers = []  # Trailers are dropped.
            if exchange.is_answered:
                self.transport.close()

    # `request.Direct`: shortcuts past ASGI's messages, for the request that is being answered.

    def whole_body(self) -> bytes | None:
        exchange = self._unanswered[0]
        if not exchange.has_arrived:
            return None
        exchange.is_read = True
        return exchange.body

    def answer_json(self, body: bytes) -> bool:
        """A plain 200, whose head differs from the last one's only in its length and, once a second, its date."""
        exchange = self._unanswered[0]
        if self.is_congested or self.transport.is_closing() or exchange.scope["method"] == "HEAD":
            return False
        if not (exchange.keeps_alive and exchange.has_arrived):
            return False
        if self._dated is not self.server.default_headers:
            self._dated = self.server.default_headers
            self._json_head = _head(200, [*self._dated, *JSON]).removesuffix(b"\r\n")
        exchange.is_answered = True
        self.transport.write(b"%bcontent-length: %d\r\n\r\n%b" % (self._json_head, len(body), body))
        return True

    def answer(self, status: int, headers: Headers, body: bytes) -> bool:
        if self.is_congested or self.transport.is_closing():
            return False
        exchange = self._unanswered[0]
        exchange.is_answered = True
        self.transport.write(exchange.head(status, headers) + body)
        return True

    def write_chunk(self, data: bytes) -> bool:
        if self.is_congested or self.transport.is_closing():
            return False
        if (exchange := self._unanswered[0]).is_answered or not exchange.is_chunked:
            return False
        self.transport.write(_chunk(data))
        return True

    def notify(self) -> None:
        if change := self._change:
            self._change = None
            change.set_result(None)

    async def wait_for(self, condition: Callable[[], object]) -> None:
        while not (self.is_lost or condition()):
            self._change = self._change or self._loop.create_future()
            await asyncio.shield(self._change)  # A stream's sender and receiver both wait, and either may be cancelled.

    async def _serve(self) -> None:
        unanswered = self._unanswered
        try:
            while not self.is_lost:
                if not unanswered:
                    self._change = self._loop.create_future()
                    await self._change
                    continue
                exchange = unanswered[0]
                await self._app(exchange.scope, exchange.receive, exchange.send)
                unanswered.popleft()
                self._waited = 0
                if not exchange.is_answered:
                    return self.transport.abort()  # So that a part cannot pass for the whole.
                if not exchange.keeps_alive:
                    return self._close_after(exchange)
                if len(unanswered) <= 1:
                    self.transport.resume_reading()
        except BaseException:
            self._change = None
            self.transport.abort()
            raise

    def _close_after(self, exchange: "Exchange") -> None:
        self._unanswered.clear()
        if exchange.has_arrived or self.transport.is_closing():
            self.transport.close()
        else:
            # Closing on unread input resets the connection, and the client would lose the answer. So skip the rest
            # of the body, for a few seconds at most.
            self._waited = REQUEST_SECONDS - TICK_SECONDS
            self.transport.write_eof()
            self.transport.resume_reading()

    def _decline_upgrade(self, rest: bytes) -> None:
        """The parser stops at an offer to upgrade, so give it the request again without the offer."""
        method, version = self._parser.get_method(), self._parser.get_http_version().encode()
        if method == b"CONNECT":
            return self._refuse(Malformed(400, "This is not a proxy."))
        headers = [_join_header(header) for header in self._headers if header[0] != b"upgrade"]
        head = b"\r\n".join([b"%b %b HTTP/%b" % (method, self._url, version), *headers, b"\r\n"])
        self._url, self._headers, self._parser = b"", [], httptools.HttpRequestParser(self)
        return self.data_received(head + rest)

    def _tick(self) -> None:
        is_answering = self._unanswered and self._unanswered[0].has_arrived and not self.transport.is_closing()
        # Event streams are many, and mostly idle, so they are looked at less often.
        self._timer = self._loop.call_later(REQUEST_SECONDS if is_answering else TICK_SECONDS, self._tick)
        if self.is_congested and self._loop.time() > self._congested_at + CONGESTED_SECONDS:
            self.transport.abort()
        elif not is_answering:
            self._waited += TICK_SECONDS
            if (self._arriving or self._url) and self._waited > REQUEST_SECONDS:
                self._refuse(Malformed(408, f"The request did not arrive within {REQUEST_SECONDS} seconds."))
            elif self._waited > KEEP_ALIVE_SECONDS:
                self.transport.abort()

    def _refuse(self, fault: Malformed) -> None:
        """Ends the connection, with a reason if no other answer is due first."""
        if self._unanswered and self._unanswered[0].has_arrived:
            self._unanswered[0].keeps_alive = False
            self.transport.pause_reading()
        elif self.transport.is_closing() or (self._arriving and self._arriving.is_answered):
            self.transport.abort()
        else:
            reply = fault.reply()
            headers = [*reply.headers, (b"content-length", b"%d" % len(reply.body)), *_CLOSE]
            self.transport.write(_head(reply.status, headers) + reply.body)
            self.transport.close()


class Exchange:
    """One request and its answer, as ASGI sees them."""

    __slots__ = (
        "_connection",
        "_is_watched",
        "_start",
        "body",
        "has_arrived",
        "is_answered",
        "is_chunked",
        "is_read",
        "keeps_alive",
        "scope",
    )

    def __init__(self, connection: HttpProtocol, scope: Scope, keeps_alive: bool) -> None:
        self.scope = scope
        self.body = b""
        self.keeps_alive = keeps_alive
        self.has_arrived = self.is_answered = self.is_read = self._is_watched = self.is_chunked = False
        self._connection = connection
        self._start: Message | None = None

    async def receive(self) -> Message:
        connection = self._connection
        if self.is_read:
            self._is_watched = True
            await connection.wait_for(lambda: self.is_answered or connection.is_half_closed)
        elif not self.has_arrived and not connection.transport.is_closing():
            if dict(self.scope["headers"]).get(b"expect", b"").lower() == b"100-continue":
                self.scope["headers"] = [header for header in self.scope["headers"] if header[0] != b"expect"]
                connection.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            connection.transport.resume_reading()
            await connection.wait_for(lambda: self.body or self.has_arrived)
        if self.is_read or not (self.body or self.has_arrived):
            return {"type": "http.disconnect"}
        body, self.body, self.is_read = self.body, b"", self.has_arrived
        return {"type": "http.request", "body": body, "more_body": not self.has_arrived}

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self._start = message
            return
        connection = self._connection
        if connection.is_congested:
            await connection.wait_for(lambda: not connection.is_congested)
        data = message.get("body", b"")
        self.is_answered = is_last = not message.get("more_body")
        head = self._begin(self._start) if self._start else b""
        if self.scope["method"] == "HEAD":
            data = b""
        elif self.is_chunked:
            data = _chunk(data) + (b"0\r\n\r\n" if is_last else b"")
        if not connection.transport.is_closing():
            connection.transport.write(head + data)
        elif not is_last:
            raise ConnectionResetError  # So that the rest of the answer is not made for nobody.
        if is_last and self._is_watched:
            connection.notify()

    def head(self, status: int, headers: Headers) -> bytes:
        self.keeps_alive = self.keeps_alive and self.has_arrived
        return _head(
            status, [*self._connection.server.default_headers, *headers, *(() if self.keeps_alive else _CLOSE)]
        )

    def _begin(self, start: Message) -> bytes:
        self._start = None
        has_length = b"content-length" in dict(start["headers"]) or start["status"] in (204, 304)
        self.is_chunked = not has_length and self.scope["http_version"] == "1.1"
        return self.head(start["status"], [*start["headers"], *(_CHUNKED if self.is_chunked else ())])


def _chunk(data: bytes) -> bytes:
    return b"%x\r\n%b\r\n" % (len(data), data) if data else b""


def _head(status: int, headers: Headers) -> bytes:
    head = b"\r\n".join([_STATUS_LINES[status], *map(_join_header, headers), b"\r\n"])  # type: ignore[index]
    if head.count(b"\n") != len(headers) + 2:
        raise ValueError("A header holds a line break")
    return head
