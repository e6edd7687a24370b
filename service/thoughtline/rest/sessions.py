"""The REST routes for sessions, thoughts and tools."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeVar

import msgspec

from thoughtline import tools
from thoughtline.caller import Caller, Receipt
from thoughtline.decoding import decode_json
from thoughtline.errors import Code, Failure
from thoughtline.http.request import Request, routed_path
from thoughtline.http.route import Access, Route
from thoughtline.thinking import address as addresses
from thoughtline.thinking.address import Address, SessionName
from thoughtline.thinking.summary import Summary
from thoughtline.thinking.thought import BranchName, Thought, ThoughtResult
from thoughtline.tools import filing, listing, reading, thinking
from thoughtline.tools.filing import Deleted, SessionChanges
from thoughtline.tools.listing import Narrowing, SessionList, SessionsQuery, Words
from thoughtline.tools.paging import Cursor, Limit
from thoughtline.tools.reading import InSession, Sequence, SequenceQuery
from thoughtline.tools.thinking import WasReset

R = TypeVar("R")

DEFAULT_NAME = "default"


class ListQuery(Narrowing):
    q: Words | None = None


class ThoughtsQuery(msgspec.Struct):
    branch: BranchName | None = None
    limit: Limit = None
    cursor: Cursor = None


class NamedThoughtsQuery(ThoughtsQuery, rename="camel"):
    session_id: SessionName | None = None


def once(
    request: Request, caller: Caller, body: Any, kind: type[R], write: Callable[[], Awaitable[R]], deletes: bool = False
) -> Awaitable[R]:
    """Runs a write. Under an Idempotency-Key that has been seen, gives the first answer instead."""
    key = request.headers.get(b"idempotency-key")
    if not key or caller.identity.read_only:  # Such a caller is to be refused, not shown an answer.
        return write()

    def claimed(receipt: Receipt) -> Awaitable[R]:
        caller.receipt = receipt
        return write()

    body = body.as_request() if isinstance(body, Thought) else body
    what = (request.scope["method"], routed_path(request.scope), caller.session, caller.scope, body)
    sent = msgspec.json.encode(what, order="sorted")
    deletes = deletes or request.scope["method"] == "DELETE"
    return request.service.receipts.once(caller.identity, key.hex(), sent, kind, claimed, deletes=deletes)


def path_address(request: Request) -> Address:
    if text := request.path["id"].strip():
        return addresses.parse(text)
    raise reading.no_session(None)


async def start_session(request: Request) -> ThoughtResult:
    """Starts a session with its first thought."""
    caller, thought = request.caller(), decode_json(Thought, await request.body())
    result = await once(
        request, caller, thought, ThoughtResult, lambda: thinking.start(request.service, caller, thought)
    )
    return _echo(result, thought)


async def append_thought(request: Request) -> ThoughtResult:
    """Appends a thought to a session."""
    caller, thought, address = request.caller(), decode_json(Thought, await request.body()), path_address(request)
    result = await once(
        request, caller, thought, ThoughtResult, lambda: thinking.append(request.service, caller, address, thought)
    )
    return _echo(result, thought)


async def list_sessions(request: Request) -> SessionList:
    """Lists or searches sessions, latest written first. Follow the feed from `lastEventId` to miss no change."""
    query, caller = request.decode_query(ListQuery, strict=True), request.caller()
    tip = await request.service.feed.backlog.tip(caller.identity.tenant)
    fields = msgspec.structs.asdict(query)
    found = await listing.list_sessions(request.service, caller, SessionsQuery(fields.pop("q"), **fields))
    found.last_event_id = str(tip)
    return found


async def read_summary(request: Request) -> Summary:
    """A session's summary."""
    return await reading.summarize(request.service, request.caller(), InSession(session_id=path_address(request).text))


async def read_thoughts(request: Request) -> Sequence:
    """A page of a session's thoughts, in order."""
    query = request.decode_query(ThoughtsQuery, strict=True)
    asked = SequenceQuery(query.cursor, query.limit, query.branch, session_id=path_address(request).text)
    return await reading.sequence(request.service, request.caller(), asked)


