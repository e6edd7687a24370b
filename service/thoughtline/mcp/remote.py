"""What the two HTTP transports share: a client whose connection any node can serve."""

from collections.abc import Awaitable, Callable
from functools import wraps
from typing import NamedTuple

from msgspec import Raw

from thoughtline import tools
from thoughtline.cache import Cache
from thoughtline.caller import Caller
from thoughtline.decoding import Text
from thoughtline.errors import Code, Failure
from thoughtline.http import query, reply
from thoughtline.http.query import Names
from thoughtline.http.reply import Reply
from thoughtline.http.request import Request
from thoughtline.mcp import tokens
from thoughtline.mcp.jsonrpc import INVALID_REQUEST, Id, ProtocolError
from thoughtline.mcp.peer import Peer, Tools
from thoughtline.mcp.tokens import Connection
from thoughtline.monitoring.calls import record_failure
from thoughtline.store.feed.events import EventId
from thoughtline.thinking import labels
from thoughtline.thinking.address import SessionName

Handler = Callable[[Request], Awaitable[Reply]]


class Remote(Peer):
    request: Request

    def tools(self) -> Tools:
        return tools.select(self.request.query.get("tools"))

    async def watch(self, uri: str, since: EventId | None) -> None:
        if self.caller.connection is None:
            raise ProtocolError(INVALID_REQUEST, "A subscription needs the Mcp-Session-Id that initialize gives.")
        await self.service.connections.watch(self.caller.identity, self.caller.connection, uri, since)


class _Options(Names, frozen=True):
    label: tuple[Text, ...] = ()
    process: SessionName | None = None
    """A random name of the `thoughtline stdio --url` that calls. It is a connection even in the stateless revision."""


class _Url(NamedTuple):
    names: Names
    labels: dict[str, str] | None
    connection: str | None


_urls: Cache[bytes, _Url] = Cache(query.CACHE_BYTES)


def caller(request: Request) -> Caller:
    if sent := request.scope["query_string"]:
        url = _urls.get(sent) or _read_url(sent)
        found = request.caller(url.names)
        found.labels, found.connection = url.labels, url.connection
    else:
        found = request.caller()
    found.is_model = True
    return found


def _read_url(sent: bytes) -> _Url:
    options = query.read(_Options, sent)
    url = _Url(options, labels.from_pairs(options.label) or None, options.process and f"process-{options.process}")
    _urls.put(sent, url, len(sent) + query.ENTRY_BYTES)
    return url


def connection(request: Request, transport: str, token: bytes) -> Connection:
    identity = request.identity
    return tokens.read(request.service.store.vault, transport, identity.tenant, identity.person, token)


def protocol(handler: Handler) -> Handler:
    """Counts a request that carries no message, and gives its handler's failures the form of JSON-RPC."""

    @wraps(handler)
    async def handle(request: Request) -> Reply:
        try:
            await request.service.gate.count(request.identity)
            return await handler(request)
        except (ProtocolError, Failure) as error:
            return refusal(error)

    return handle


async def counted_refusal(request: Request, error: ProtocolError | Failure, id: Id = None) -> Reply:
    """A message that is refused unread has cost its parsing, so it counts against the rate limit as any other."""
    try:
        await request.service.gate.count(request.identity)
    except Failure as failure:
        if failure.code is Code.RATE_LIMITED:
            error = failure
    return refusal(error, id)


def refusal(error: ProtocolError | Failure, id: Id = None) -> Reply:
    """The answer to a request that never reached its method."""
    if isinstance(error, ProtocolError):
        return Reply(error.answer(id), error.status)
    record_failure(error.code)
    return reply.refusal(error, Raw(ProtocolError.of(error).answer(id)))
