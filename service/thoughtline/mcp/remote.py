"""What the two HTTP transports share: a client whose connection any node can serve."""

from collections.abc import Awaitable, Callable
from functools import lru_cache, wraps

import msgspec
from msgspec import Raw

from thoughtline import tools
from thoughtline.caller import Caller
from thoughtline.decoding import Text
from thoughtline.errors import Code, Failure
from thoughtline.http import query, reply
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


class _Options(msgspec.Struct, frozen=True):
    label: tuple[Text, ...] = ()
    process: SessionName | None = None
    """A random name of the `thoughtline stdio --url` that calls. It is a connection even in the stateless revision."""


def caller(request: Request) -> Caller:
    found = request.caller()
    found.is_model = True
    if sent := request.scope["query_string"]:
        options = query.read_cached(_Options, sent)
        found.labels = _labels(options.label) if options.label else None
        found.connection = options.process and f"process-{options.process}"
    return found


@lru_cache(maxsize=256)
def _labels(pairs: tuple[str, ...]) -> dict[str, str]:
    return labels.from_pairs(pairs)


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
