"""MCP over Streamable HTTP."""

import contextlib

from thoughtline.caller import Caller, Identity
from thoughtline.errors import Failure
from thoughtline.http.reply import Reply
from thoughtline.http.request import Request
from thoughtline.http.route import Access, Route
from thoughtline.http.sse import EventStream
from thoughtline.mcp import dispatch, http_sse, messages, remote, revisions, streams, tokens, traces
from thoughtline.mcp.jsonrpc import INVALID_REQUEST, Id, ProtocolError
from thoughtline.mcp.remote import Remote
from thoughtline.mcp.revisions import STATELESS
from thoughtline.mcp.tokens import Connection
from thoughtline.store.feed.events import EventId

TRANSPORT = "streamable-http"

_WITH_HANDSHAKE = {None: revisions.ASSUMED} | {revision.encode(): revision for revision in revisions.WITH_HANDSHAKE}
_ROUTING_HEADERS = (b"mcp-protocol-version", b"mcp-method", b"mcp-name")


class _Streamable(Remote):
    stream: EventStream | None = None

    async def greet(self) -> None:
        token = tokens.issue(
            self.service.store.vault, TRANSPORT, self.caller.identity, self.revision, self.caller.client
        )
        self.request.reply_headers.append((b"mcp-session-id", token))

    async def listen(self, id: Id, watched: dict[str, EventId]) -> None:
        self.stream = streams.of_listen(self.request, id, watched)


class _Unchecked(Remote):
    """A client whose credentials cannot be checked. It learns nothing but that."""

    failure: Failure

    async def admit(self, needs_store: bool) -> None:
        raise self.failure


async def post(request: Request) -> Reply:
    """Takes an MCP message, in any revision from 2025-03-26 on."""
    service, headers, message = request.service, request.headers, None
    try:
        caller = remote.caller(request)
        message = messages.parse(await request.body())
        named, meta = headers.get(b"mcp-protocol-version"), message.params.meta
        revision = _WITH_HANDSHAKE.get(named)
        if revision is None and message.method == "initialize":
            revision = revisions.ASSUMED  # The handshake settles the revision, whatever a header says.
        if revision is None or (meta and revisions.is_stateless(meta)):
            revision = STATELESS
            if message.id is not None:
                if len(headers) != len(request.scope["headers"]):
                    _check_single(request)
                caller.client = revisions.check_stateless(message, headers)
            elif named:
                revisions.check_supported(named.decode("latin-1"))
        elif (token := headers.get(b"mcp-session-id")) and message.method != "initialize":
            identity = caller.identity
            connection = tokens.read(service.store.vault, TRANSPORT, identity.tenant, identity.person, token)
            if message.method != "tools/call" or connection.id not in service.connections.live:
                await _check_live(request, connection)
            caller.connection = connection.id
            caller.client = connection.client
            if not named:
                revision = connection.revision
    except (ProtocolError, Failure) as error:
        return await remote.counted_refusal(request, error, message.id if message else None)
    peer = _Streamable(service, caller, revision, request)
    status, answer = await (traces.answer if request.is_traced else dispatch.answer)(peer, message)
    return Reply(answer, status) if answer else peer.stream or Reply(status=202, headers=())


async def post_without_redis(request: Request, failure: Failure) -> Reply:
    """A tool call still gets a tool error, which a model can wait out. Some clients end their session on a 503."""
    with contextlib.suppress(ProtocolError):
        message = messages.parse(await request.body())
        if message.method == "tools/call" and message.id is not None:
            nobody = Caller(Identity("", request.service.settings.limits))
            revision = STATELESS if revisions.is_stateless(message.params.meta) else revisions.ASSUMED
            _, answer = await dispatch.answer(_Unchecked(request.service, nobody, revision, request, failure), message)
            return Reply(answer)
    return remote.refusal(failure)


@remote.protocol
async def get(request: Request) -> Reply:
    """An MCP session's notifications, as server-sent events. `Last-Event-ID` resumes on any node."""
    connection = await _connection(request)
    return streams.of_connection(request, connection.id, request.headers.get(b"last-event-id", b""))


@remote.protocol
async def delete(request: Request) -> Reply:
    """Ends an MCP session. Its thoughts are kept."""
    connection = await _connection(request)
    await request.service.connections.end(request.identity, connection.id)
    return Reply(headers=())


async def _connection(request: Request) -> Connection:
    revision = request.header(b"mcp-protocol-version") or revisions.ASSUMED
    revisions.check_supported(revision)
    token = request.headers.get(b"mcp-session-id")
    if not token or revision == STATELESS:
        request.reply_headers.append((b"allow", b"POST"))
        text = "Without an Mcp-Session-Id from initialize, this route takes only POST. HTTP+SSE is at /sse."
        raise ProtocolError(INVALID_REQUEST, text, status=405)
    connection = remote.connection(request, TRANSPORT, token)
    await _check_live(request, connection)
    return connection


async def _check_live(request: Request, connection: Connection) -> None:
    # With Redis away the request goes on, and fails in its own form if it needs Redis itself.
    with contextlib.suppress(Failure):
        if not await request.service.connections.is_live(request.identity, connection.id):
            raise tokens.gone()


def _check_single(request: Request) -> None:
    """A gateway may have routed by one copy of a header, while we would check another."""
    names = [name for name, _ in request.scope["headers"]]
    for name in _ROUTING_HEADERS:
        if names.count(name) > 1:
            raise revisions.mismatch(name.decode())


_PATHS = ("/mcp", "/api/mcp")

ROUTES = (
    *(Route("POST", path, post, Access.PROTOCOL, unavailable=post_without_redis) for path in _PATHS),
    *(Route("GET", path, get, Access.PROTOCOL) for path in _PATHS),
    *(Route("DELETE", path, delete, Access.PROTOCOL) for path in _PATHS),
    *http_sse.ROUTES,
)
