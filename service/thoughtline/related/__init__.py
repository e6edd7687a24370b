"""Finds the earlier sessions that are about the same thing as a new problem or a query.

They are an extra. So the search never fails its caller, keeps to its time, and does nothing on a busy worker.
"""

import asyncio
from collections.abc import Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from thoughtline.caller import Identity
from thoughtline.recall import Recall
from thoughtline.related.indexes import SessionIndexes
from thoughtline.related.load import Load
from thoughtline.store.sessions import lists
from thoughtline.store.sessions.attachments import Attachments
from thoughtline.store.sessions.catalog import Catalog
from thoughtline.store.sessions.history import History
from thoughtline.store.sessions.session import Session
from thoughtline.store.store import Store

if TYPE_CHECKING:
    from thoughtline.memory.embedder import Embedder
    from thoughtline.memory.index import Index

_AT_ONCE = 8


class Wanted(NamedTuple):
    text: str
    scopes: Sequence[str] | None
    """`None` for all."""
    exclude: Collection[str]
    most: int
    is_query: bool
    """Whether the text may be a few words that name a topic, and not the statement of a problem."""


class RelatedSessions:
    def __init__(
        self, recall: Recall, store: Store, catalog: Catalog, history: History, attachments: Attachments
    ) -> None:
        self._recall = recall
        self._store = store
        self._catalog = catalog
        self._load = Load()
        self._indexes = SessionIndexes(recall, catalog, history, attachments, self._load)
        self._preparing = 0

    def is_shed(self) -> bool:
        """Whether the worker is too busy to look for related sessions."""
        if self._preparing >= _AT_ONCE:
            self._load.overflow()
        return self._load.is_high()

    def prepare(
        self, identity: Identity, scopes: Sequence[str] | None, ignored: Collection[str] = (), patience: float = 0
    ) -> asyncio.Task[None]:
        """Loads the model and brings the indexes up to date, in the background. The task waits `patience` for that."""
        self._preparing += 1
        task = self._recall.cache.start(partial(self._prepare, identity, scopes, ignored, patience))
        task.add_done_callback(self._prepared)
        return task

    async def find(self, identity: Identity, wanted: Wanted, patience: float) -> list[Session]:
        """The likeliest first. After `patience` seconds, it makes do with what has been indexed so far."""
        await asyncio.wait([self.prepare(identity, wanted.scopes, wanted.exclude, patience)], timeout=patience)
        found = (self._indexes.cached(identity.tenant, name) for name in self._lists(identity, wanted.scopes))
        embedder = self._recall.model.loaded
        indexes = [cached.index for cached in found if cached and cached.suits(embedder) and len(cached.index)]
        if not indexes or self._load.is_high():
            return []
        ids = await self._recall.worker.run(identity.tenant, partial(_match, indexes, wanted, embedder))
        # An index may be behind, so what a caller gets is always read afresh, and checked for who may see it.
        return (await self._catalog.sessions(identity, list(dict.fromkeys(ids))))[: wanted.most]

    async def _prepare(
        self, identity: Identity, scopes: Sequence[str] | None, ignored: Collection[str], patience: float
    ) -> None:
        embedder = await self._recall.model.get()
        follow = partial(self._indexes.follow, identity, embedder=embedder, ignored=ignored)
        await self._recall.cache.wait([await follow(name) for name in self._lists(identity, scopes)], patience)

    def _prepared(self, _: object) -> None:
        self._preparing -= 1

    def _lists(self, identity: Identity, scopes: Sequence[str] | None) -> list[str]:
        audiences, names = lists.audiences(self._store, identity), lists.Lists(self._store, identity.tenant)
        return audiences if scopes is None else [names.scope(each, scope) for each in audiences for scope in scopes]


def _match(indexes: Sequence["Index"], wanted: Wanted, embedder: "Embedder | None") -> list[str]:
    from thoughtline.related.matching import related_ids  # On the worker's thread, since it imports numpy.

    return related_ids(indexes, wanted.text, embedder, wanted.exclude, wanted.most, wanted.is_query)