async def update_session(request: Request) -> Summary:
    """Sets a session's title, labels or sharing. What is left out stays, and `labels` replaces them all."""
    caller, address, changes = (
        request.caller(),
        path_address(request),
        decode_json(SessionChanges, await request.body()),
    )
    return await once(
        request, caller, changes, Summary, lambda: filing.update(request.service, caller, address, changes)
    )


async def delete_session(request: Request) -> Deleted:
    """Removes a session and all that was derived from it."""
    caller, address = request.caller(), path_address(request)
    return await once(request, caller, None, Deleted, lambda: filing.delete(request.service, caller, address))


async def call_tool(request: Request) -> Any:
    """Calls any tool, with its arguments as the body."""
    tool = tools.BY_NAME.get(request.path["name"])
    if tool is None:
        raise Failure(Code.NOT_FOUND, f"There is no such tool. Choose from: {', '.join(tools.select(None))}.")
    if tool is thinking.RECORD:
        return await _record(request, request.caller())
    caller = request.caller()
    try:
        body = await request.json()
        call = partial(tool.call, request.service, caller, body)
        return await (call() if tool.read_only else once(request, caller, body, tool.result, call, tool.destructive))
    except Failure as failure:
        if tool.group == "cognitive":
            failure.extra |= tool.explain(failure, caller)
        raise


async def think(request: Request) -> ThoughtResult:
    """Records a thought under the caller's name, which is `default` when none is given."""
    return await _record(request, _named(request))


async def sequence(request: Request) -> Sequence:
    """Reads the thoughts under the caller's name."""
    query, caller = request.decode_query(ThoughtsQuery), _named(request)
    try:
        return await reading.sequence(request.service, caller, SequenceQuery(query.cursor, query.limit, query.branch))
    except Failure as failure:
        if failure.problems[0].path != ("sessionId",) or addresses.is_minted(caller.session or ""):
            raise
        return Sequence(None, 0, [])


async def reset(request: Request) -> WasReset:
    """Moves the caller's name to a new, empty session."""
    caller, body = _named(request), await request.json()
    return await once(request, caller, body, WasReset, lambda: thinking.RESET.call(request.service, caller, body))


async def _record(request: Request, caller: Caller) -> ThoughtResult:
    thought = decode_json(Thought, await request.body())
    result = await once(
        request, caller, thought, ThoughtResult, lambda: thinking.RECORD.call(request.service, caller, thought)
    )
    return _echo(result, thought)


def _named(request: Request) -> Caller:
    caller = request.caller()
    caller.session = caller.session or DEFAULT_NAME
    return caller


def _echo(result: ThoughtResult, thought: Thought) -> ThoughtResult:
    result.processed_thought = thought.thought
    return result


ROUTES = (
    Route("POST", "/api/sessions/{id}/thoughts", append_thought, Access.WRITE, body=Thought, result=ThoughtResult),
    Route("GET", "/api/sessions/{id}/thoughts", read_thoughts, Access.READ, query=ThoughtsQuery, result=Sequence),
    Route("POST", "/api/sessions", start_session, Access.WRITE, body=Thought, result=ThoughtResult),
    Route("GET", "/api/sessions", list_sessions, Access.READ, query=ListQuery, result=SessionList),
    Route("GET", "/api/sessions/{id}", read_summary, Access.READ, result=Summary),
    Route("PATCH", "/api/sessions/{id}", update_session, Access.WRITE, body=SessionChanges, result=Summary),
    Route("DELETE", "/api/sessions/{id}", delete_session, Access.WRITE, result=Deleted),
    # Each tool knows whether it writes.
    Route("POST", "/api/tools/{name}", call_tool, Access.READ),
    Route("POST", "/think", think, Access.WRITE, query=InSession, body=Thought, result=ThoughtResult),
    Route("GET", "/sequence", sequence, Access.READ, query=NamedThoughtsQuery, result=Sequence),
    Route("POST", "/reset", reset, Access.WRITE, query=InSession, result=WasReset),
)
