"""What the two HTTP transports share: a client whose connection any node can serve."""

from collections.abc import Awaitable, Callable
from functools import wraps

from msgspec import Raw

from thoughtline import tools
from thoughtline.errors import Failure
from thoughtline.http import reply
from thoughtline.http.reply import Reply
from thoughtline.http.request import Request
from thoughtline.mcp.jsonrpc import INVALID_REQUEST, Id, ProtocolError
from thoughtline.mcp.peer import Peer, Tools
from thoughtline.monitoring.calls import record_failure
from thoughtline.store.feed.events import EventId

Handler = Callable[[Request], Awaitable[Reply]]


class Remote(Peer):
    request: Request

    def tools(self) -> Tools:
        return tools.select(self.request.query.get("tools"))

    async def watch(self, uri: str, since: EventId | None) -> None:
        if self.caller.connection is None:
            raise ProtocolError(INVALID_REQUEST, "A subscription needs the Mcp-Session-Id that initialize gives.")
        await self.service.connections.watch(self.caller.identity.tenant, self.caller.connection, uri, since)


def protocol(handler: Handler) -> Handler:
    """Gives a handler's failures the form of JSON-RPC."""

    @wraps(handler)
    async def handle(request: Request) -> Reply:
        try:
            return await handler(request)
        except (ProtocolError, Failure) as error:
            return refusal(error)

    return handle


def refusal(error: ProtocolError | Failure, id: Id = None) -> Reply:
    """The answer to a request that never reached its method."""
    if isinstance(error, ProtocolError):
        return Reply(error.answer(id), error.status)
    record_failure(error.code)
    return reply.refusal(error, Raw(ProtocolError.of(error).answer(id)))
