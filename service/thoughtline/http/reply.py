"""Answers, and the one place where a failure becomes an HTTP status."""

from collections.abc import AsyncIterator, Sequence
from typing import Any

import msgspec
from starlette.types import Send

from thoughtline.errors import Code, Failure, FieldPath
from thoughtline.http.request import Request
from thoughtline.http.stalls import PIECE_BYTES

Headers = Sequence[tuple[bytes, bytes]]

STATUS = {
    Code.INVALID_INPUT: 400,
    Code.UNAUTHORIZED: 401,
    Code.FORBIDDEN: 403,
    Code.NOT_FOUND: 404,
    Code.TIMEOUT: 408,
    Code.CONFLICT: 409,
    Code.TOO_LARGE: 413,
    Code.RATE_LIMITED: 429,
    Code.DAMAGED: 500,
    Code.UNAVAILABLE: 503,
    Code.MISCONFIGURED: 503,
    Code.QUOTA_EXCEEDED: 507,
}
JSON: Headers = ((b"content-type", b"application/json"),)

encode = msgspec.json.Encoder().encode


class Error(msgspec.Struct):
    path: FieldPath
    message: str
    code: str


class ErrorList(msgspec.Struct):
    errors: list[Error]


class Reply:
    """An answer whose body is at hand. A handler that returns anything else gets it sent as JSON."""

    __slots__ = ("body", "headers", "status")

    def __init__(self, body: bytes = b"", status: int = 200, headers: Headers = JSON) -> None:
        self.body = body
        self.status = status
        self.headers = headers

    async def deliver(self, request: Request, send: Send) -> None:
        is_usual = self.headers is JSON and self.status == 200 and not request.reply_headers
        if is_usual and request.direct and len(self.body) <= PIECE_BYTES and request.direct.answer_json(self.body):
            return
        headers = [*self.headers, *request.reply_headers]
        if self.status not in (204, 304):
            headers.append((b"content-length", b"%d" % len(self.body)))
        body = b"" if request.scope["method"] == "HEAD" else self.body
        if len(body) > PIECE_BYTES:
            await send({"type": "http.response.start", "status": self.status, "headers": headers})
            await request.write(send, body)
            await send({"type": "http.response.body", "body": b""})
        elif not (request.direct and request.direct.answer(self.status, headers, body)):
            await send({"type": "http.response.start", "status": self.status, "headers": headers})
            await send({"type": "http.response.body", "body": body})


class Download(Reply):
    """An answer that is made as it is sent. A failure on the way breaks the connection, so it cannot pass as whole."""

    __slots__ = ("_chunks",)

    def __init__(self, chunks: AsyncIterator[bytes], headers: Headers) -> None:
        super().__init__(headers=headers)
        self._chunks = chunks

    async def deliver(self, request: Request, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": [*self.headers, *request.reply_headers]})
        async for chunk in self._chunks:
            await request.write(send, chunk)
            del chunk  # It need not be held while the next one is made.
        await send({"type": "http.response.body", "body": b""})


def refusal(failure: Failure, body: Any = None) -> Reply:
    """The status and headers of a failure, with the REST error document unless a protocol has its own `body`."""
    if body is None:
        body = {"errors": [Error(each.path, each.message, failure.code) for each in failure.problems], **failure.extra}
    wait = [(b"retry-after", b"%d" % failure.retry_after)] if failure.retry_after else []
    return Reply(encode(body), STATUS[failure.code], [*JSON, *wait])
