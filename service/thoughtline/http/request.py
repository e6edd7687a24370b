"""An HTTP request, read no further than its route needs."""

from collections.abc import Awaitable, Sequence
from typing import Any, Protocol, TypeVar
from urllib.parse import unquote

import msgspec
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from thoughtline.caller import Caller, Identity
from thoughtline.decoding import decode, parse_json
from thoughtline.errors import Code, Failure
from thoughtline.http import query
from thoughtline.http.query import Names
from thoughtline.http.worker import Worker

S = TypeVar("S", bound=msgspec.Struct)

PERCENT = ord("%")
"""`bytes` finds a number five times as fast as it finds one byte."""


class Direct(Protocol):
    """What our own server offers as `scope["direct"]`. Each call does its job only if that needs no waiting."""

    def whole_body(self) -> bytes | None: ...

    def answer_json(self, body: bytes) -> bool: ...

    def answer(self, status: int, headers: Sequence[tuple[bytes, bytes]], body: bytes) -> bool: ...

    def write_chunk(self, data: bytes) -> bool: ...


class Request:
    __slots__ = (
        "_receive",
        "direct",
        "headers",
        "identity",
        "is_traced",
        "reply_headers",
        "scope",
        "service",
        "worker",
    )

    identity: Identity
    """Set on admission, on every route that is not open to all."""
    is_traced: bool

    def __init__(self, worker: Worker, scope: Scope, receive: Receive) -> None:
        self.worker = worker
        self.service = worker.service
        self.scope = scope
        self.headers: dict[bytes, bytes] = scope.get("header_values") or dict(scope["headers"])
        self.reply_headers: list[tuple[bytes, bytes]] = []
        """Added to the answer, whatever it turns out to be."""
        self.direct: Direct | None = scope.get("direct")
        self._receive = receive

    @property
    def path(self) -> dict[str, str]:
        parameters: dict[str, str] = self.scope["path_params"]
        if "%" in self.scope["path"] or PERCENT in (self.scope.get("raw_path") or b""):
            return {name: unquote(text) for name, text in parameters.items()}
        return parameters

    @property
    def query(self) -> dict[str, str]:
        """The last value of each parameter."""
        return {name: value for name, value in query.pairs(self.scope["query_string"]) if value}

    def header(self, name: bytes) -> str | None:
        value = self.headers.get(name)
        return _text(value, f"The header {name.decode()}") if value else None

    def decode_query(self, kind: type[S], *, strict: bool = False) -> S:
        """See `query.read`. A list route is `strict`, so that a misspelled filter cannot list everything."""
        return query.read(kind, self.scope["query_string"], strict=strict)

    def caller(self, names: Names | None = None) -> Caller:
        """`names` are those of the query, if they have been read already."""
        caller = Caller(self.identity)
        if sent := self.scope["query_string"]:
            (names or query.names(sent)).fill(caller)
        if b"x-session-id" in self.headers:
            caller.session = decode(Names, {"sessionId": self.header(b"x-session-id")}).session_id or caller.session
        return caller

    async def json(self) -> Any:
        """The body, which is JSON whatever its Content-Type says, or `None` if it is blank."""
        body = await self.body()
        return parse_json(body) if body and not body.isspace() else None

    async def body(self) -> bytes:
        """Can be read once."""
        limit = self.service.settings.max_body_bytes
        body = self.direct.whole_body() if self.direct else None
        if body is None:
            body = await self._gather(limit)
        if len(body) > limit:
            raise _too_large(limit)
        return body

    async def _gather(self, limit: int) -> bytes:
        if int(self.headers.get(b"content-length", 0)) > limit:
            raise _too_large(limit)
        body = bytearray()
        while True:
            message = await self._receive()
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            body += message.get("body", b"")
            if len(body) > limit or not message.get("more_body"):
                return bytes(body)

    def write(self, send: Send, data: bytes) -> Awaitable[None]:
        """Sends a part of the answer's body, unless the client stalls."""
        return self.worker.stalls.write(send, data, self.identity.tenant if hasattr(self, "identity") else None)

    async def disconnection(self) -> None:
        """Returns once the client has gone, or the answer has ended."""
        while (await self._receive())["type"] != "http.disconnect":
            pass


def routed_path(scope: Scope) -> str:
    """The path to route by. A slash inside a name stays escaped, so that `a%2F` cannot come to mean `a`."""
    path: str = scope["path"]
    if PERCENT in (raw := scope.get("raw_path") or b""):
        path = "/".join(unquote(part).replace("%", "%25").replace("/", "%2F") for part in raw.split(b"/"))
    if (root := scope.get("root_path")) and f"{path}/".startswith(f"{root.rstrip('/')}/"):
        path = path.removeprefix(root.rstrip("/"))
    # With and without a last slash, since a redirect breaks clients behind a TLS proxy.
    return path.rstrip("/") or "/"


def _too_large(limit: int) -> Failure:
    return Failure(Code.TOO_LARGE, f"The body is over {limit} bytes (THOUGHTLINE_MAX_BODY_BYTES). Send less.")


def _text(raw: bytes, what: str) -> str:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        raise Failure(Code.INVALID_INPUT, f"{what} must be UTF-8.") from None
