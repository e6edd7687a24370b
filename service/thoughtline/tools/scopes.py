"""The operations that list scopes and page through their memories. Only REST offers them, to spare models."""

from collections.abc import Sequence
from contextlib import aclosing
from datetime import UTC, datetime
from typing import Annotated, Literal

import msgspec

from thoughtline.caller import Identity
from thoughtline.decoding import VERBATIM
from thoughtline.errors import Code, Failure
from thoughtline.service import Service
from thoughtline.tools import memory
from thoughtline.tools.cognitive import Call
from thoughtline.tools.memory import MAX_RESULTS, Shown, Tags, ToRecall
from thoughtline.tools.paging import DEFAULT_LIMIT, Cursor, Limit, Page, position


class PageQuery(msgspec.Struct):
    limit: Limit = None
    cursor: Cursor = None


class MemoriesQuery(PageQuery):
    cue: Annotated[str, VERBATIM] = ""
    tag: Tags = ()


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


async def list_scopes(service: Service, identity: Identity, query: PageQuery) -> ScopeList:
    sessions = await service.catalog.scopes(identity)
    written = {name: each.written for name, each in sessions.items()}
    uses, cursor = await service.memories.scopes(
        identity, written, query.limit or DEFAULT_LIMIT, position(query.cursor)
    )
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


async def list_memories(service: Service, call: Call, query: MemoriesQuery) -> MemoryList:
    if query.cue or any(query.tag):
        return await _search(service, call, query)
    shelves, page = service.memories.shelves, Page[Shown](call.caller, query.limit)
    visible = await shelves.visible(call.caller.identity, [call.scope])
    latest = await shelves.latest(list(visible), page.chunk + 1, position(query.cursor))
    if not latest and query.cursor is None:
        raise _no_such_scope()
    last = latest[: page.chunk][-1:]
    async with aclosing(shelves.read_each([(shelf, id) for _, id, shelf in latest[: page.chunk]])) as found:
        async for _, each in found:
            if not page.fill([Shown.of(each, call.caller)]):
                last = [row for row in latest if row[1] == each.memory_id]
                break
    return MemoryList(call.scope, page.items, None if last == latest[-1:] else str(last[0][0]))


async def erase(service: Service, call: Call) -> int:
    """Erases the memories that the caller may change, and returns how many. It fails if there are none."""
    if erased := await memory.erase_scope(service, call.caller, call.scope):
        return erased
    shelves = service.memories.shelves
    if await shelves.latest(list(await shelves.visible(call.caller.identity, [call.scope])), 1, None):
        raise Failure(Code.FORBIDDEN, "The memories of this scope are other people's. Ask them, or an admin.")
    raise _no_such_scope()


async def _search(service: Service, call: Call, query: MemoriesQuery) -> MemoryList:
    skip, most = position(query.cursor) or 0, min(query.limit or MAX_RESULTS, MAX_RESULTS)
    found = await memory.find(service, call, ToRecall(query.cue, tags=query.tag, max_results=most), skip)
    end = skip + (len(found.memories) or most)
    cursor = str(end) if end < found.total_found else None
    return MemoryList(call.scope, found.memories, cursor, found.total_found, found.ranked_by)


def _no_such_scope() -> Failure:
    return Failure(Code.NOT_FOUND, "No scope of that name holds any memory. GET /api/scopes lists those that do.")
