"""MCP over the HTTP+SSE transport of 2024-11-05: answers come down a stream, which another node may hold."""

import asyncio
import time
from urllib.parse import urlencode

from thoughtline import tools
from thoughtline.errors import Failure
from thoughtline.http import forwarding, sse
from thoughtline.http.reply import Reply
from thoughtline.http.request import Request
from thoughtline.http.route import Access, Route
from thoughtline.http.sse import EventStream
from thoughtline.mcp import dispatch, messages, remote, revisions, streams, tokens, traces
from thoughtline.mcp.jsonrpc import INVALID_REQUEST, ProtocolError
from thoughtline.mcp.remote import Remote
from thoughtline.monitoring.calls import record_failure
from thoughtline.store.mcp.connections import RelayState, too_many_answers

TRANSPORT = "http+sse"
REVISION = "2024-11-05"
MESSAGES = "/messages"
RECONNECT_SECONDS = 2.0
ROOM_SECONDS = 0.25


class _Relayed(Remote):
    async def greet(self) -> None:
        caller = self.caller
        assert caller.connection
        await self.service.connections.name_client(caller.identity, caller.connection, caller.client or "")


async def connect(request: Request) -> Reply:
    """Opens an HTTP+SSE connection. Its first event is the URL to post messages to."""
    try:
        await request.service.gate.count(request.identity)
        return _stream(request)
    except Failure as failure:
        return await _refuse_stream(request, failure)


def _stream(request: Request) -> EventStream:
    caller, given = remote.caller(request), request.query
    tools.select(given.get("tools"))
    # Each event's id starts with the token. So a client that reconnects with its last id keeps its connection: its
    # current session, its subscriptions, and the answers that it has missed. None needs a new `initialize`.
    token, _, last = request.headers.get(b"last-event-id", b"").partition(b"/")
    try:
        connection = remote.connection(request, TRANSPORT, token)
    except ProtocolError:
        token, last = tokens.issue(request.service.store.vault, TRANSPORT, request.identity, REVISION, None), b""
        connection = remote.connection(request, TRANSPORT, token)

    passed_on = {
        "connection": token.decode(),
        "tools": given.get("tools"),
        "tenant": given.get("tenant"),
        "sessionId": caller.session,
        "scope": caller.scope,
        "inferredScope": caller.inferred_scope,
        "label": [f"{key}:{value}" for key, value in (caller.labels or {}).items()],
    }
    query = urlencode({name: value for name, value in passed_on.items() if value}, doseq=True)
    opening = f"event: endpoint\ndata: {forwarding.prefix(request)}{MESSAGES}?{query}\n"
    return streams.of_connection(request, connection.id, last, token, opening.encode())


async def _refuse_stream(request: Request, failure: Failure) -> Reply:
    record_failure(failure.code)
    return sse.refusal(request, failure)


async def receive(request: Request) -> Reply:
    """Takes a message of an HTTP+SSE connection. The answer comes down the connection's stream."""
    try:
        caller = remote.caller(request)
        sent = messages.parse(await request.body())
        caller.connection = id = remote.connection(request, TRANSPORT, request.query.get("connection", "").encode()).id
        named = request.header(b"mcp-protocol-version") or REVISION
        if sent.method != "initialize":
            revisions.check_supported(named)
        caller.client = (await _wait_for_stream(request, id)).client
    except (ProtocolError, Failure) as error:
        return await remote.counted_refusal(request, error)
    peer = _Relayed(request.service, caller, revisions.negotiate(named), request)
    status, answer = await (traces.answer if request.is_traced else dispatch.answer)(peer, sent)
    if status == 429:
        return Reply(answer, status)
    try:
        if answer:
            await request.service.connections.post(request.identity, id, answer)
    except Failure as failure:
        return remote.refusal(failure)
    return Reply(status=202, headers=())


async def _wait_for_stream(request: Request, id: str) -> RelayState:
    """Waits until a stream can take the answer. If none can, the message is refused before it has any effect."""
    started, pause = time.monotonic(), 0.01
    while True:
        relay = await request.service.connections.inspect(request.identity, id)
        waited = time.monotonic() - started
        if relay.is_held and relay.has_room:
            return relay
        if relay.is_held and waited > ROOM_SECONDS:
            raise too_many_answers()
        if waited > RECONNECT_SECONDS:
            text = "This connection's stream has closed. Send the message again, to the endpoint of a new stream."
            raise ProtocolError(INVALID_REQUEST, text, status=404)
        await asyncio.sleep(pause := min(2 * pause, 0.25))


ROUTES = (
    Route("GET", "/sse", connect, Access.PROTOCOL, unavailable=_refuse_stream, hint="Streamable HTTP is at /mcp."),
    Route("POST", MESSAGES, receive, Access.PROTOCOL),
)
