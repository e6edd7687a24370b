"""The REST routes that list scopes, and read, edit and erase their memories."""

import math
from collections.abc import Sequence
from contextlib import aclosing
from datetime import UTC, datetime
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from thoughtline.decoding import VERBATIM, Text, decode_json
from thoughtline.errors import Code, Failure
from thoughtline.http.request import Request
from thoughtline.http.route import Access, Route
from thoughtline.memory.record import Kind, Share
from thoughtline.recall.keeper import Told, readable
from thoughtline.rest.sessions import once
from thoughtline.tools import memory
from thoughtline.tools.cognitive import Turn
from thoughtline.tools.memory import MAX_RESULTS, Shown, Tags, ToForget, ToRecall
from thoughtline.tools.paging import DEFAULT_LIMIT, Cursor, Limit, Page, position


class PageQuery(msgspec.Struct):
    limit: Limit = None
    cursor: Cursor = None


class MemoriesQuery(PageQuery):
    cue: Annotated[str, VERBATIM] = ""
    tag: Tags = ()


class MemoryChanges(msgspec.Struct):
    content: Text | None = None
    type: Kind | None = None
    importance: Share | None = None
    tags: Tags | None = None
    shared: bool | None = None


class ScopeListing(msgspec.Struct, rename="camel"):
    name: str
    episodic_count: int
    semantic_count: int
    bytes: int
    updated_at: datetime
    session_count: int


class ScopeList(msgspec.Struct, rename="camel", omit_defaults=True):
    scopes: list[ScopeListing]
    next_cursor: str | None = None


class MemoryList(msgspec.Struct, rename="camel", omit_defaults=True):
    scope: str
    memories: Sequence[Shown]
    """With a `cue` or a `tag`, each also has the `activation` and `associations` that `recall` gives."""
    next_cursor: str | None = None
    total_found: int | None = None
    ranked_by: Literal["meaning", "words"] | None = None


class Erased(msgspec.Struct):
    success: bool
    erased: int
    """How many memories went."""


async def list_scopes(request: Request) -> ScopeList:
    """Lists the scopes that hold memories or sessions, latest changed first."""
    query, service = request.decode_query(PageQuery, strict=True), request.service
    sessions = await service.catalog.scopes(request.identity)
    written = {name: each.written for name, each in sessions.items()}
    limit, before = query.limit or DEFAULT_LIMIT, position(query.cursor)
    uses, cursor = await service.memories.scopes(request.identity, written, limit, before)
    listed = [
        ScopeListing(
            use.name,
            use.episodic,
            use.semantic,
            use.bytes,
            datetime.fromtimestamp(use.written / 1e6, UTC),
            sessions[use.name].sessions if use.name in sessions else 0,
        )
        for use in uses
    ]
    return ScopeList(listed, None if cursor is None else str(cursor))


async def list_memories(request: Request) -> MemoryList:
    """A page of a scope's memories, newest first. With `cue` or `tag`, of all that `recall` finds, best first."""
    query, turn = request.decode_query(MemoriesQuery, strict=True), _turn(request)
    if query.cue or any(query.tag):
        return await _search(request, turn, query)
    shelves, page = request.service.memories.shelves, Page[Shown](turn.caller, query.limit)
    visible = await shelves.visible(request.identity, [turn.scope])
    latest = await shelves.latest(list(visible), page.chunk + 1, position(query.cursor))
    if not latest and query.cursor is None:
        raise _no_such_scope()
    last = latest[: page.chunk][-1:]
    async with aclosing(shelves.read_each([(shelf, id) for _, id, shelf in latest[: page.chunk]])) as found:
        async for _, each in found:
            if not page.fill([Shown.of(each, turn.caller)]):
                last = [row for row in latest if row[1] == each.memory_id]
                break
    return MemoryList(turn.scope, page.items, None if last == latest[-1:] else str(last[0][0]))


async def read_memory(request: Request) -> Shown:
    """One memory, with its history."""
    turn = _turn(request)
    held = await request.service.recall.keeper.current(request.identity, turn.read_scopes, request.path["id"])
    return Shown.of(readable(held), turn.caller)


async def update_memory(request: Request) -> Shown:
    """Changes a memory. New `content` makes a successor with a new id, and keeps the old text as its history."""
    turn, changes = _turn(request), decode_json(MemoryChanges, await request.body())
    told = Told(changes.type, changes.importance, changes.tags, changes.shared)
    caller = request.caller()

    async def edit() -> Shown:
        if caller.receipt:
            caller.receipt.quotes = True
        return await memory.edit(request.service, turn.caller, turn.scope, request.path["id"], changes.content, told)

    return await once(request, caller, changes, Shown, edit)


async def erase_scope(request: Request) -> Erased:
    """Erases the memories of a scope that the caller may change. Those that teammates have shared stay."""
    turn = _turn(request)

    async def erase() -> Erased:
        if erased := await memory.erase_scope(request.service, turn.caller, turn.scope):
            return Erased(True, erased)
        shelves = request.service.memories.shelves
        if await shelves.latest(list(await shelves.visible(request.identity, [turn.scope])), 1, None):
            raise Failure(Code.FORBIDDEN, "The memories of this scope are other people's. Ask them, or an admin.")
        raise _no_such_scope()

    return await once(request, request.caller(), None, Erased, erase)


async def erase_memory(request: Request) -> Erased:
    """Erases one memory with its history, as the tool `forget` does."""

    async def erase() -> Erased:
        await memory.forget(request.service, _turn(request), ToForget(request.path["id"]))
        return Erased(True, 1)

    return await once(request, request.caller(), None, Erased, erase)


async def _search(request: Request, turn: Turn, query: MemoriesQuery) -> MemoryList:
    skip, most = position(query.cursor) or 0, min(query.limit or MAX_RESULTS, MAX_RESULTS)
    found = await memory.find(request.service, turn, ToRecall(query.cue, tags=query.tag, max_results=most), skip)
    end = skip + (len(found.memories) or most)
    cursor = str(end) if end < found.total_found else None
    return MemoryList(turn.scope, found.memories, cursor, found.total_found, found.ranked_by)


def _turn(request: Request) -> Turn:
    """The scope in the path is pinned. Spaces around it are dropped, which lets a browser name the scope `..`."""
    scope = request.path["name"].strip()
    return Turn(replace(request.caller(), scope=scope), scope, math.inf)


def _no_such_scope() -> Failure:
    return Failure(Code.NOT_FOUND, "No scope of that name holds any memory. GET /api/scopes lists those that do.")


_MEMORY = "/api/scopes/{name}/memories/{id}"

ROUTES = (
    Route("GET", "/api/scopes", list_scopes, Access.READ, query=PageQuery, result=ScopeList),
    Route("GET", "/api/scopes/{name}", list_memories, Access.READ, query=MemoriesQuery, result=MemoryList),
    Route("DELETE", "/api/scopes/{name}", erase_scope, Access.WRITE, result=Erased),
    Route("GET", "/api/scopes/{name}/memories", list_memories, Access.READ, query=MemoriesQuery, result=MemoryList),
    Route("GET", _MEMORY, read_memory, Access.READ, result=Shown),
    Route("PATCH", _MEMORY, update_memory, Access.WRITE, body=MemoryChanges, result=Shown),
    Route("DELETE", _MEMORY, erase_memory, Access.WRITE, result=Erased),
)
