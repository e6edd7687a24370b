"""Remembers and recalls. It joins the rules of `memory` to the store, and owns the model and the indexes."""

import heapq
from collections.abc import Sequence
from contextlib import aclosing
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from thoughtline.caller import Caller, Identity
from thoughtline.memory.model import Model
from thoughtline.memory.query import Hit, Query
from thoughtline.memory.record import Memory
from thoughtline.memory.trace import Trace
from thoughtline.recall.cache import IndexCache
from thoughtline.recall.indexes import ShelfIndexes
from thoughtline.recall.keeper import Analysis, Keeper, Kept, Told, analysing, readable
from thoughtline.recall.worker import Worker
from thoughtline.settings import Settings
from thoughtline.store.memories.keys import Shelf
from thoughtline.store.memories.memories import Memories

if TYPE_CHECKING:
    from thoughtline.memory.embedder import Embedder
    from thoughtline.memory.index import Index

_PATIENCE_SECONDS = 10
_SIMILAR = 3
_FACTS_CHARACTERS = 2**22


class Match(NamedTuple):
    memory: Memory
    scope: str
    hit: Hit


class Recalled(NamedTuple):
    matches: list[Match]
    total: int
    by_meaning: bool
    """Whether a model was at hand, and had embedded every memory that was searched."""


class Recall:
    """A method that takes `scopes` reads them all, and writes to the first."""

    def __init__(self, memories: Memories, settings: Settings) -> None:
        patience = min(_PATIENCE_SECONDS, settings.cognitive_timeout_ms / 3000)
        self.model = Model(settings.embedding_model, patience)
        self.worker = Worker()
        self.cache = IndexCache(self.worker, settings.memory_index_bytes)
        self.keeper = Keeper(memories)
        self._shelves = memories.shelves
        self._indexes = ShelfIndexes(memories, self.worker, self.cache, patience)

    async def remember(
        self, caller: Caller, scopes: Sequence[str], content: str, told: Told, replaces: str | None
    ) -> tuple[Kept, list[Memory]]:
        """What was stored, and the memories that it may outdate."""
        identity, embedder = caller.identity, await self.model.get()
        text = await self._analyse(identity, content, embedder)
        shelves = await self._shelves.visible(identity, scopes)
        # The search comes before the write, so that a call which fails in it stores nothing.
        indexes = await self._indexes.current(identity, list(shelves), embedder)
        search = partial(_similar, [cached.index for cached in indexes.values()], text.trace, embedder)
        hits = await self.worker.run(identity.tenant, search) if indexes else []
        alike = await self._read(shelves, list(indexes), hits[: _SIMILAR + 2])
        if replaces:
            kept = await self.keeper.change(caller, scopes, replaces, told, text)
        else:
            kept = await self.keeper.add(caller, scopes[0], told, text)
        others = [each.memory for each in alike if each.hit.id not in (kept.memory.memory_id, replaces)]
        return kept, others[:_SIMILAR]

    async def edit(self, caller: Caller, scope: str, id: str, content: str | None, told: Told) -> Kept:
        content = content or readable(await self.keeper.changeable(caller.identity, [scope], id)).content
        text = await self._analyse(caller.identity, content, await self.model.get())
        return await self.keeper.change(caller, [scope], id, told, text)

    async def recall(self, identity: Identity, scopes: Sequence[str], query: Query) -> Recalled:
        embedder = await self.model.get()
        shelves = await self._shelves.visible(identity, scopes)
        cached = await self._indexes.current(identity, list(shelves), embedder)
        if not cached:
            return Recalled([], 0, embedder is not None)
        await self.cache.wait(list(cached.values()))
        indexes = [each.index for each in cached.values()]
        hits, total = await self.worker.run(identity.tenant, partial(_rank, indexes, query, embedder))
        matches = await self._read(shelves, list(cached), hits)
        by_meaning = embedder is not None and not any(index.has_outdated for index in indexes)
        return Recalled(matches, total - len(hits) + len(matches), by_meaning)

    async def facts(self, identity: Identity, scopes: Sequence[str], count: int) -> list[Memory]:
        """The most important semantic memories, newest first among equals. It needs neither an index nor the model."""
        best: list[Memory] = []
        for shelf in await self._shelves.visible(identity, scopes):
            kinds, room = await self._shelves.kinds_and_owners(shelf), _FACTS_CHARACTERS
            ids = await self._shelves.ids(shelf) if kinds else []
            latest = [id for id in reversed(ids) if id in kinds and kinds[id][0] == "semantic"]
            async with aclosing(self._shelves.read(shelf, latest)) as chunks:
                async for chunk in chunks:
                    best = heapq.nlargest(count, best + chunk, key=lambda memory: (memory.importance, memory.fresh_at))
                    if (room := room - sum(len(memory.content) for memory in chunk)) < 0:
                        break
        return best

    async def close(self) -> None:
        await self.cache.close()
        self.worker.close()

    async def _analyse(self, identity: Identity, content: str, embedder: "Embedder | None") -> Analysis:
        identity.limits.check_text(content, "content")  # It is refused before it is embedded.
        return await self.worker.run_steps(identity.tenant, analysing(content, embedder))

    async def _read(self, scopes: dict[Shelf, str], searched: Sequence[Shelf], hits: Sequence[Hit]) -> list[Match]:
        by_key = {(searched[hit.place], hit.id): hit for hit in hits}
        found = self._shelves.read_each(list(by_key))
        return [Match(memory, scopes[shelf], by_key[shelf, memory.memory_id]) async for shelf, memory in found]


# These run on the worker's thread, and so do their imports of numpy.


def _rank(indexes: Sequence["Index"], query: Query, embedder: "Embedder | None") -> tuple[list[Hit], int]:
    from thoughtline.memory.ranking import rank

    return rank(indexes, query, embedder)


def _similar(indexes: Sequence["Index"], trace: Trace, embedder: "Embedder | None") -> list[Hit]:
    from thoughtline.memory.ranking import similar

    return similar(indexes, trace, embedder)
