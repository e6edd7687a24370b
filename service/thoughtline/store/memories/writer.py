"""Changes shelves. What to change is decided in Python, and Redis applies it only if nothing has moved meanwhile."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from thoughtline.decoding import MAX_COUNT
from thoughtline.errors import Code, Failure
from thoughtline.memory.record import Memory, wording_of
from thoughtline.memory.trace import Trace, traced
from thoughtline.settings import Limits
from thoughtline.store.memories import scripts
from thoughtline.store.memories.keys import Shelf
from thoughtline.store.memories.shelves import Held, Shelves, read_trace
from thoughtline.store.registry import Registry
from thoughtline.store.store import Store

UNLIMITED = Limits(tenant_bytes=MAX_COUNT, episodic_memories=MAX_COUNT, semantic_memories=MAX_COUNT)


class Draft(NamedTuple):
    """A memory to store, with what has been worked out from its content."""

    scope: str
    memory: Memory
    trace: Trace
    wording: str

    @classmethod
    def unembedded(cls, scope: str, memory: Memory) -> "Draft":
        """A draft without vectors. The first recall in its scope adds them."""
        return cls(scope, memory, traced(memory.content), wording_of(memory.content))


class Writer:
    def __init__(self, store: Store, registry: Registry, shelves: Shelves) -> None:
        self._redis, self._vault = store.redis, store.vault
        self._registry = registry
        self._shelves = shelves
        # An index takes up to a third more than the traces that it is built from.
        self._index_limit = store.settings.memory_index_bytes * 3 // 4

    async def commit(self, tenant: str, limits: Limits, removed: Sequence[Held], added: Sequence[Draft] = ()) -> bool:
        """Removes and adds, all or nothing. If another write came between, it returns False: read again."""
        if not (removed or added):
            return True
        if added:
            await self._registry.enrol(tenant)
        targets = [self._shelves.shelf_for(tenant, draft.scope, draft.memory) for draft in added]
        shelves = list(dict.fromkeys([*(held.shelf for held in removed), *targets]))
        result = await scripts.commit(
            self._redis,
            quota=limits.tenant_bytes,
            index_limit=self._index_limit,
            episodic_limit=limits.episodic_memories,
            semantic_limit=limits.semantic_memories,
            shelves=shelves,
            removals=[scripts.Removal(shelves.index(held.shelf) + 1, held.id, held.seen) for held in removed],
            additions=[
                self._addition(tenant, shelves.index(shelf) + 1, shelf, draft)
                for shelf, draft in zip(targets, added, strict=True)
            ],
        )
        if result in ("done", "conflict"):
            return result == "done"
        raise _refusal(result, limits)

    async def erase(self, shelf: Shelf) -> int:
        """Returns how many memories it held. They are counted first, since the script's reply may be lost."""
        count = int(await self._redis.call("ZCARD", shelf.order))
        await scripts.erase(self._redis, shelf=shelf)
        return count

    async def keep_traces(self, shelf: Shelf, renewed: Sequence[tuple[Trace, Trace]], quota: int) -> None:
        """Swaps old traces for new, to save other nodes the work. It is no change to a memory, so it is not logged."""
        by_id = {old.id: (old, new) for old, new in renewed}
        async for chunk in self._shelves.fields(shelf.traces, list(by_id)):
            rewrites = [
                scripts.Rewrite(id, sealed, self._seal_trace(shelf, by_id[id][1]))
                for id, sealed in chunk.items()
                if self._shelves.open(read_trace, sealed, shelf.traces, id) == by_id[id][0]
            ]
            await self.rewrite(shelf, shelf.traces, rewrites, quota)

    async def rewrite(self, shelf: Shelf, hash: str, rewrites: Sequence[scripts.Rewrite], quota: int) -> int:
        if not rewrites:
            return 0
        return await scripts.rewrite(self._redis, shelf=shelf, hash=hash, quota=quota, rewrites=rewrites)

    def _addition(self, tenant: str, place: int, shelf: Shelf, draft: Draft) -> scripts.Addition:
        memory = draft.memory
        fact = self._shelves.fact_digest(shelf, memory, draft.wording)
        owner = self._shelves.person_digest(tenant, memory.owner)
        return scripts.Addition(
            place,
            memory.memory_id,
            " ".join([memory.type, fact, owner, *(version.memory_id for version in memory.replaced)]),
            memory.arrival,
            self._vault.seal(draft.scope.encode(), shelf.scope),
            self._vault.seal(msgspec.json.encode(memory), shelf.memories),
            self._seal_trace(shelf, draft.trace.of_memory(memory)),
        )

    def _seal_trace(self, shelf: Shelf, trace: Trace) -> bytes:
        return self._vault.seal(msgspec.msgpack.encode(trace), shelf.traces)


def _refusal(result: str, limits: Limits) -> Failure:
    reasons = {
        kind: f"This scope has its {count} {kind} memories (COGNITIVE_{kind.upper()}_MEMORY_SIZE)."
        for kind, count in (("episodic", limits.episodic_memories), ("semantic", limits.semantic_memories))
    } | {
        "index": "This scope is as large as a node can search (THOUGHTLINE_MEMORY_INDEX_BYTES).",
        "quota": f"This tenant has stored its {limits.tenant_bytes} bytes (THOUGHTLINE_TENANT_BYTES).",
    }
    return Failure(Code.QUOTA_EXCEEDED, f"{reasons[result]} Forget some memories, or raise the limit.")
