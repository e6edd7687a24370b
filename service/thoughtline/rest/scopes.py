"""The REST routes that list scopes, and read, edit and erase their memories."""

import math

import msgspec
from msgspec.structs import replace

from thoughtline.decoding import Text, decode_json
from thoughtline.http.request import Request
from thoughtline.http.route import Access, Route
from thoughtline.memory.record import Kind, Share
from thoughtline.recall.keeper import Told, readable
from thoughtline.rest.sessions import once
from thoughtline.tools import memory, scopes
from thoughtline.tools.cognitive import Call
from thoughtline.tools.memory import Shown, Tags, ToForget
from thoughtline.tools.scopes import MemoriesQuery, MemoryList, PageQuery, ScopeList


class MemoryChanges(msgspec.Struct):
    content: Text | None = None
    type: Kind | None = None
    importance: Share | None = None
    tags: Tags | None = None
    shared: bool | None = None


class Erased(msgspec.Struct):
    success: bool
    erased: int
    """How many memories went."""


async def list_scopes(request: Request) -> ScopeList:
    """Lists the scopes that hold memories or sessions, latest changed first."""
    return await scopes.list_scopes(request.service, request.identity, request.decode_query(PageQuery, strict=True))


async def list_memories(request: Request) -> MemoryList:
    """A page of a scope's memories, newest first. With `cue` or `tag`, of all that `recall` finds, best first."""
    return await scopes.list_memories(request.service, _call(request), request.decode_query(MemoriesQuery, strict=True))


async def read_memory(request: Request) -> Shown:
    """One memory, with its history."""
    call = _call(request)
    held = await request.service.recall.keeper.current(request.identity, call.read_scopes, request.path["id"])
    return Shown.of(readable(held), call.caller)


async def update_memory(request: Request) -> Shown:
    """Changes a memory. New `content` makes a successor with a new id, and keeps the old text as its history."""
    call, changes = _call(request), decode_json(MemoryChanges, await request.body())
    told = Told(changes.type, changes.importance, changes.tags, changes.shared)
    caller = request.caller()

    async def edit() -> Shown:
        if caller.receipt:
            caller.receipt.quotes = True
        return await memory.edit(request.service, call.caller, call.scope, request.path["id"], changes.content, told)

    return await once(request, caller, changes, Shown, edit)


async def erase_scope(request: Request) -> Erased:
    """Erases the memories of a scope that the caller may change. Those that teammates have shared stay."""

    async def erase() -> Erased:
        return Erased(True, await scopes.erase(request.service, _call(request)))

    return await once(request, request.caller(), None, Erased, erase)


async def erase_memory(request: Request) -> Erased:
    """Erases one memory with its history, as the tool `forget` does."""

    async def erase() -> Erased:
        await memory.forget(request.service, _call(request), ToForget(request.path["id"]))
        return Erased(True, 1)

    return await once(request, request.caller(), None, Erased, erase)


def _call(request: Request) -> Call:
    """The scope in the path is pinned. Spaces around it are dropped, which lets a browser name the scope `..`."""
    scope = request.path["name"].strip()
    return Call(replace(request.caller(), scope=scope), scope, math.inf)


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
