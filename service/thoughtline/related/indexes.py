"""Keeps an index of gists in step with a list of sessions.

A list is ordered by last write, so most changes are at its end. Sessions that join it further back, as imported ones
do, or that leave it, show in its size, and then the whole list is compared.
"""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from thoughtline.caller import Identity
from thoughtline.memory.trace import Trace
from thoughtline.recall import Recall
from thoughtline.recall.cache import Cached
from thoughtline.recall.worker import LONG
from thoughtline.related import gists
from thoughtline.related.load import Load
from thoughtline.store.sessions.attachments import Attachments
from thoughtline.store.sessions.catalog import Catalog
from thoughtline.store.sessions.history import History
from thoughtline.store.sessions.lists import Listed
from thoughtline.store.sessions.session import Session

if TYPE_CHECKING:
    from thoughtline.memory.embedder import Embedder

MAX_SESSIONS = 20_000
"""Of a longer list, only the latest are searched."""
_PAGE = 200
_MADE_AT_ONCE = 20
_SLACK = 1.1
_COMPARE_SECONDS = 600
_PATIENCE, _PATIENCE_WITH_A_BACKLOG = 1.0, 0.1
"""For how many seconds searches wait for indexing. A page of changes is done in that time, but a backlog is not."""


@dataclass
class _Progress:
    written: dict[str, int] = field(default_factory=dict)
    """The sessions that have been dealt with, and their last write at that time."""
    until: int = 0
    """Every session that was last written up to this time (µs) has been dealt with."""
    left_out: int = 0
    """How many sessions were too old to be among the latest `MAX_SESSIONS`."""
    compare_at: float = 0
    """When the whole list is next compared with the index, even if its size fits."""

    def fits(self, size: int) -> bool:
        """Whether a list that has `size` sessions, apart from its new ones, can be followed from its end alone."""
        known = len(self.written)
        is_in_step = size <= known + self.left_out <= size * _SLACK and known <= MAX_SESSIONS * _SLACK
        return is_in_step and time.monotonic() < self.compare_at


class SessionIndexes:
    def __init__(
        self, recall: Recall, catalog: Catalog, history: History, attachments: Attachments, load: Load
    ) -> None:
        self._worker, self._cache = recall.worker, recall.cache
        self._catalog = catalog
        self._history = history
        self._attachments = attachments
        self._load = load

    def cached(self, tenant: str, name: str) -> Cached | None:
        return self._cache.get((tenant, name))

    async def follow(
        self, identity: Identity, name: str, embedder: "Embedder | None", ignored: Collection[str]
    ) -> Cached:
        """Starts to bring a list's index up to date, unless all that has changed is `ignored`."""
        tenant, cached = identity.tenant, self.cached(identity.tenant, name)
        if cached is None or not cached.suits(embedder):
            created = await self._cache.create(tenant, embedder)
            if (cached := self.cached(tenant, name)) is None or not cached.suits(embedder):
                cached, created.seen = created, _Progress()
                self._cache.put((tenant, name), cached)
        progress: _Progress = cached.seen
        changed, size = await self._catalog.written_after(tenant, name, progress.until, _PAGE)
        known = size - sum(each.id not in progress.written for each in changed)
        if len(changed) == _PAGE or not progress.fits(known):
            patience = _PATIENCE_WITH_A_BACKLOG if len(changed) == _PAGE else _PATIENCE
            self._cache.complete(cached, partial(self._compare, identity, name, cached, embedder), patience)
            return cached
        # A session that has only just begun is left for later, when it will have changed anyway.
        while changed and changed[-1].id in ignored:
            changed.pop()
        if changed:
            self._cache.complete(cached, partial(self._take, identity, name, cached, changed, embedder), _PATIENCE)
        return cached

    async def _compare(self, identity: Identity, name: str, cached: Cached, embedder: "Embedder | None") -> None:
        if self._load.is_high():
            return
        progress: _Progress = cached.seen
        listed = await self._catalog.walk(identity.tenant, name)
        latest = listed[-MAX_SESSIONS:]
        gone = progress.written.keys() - {each.id for each in latest}
        await self._worker.run(identity.tenant, partial(cached.index.update, [], gone), LONG)
        for id in gone:
            del progress.written[id]
        progress.left_out = len(listed) - len(latest)
        if await self._take(identity, name, cached, latest, embedder):
            progress.compare_at = time.monotonic() + _COMPARE_SECONDS

    async def _take(
        self, identity: Identity, name: str, cached: Cached, listed: Sequence[Listed], embedder: "Embedder | None"
    ) -> bool:
        """Indexes the latest first, and says whether it got through them all."""
        tenant, progress = identity.tenant, cached.seen
        due = [each for each in reversed(listed) if progress.written.get(each.id) != each.written]
        lacking = []
        for first in range(0, len(due), _PAGE):
            some = due[first : first + _PAGE]
            stored = await self._attachments.gists(tenant, [each.id for each in some])
            found = {each: gist for each in some if (gist := gists.decode(stored.get(each.id, b"")))}
            ready = {
                each: gist for each, gist in found.items() if _shows(gist, each) and not cached.index.is_outdated(gist)
            }
            lacking += [each for each in some if each not in ready]
            if not await self._add(tenant, name, cached, list(ready), list(ready.values())):
                return False
        for first in range(0, len(lacking), _MADE_AT_ONCE):
            made = await self._make(tenant, some := lacking[first : first + _MADE_AT_ONCE], embedder)
            goes_on = await self._add(tenant, name, cached, some, [gist for _, gist in made])
            if not identity.read_only:
                self._cache.start(partial(self._keep, identity, made))
            if not goes_on:
                return False
        progress.until = listed[-1].written if listed else 0
        return True

    async def _add(self, tenant: str, name: str, cached: Cached, done: Sequence[Listed], made: Sequence[Trace]) -> bool:
        """Puts gists in the index. It returns False if indexing should stop: the index is gone, or the worker busy."""
        if done:
            await self._worker.run(tenant, partial(cached.index.update, made, [each.id for each in done]))
            cached.seen.written.update((each.id, each.written) for each in done)
        if self.cached(tenant, name) is not cached:
            return False
        self._cache.put((tenant, name), cached)
        return not self._load.is_high()

    async def _make(
        self, tenant: str, listed: Sequence[Listed], embedder: "Embedder | None"
    ) -> list[tuple[Session, Trace]]:
        written, made = {each.id: each.written for each in listed}, []
        for session in await self._catalog.read(tenant, list(written)):
            if texts := await gists.passages(self._history, session):
                steps = gists.making(session.head.id, written[session.head.id], texts, embedder)
                made.append((session, await self._worker.run_steps(tenant, steps)))
        return made

    async def _keep(self, identity: Identity, made: Sequence[tuple[Session, Trace]]) -> None:
        for session, gist in made:
            await self._attachments.keep_gist(identity, session, gists.encode(gist))


def _shows(gist: Trace, listed: Listed) -> bool:
    return (gist.id, gist.arrival) == (listed.id, listed.written)
