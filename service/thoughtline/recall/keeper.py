"""Stores, edits and deletes memories, by the rules on who may change what.

Each operation reads, decides and commits. If another write came between, it starts again.
"""

import secrets
import time
from collections.abc import Generator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from thoughtline.caller import Caller, Identity
from thoughtline.errors import Code, Failure
from thoughtline.memory.record import Kind, Memory, distinct_tags, wording_of
from thoughtline.memory.trace import Trace, tracing
from thoughtline.store.damage import damaged
from thoughtline.store.memories.keys import SHARED, Shelf
from thoughtline.store.memories.memories import Memories
from thoughtline.store.memories.shelves import NOBODY, Held
from thoughtline.store.memories.writer import Draft

if TYPE_CHECKING:
    from thoughtline.memory.embedder import Embedder


class Told(NamedTuple):
    """What a caller says of a memory. What is `None` comes from the memory that it changes, or has a default."""

    type: Kind | None = None
    importance: float | None = None
    tags: Sequence[str] | None = None
    shared: bool | None = None
    context: Mapping[str, Any] | None = None


class Analysis(NamedTuple):
    """What is computed from a content. It is made once, off the event loop, however often the write is retried."""

    content: str
    trace: Trace
    wording: str


class Kept(NamedTuple):
    memory: Memory
    was_known: bool
    changed_sharing: bool


def analysing(content: str, embedder: "Embedder | None") -> Generator[None, None, Analysis]:
    trace = yield from tracing(content, embedder)
    yield
    return Analysis(content, trace, wording_of(content))


def can_change(identity: Identity, memory: Memory) -> bool:
    return not identity.read_only and (identity.sees_all or memory.owner in (None, identity.person))


