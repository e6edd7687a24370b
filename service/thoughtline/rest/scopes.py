"""The REST routes that list and erase memory scopes and their memories."""

from contextlib import aclosing
from datetime import UTC, datetime

import msgspec

from thoughtline.errors import Code, Failure
from thoughtline.http.request import Request
from thoughtline.http.route import Access, Route
from thoughtline.rest.sessions import once
from thoughtline.store.memories.memories import Scope
from thoughtline.tools.memory import Shown, no_such_memory
from thoughtline.tools.paging import DEFAULT_LIMIT, Cursor, Limit, Page, position


class PageQuery(msgspec.Struct):
    limit: Limit = None
    cursor: Cursor = None


class ScopeListing(msgspec.Struct, rename="camel"):
    name: str
    episodic_count: int
    semantic_count: int
    bytes: int
    updated_at: datetime


class ScopeList(msgspec.Struct, rename="camel", omit_defaults=True):
    scopes: list[ScopeListing]
    next_cursor: str | None = None


class MemoryList(msgspec.Struct, rename="camel", omit_defaults=True):
    scope: str
    memories: list[Shown]
    next_cursor: str | None = None


class Erased(msgspec.Struct):
    success: bool
    erased: int
    """How many memories went."""


async def list_scopes(request: Request) -> ScopeList:
    """Lists the scopes that hold memories, latest changed first."""
    query = request.decode_query(PageQuery)
    limit = query.limit or DEFAULT_LIMIT
    found = await request.service.memories.scopes(request.identity.tenant, limit + 1, before=position(query.cursor))
    listed = [
        ScopeListing(use.name, use.episodic, use.semantic, use.bytes, datetime.fromtimestamp(use.written / 1e6, UTC))
        for use in found[:limit]
    ]
    return ScopeList(listed, str(found[limit - 1].written) if len(found) > limit else None)


async def list_memories(request: Request) -> MemoryList:
    """A page of a scope's memories, newest first. To search them, call the tool `recall`."""
    query, scope, memories = request.decode_query(PageQuery), _scope(request), request.service.memories
    page = Page[Shown](request.caller(), query.limit)
    arrivals = await memories.arrivals(scope, page.chunk + 1, before=position(query.cursor))
    if not arrivals and query.cursor is None:
        raise _no_such_scope()
    ids = list(arrivals)
    last = ids[: page.chunk][-1:]
    async with aclosing(memories.read(scope, ids[: page.chunk])) as chunks:
        async for chunk in chunks:
            if not page.fill(map(Shown.of, chunk)):
                last = [page.items[-1].memory_id]
                break
    return MemoryList(scope.name, page.items, None if last == ids[-1:] else str(arrivals[last[0]]))


async def erase_scope(request: Request) -> Erased:
    """Erases a scope with all its memories."""

    async def erase() -> Erased:
        if erased := await request.service.memories.erase_scope(_scope(request)):
            return Erased(True, erased)
        raise _no_such_scope()

    return await once(request, request.caller(), None, Erased, erase)


async def erase_memory(request: Request) -> Erased:
    """Erases one memory, as the tool `forget` does."""

    async def erase() -> Erased:
        if await request.service.memories.forget(_scope(request), request.path["id"]):
            return Erased(True, 1)
        raise no_such_memory()

    return await once(request, request.caller(), None, Erased, erase)


def _scope(request: Request) -> Scope:
    return request.service.memories.scope(request.identity.tenant, request.path["name"].strip())


def _no_such_scope() -> Failure:
    return Failure(Code.NOT_FOUND, "No scope of that name holds any memory. GET /api/scopes lists those that do.")


ROUTES = (
    Route("GET", "/api/scopes", list_scopes, Access.READ, query=PageQuery, result=ScopeList),
    Route("GET", "/api/scopes/{name}", list_memories, Access.READ, query=PageQuery, result=MemoryList),
    Route("DELETE", "/api/scopes/{name}", erase_scope, Access.WRITE, result=Erased),
    Route("GET", "/api/scopes/{name}/memories", list_memories, Access.READ, query=PageQuery, result=MemoryList),
    Route("DELETE", "/api/scopes/{name}/memories/{id}", erase_memory, Access.WRITE, result=Erased),
)
