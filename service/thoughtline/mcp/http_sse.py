"""MCP over the HTTP+SSE transport of 2024-11-05: answers come down a stream, which another node may hold."""

import asyncio
import time
from urllib.parse import urlencode, urlsplit

from thoughtline import tools
from thoughtline.errors import Failure
from thoughtline.http import sse
from thoughtline.http.reply import Reply
from thoughtline.http.request import Request
from thoughtline.http.route import Access, Route
from thoughtline.http.sse import EventStream
from thoughtline.mcp import dispatch, messages, remote, revisions, streams, tokens
from thoughtline.mcp.jsonrpc import INVALID_REQUEST, ProtocolError
from thoughtline.mcp.remote import Remote
from thoughtline.monitoring.calls import record_failure

TRANSPORT = "http+sse"
REVISION = "2024-11-05"
MESSAGES = "/messages"
RECONNECT_SECONDS = 2.0


class _Relayed(Remote):
    async def greet(self) -> None:
        caller = self.caller
        assert caller.connection
        await self.service.connections.name_client(caller.identity.tenant, caller.connection, caller.client or "")


async def connect(request: Request) -> Reply:
    """Opens an HTTP+SSE connection. Its first event is the URL to post messages to."""
    service, tenant, caller = request.service, request.identity.tenant, request.caller()
    tools.select(chosen := request.query.get("tools"))
    # Each event's id starts with the token. So a client that reconnects with its last id keeps its connection: its
    # current session, its subscriptions, and the answers that it has missed. None needs a new `initialize`.
    token, _, last = request.headers.get(b"last-event-id", b"").partition(b"/")
    try:
        connection = tokens.read(service.store.vault, TRANSPORT, tenant, token)
    except ProtocolError:
        token, last = tokens.issue(service.store.vault, TRANSPORT, tenant, REVISION, None), b""
        connection = tokens.read(service.store.vault, TRANSPORT, tenant, token)

    query = {"connection": token.decode(), "tools": chosen, "sessionId": caller.session, "scope": caller.scope}
    root = urlsplit(service.settings.public_url or "").path or request.scope.get("root_path", "")
    url = f"{root.rstrip('/')}{MESSAGES}?{urlencode({name: value for name, value in query.items() if value})}"
    stream = streams.ConnectionStream(request, connection.id, last, token)
    try:
        await service.gate.count(request.identity)
        return EventStream(request, stream.frames(b"event: endpoint\ndata: %b\n" % url.encode()))
    except Failure as failure:
        return await _come_back(request, failure)


async def _come_back(request: Request, failure: Failure) -> Reply:
    record_failure(failure.code)
    return sse.refusal(request, failure)


@remote.protocol
async def receive(request: Request) -> Reply:
    """Takes a message of an HTTP+SSE connection. The answer comes down the connection's stream."""
    connections, tenant, caller = request.service.connections, request.identity.tenant, request.caller()
    sent = messages.parse(await request.body())
    token = request.query.get("connection", "").encode()
    connection = tokens.read(request.service.store.vault, TRANSPORT, tenant, token)
    await _wait_for_stream(request, connection.id)
    caller.connection, caller.is_model = connection.id, True
    caller.client = await connections.client(tenant, connection.id) or None
    named = request.header(b"mcp-protocol-version") or REVISION
    revisions.check_supported(named)
    _, answer = await dispatch.answer(_Relayed(request.service, caller, revisions.negotiate(named), request), sent)
    if answer:
        await connections.post(tenant, connection.id, answer)
    return Reply(status=202, headers=())


async def _wait_for_stream(request: Request, id: str) -> None:
    """A message whose answer could not be sent is refused, and so has no effect."""
    deadline = time.monotonic() + RECONNECT_SECONDS
    while not await request.service.connections.is_held(request.identity.tenant, id):
        if time.monotonic() > deadline:
            text = "This connection's stream has closed. Send the message again, to the endpoint of a new stream."
            raise ProtocolError(INVALID_REQUEST, text, status=404)
        await asyncio.sleep(0.1)


ROUTES = (
    Route("GET", "/sse", connect, Access.PROTOCOL, unavailable=_come_back),
    Route("POST", MESSAGES, receive, Access.PROTOCOL),
)