class Keeper:
    def __init__(self, memories: Memories) -> None:
        self._shelves, self._writer = memories.shelves, memories.writer

    async def add(self, caller: Caller, scope: str, told: Told, text: Analysis) -> Kept:
        """Stores a new memory, or strengthens the one that holds its fact."""
        new = _new_memory(caller, told, text)
        while True:
            known = await self._shelves.knowing(caller.identity.tenant, scope, new, text.wording)
            memory, was_private = new, bool(new.owner)
            if known and known.memory:
                was_private = known.memory.private
                memory = _shared_as(known.memory.strengthened(new), told.shared)
            if await self._commit(caller.identity, [known] if known else [], scope, memory, text):
                return Kept(memory, memory.memory_id != new.memory_id, memory.private != was_private)

    async def change(self, caller: Caller, scopes: Sequence[str], id: str, told: Told, text: Analysis) -> Kept:
        """Gives a memory a successor with the same owner, sharing and scope. With the same content, it is edited."""
        identity, new = caller.identity, _new_memory(caller, told, text)
        while True:
            held = await self.changeable(identity, scopes, id)
            old = readable(held)
            scope = next(name for name in scopes if self._shelves.scope_digest(name) == held.shelf.scope_digest)
            edited = replace(
                _shared_as(old, told.shared),
                type=told.type or old.type,
                importance=old.importance if told.importance is None else told.importance,
                tags=old.tags if told.tags is None else new.tags,
            )
            if text.content == old.content:
                memory = replace(edited, context=old.context | new.context)
            else:
                kept = {name: getattr(edited, name) for name in ("type", "importance", "tags", "owner", "private")}
                context = {name: value for name, value in old.context.items() if name not in ("timestamp", "earlier")}
                memory = replace(new, context=context | new.context, **kept).succeeding(old)

            removed = [held]
            twin = await self._shelves.knowing(identity.tenant, scope, memory, text.wording)
            if twin is None and memory.memory_id != old.memory_id:
                # A caller who has seen `similar` sends the same text again, which is by then a memory of their own.
                twin = await self._shelves.knowing(identity.tenant, scopes[0], new, text.wording)
            if twin and twin.id != held.id:
                removed.append(twin)
                memory = _joined(twin.memory, memory).succeeding(old) if twin.memory else memory
            if await self._commit(identity, removed, scope, memory, text):
                return Kept(memory, memory.memory_id != new.memory_id, memory.private != old.private)

    async def forget(self, identity: Identity, scopes: Sequence[str], id: str) -> None:
        held = await self.changeable(identity, scopes, id)
        while not await self._writer.commit(identity.tenant, identity.limits, [held]):
            if await self._shelves.find(identity, scopes, id) is None:
                return  # Most likely this deletion did succeed, and its reply was lost.
            held = await self.changeable(identity, scopes, id)

    async def erase_scope(self, identity: Identity, scope: str) -> int:
        """Erases the memories of a scope that `identity` may change, and returns how many."""
        erased = 0
        for shelf in await self._shelves.visible(identity, [scope]):
            if identity.sees_all or shelf.holder != SHARED:
                erased += await self._writer.erase(shelf)
                continue
            tried = set[str]()
            while owners := await self._changeable_owners(identity, shelf):
                tried.update(owners)
                async for chunk in self._shelves.held(shelf, owners):
                    await self._writer.commit(identity.tenant, identity.limits, chunk)
            erased += len(tried)
        return erased

    async def current(self, identity: Identity, scopes: Sequence[str], id: str) -> Held:
        held = await self._shelves.find(identity, scopes, id)
        if held is None:
            message = "This scope has no memory with that id. It may be forgotten already, or be in another scope."
            raise Failure(Code.NOT_FOUND, message, field="memory_id")
        if held.id != id:
            message = f"That memory has been replaced. The current one is {held.id}."
            raise Failure(Code.CONFLICT, message, field="memory_id", extra={"current": held.id})
        return held

    async def changeable(self, identity: Identity, scopes: Sequence[str], id: str) -> Held:
        held = await self.current(identity, scopes, id)
        if not self._may_change(identity, held.owner):
            message = "Only its owner or an admin may change or delete that memory. Remember your own version instead."
            raise Failure(Code.FORBIDDEN, message, field="memory_id")
        return held

    def _may_change(self, identity: Identity, owner: str) -> bool:
        return identity.sees_all or owner in (NOBODY, self._shelves.person_digest(identity.tenant, identity.person))

    async def _changeable_owners(self, identity: Identity, shelf: Shelf) -> dict[str, str]:
        """The id of each memory on a shelf that `identity` may change, with the digest of its owner."""
        found = await self._shelves.kinds_and_owners(shelf)
        allowed = {owner for owner in {owner for _, owner in found.values()} if self._may_change(identity, owner)}
        return {id: owner for id, (_, owner) in found.items() if owner in allowed}

    async def _commit(
        self, identity: Identity, removed: list[Held], scope: str, memory: Memory, text: Analysis
    ) -> bool:
        memory.check_size(identity.limits)
        draft = Draft(scope, memory, text.trace, text.wording)
        return await self._writer.commit(identity.tenant, identity.limits, removed, [draft])


def readable(held: Held) -> Memory:
    if held.memory is None:
        raise damaged(f"the memory {held.id}")
    return held.memory


def _new_memory(caller: Caller, told: Told, text: Analysis) -> Memory:
    arrival, context = time.time_ns() // 1000, dict(told.context or {})
    when = stated if isinstance(stated := context.get("timestamp"), int) else arrival // 1000
    return Memory(
        memory_id=secrets.token_hex(8),
        content=text.content,
        type=told.type or "episodic",
        importance=0.5 if told.importance is None else told.importance,
        timestamp=when,
        fresh_at=when,
        arrival=arrival,
        tags=distinct_tags(told.tags or ()),
        context=context,
        author=caller.author,
        person=caller.identity.person,
        owner=caller.identity.owner,
        private=bool(caller.identity.owner) and not told.shared,
    )


def _joined(twin: Memory, successor: Memory) -> Memory:
    """One memory for two that state the same fact. It keeps the id and history of the one that was there first."""
    return replace(
        successor,
        memory_id=twin.memory_id,
        arrival=twin.arrival,
        importance=max(twin.importance, successor.importance),
        tags=distinct_tags(twin.tags + successor.tags),
        context=twin.context | successor.context,
        replaced=twin.replaced,
    )


def _shared_as(memory: Memory, shared: bool | None) -> Memory:
    """Applies `shared` if it is given. A memory with no owner cannot be private, so it stays as it is."""
    return memory if shared is None or not memory.owner else replace(memory, private=not shared)
