"""Reads a tenant's sessions out as the records of an export file."""

import contextlib
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Any

from msgspec.structs import astuple

from thoughtline.archive.records import Dropped, Record, SessionRecord, ThoughtRecord
from thoughtline.errors import Code, Failure
from thoughtline.store import damage, schema
from thoughtline.store.sessions import codec
from thoughtline.store.sessions.catalog import Catalog
from thoughtline.store.sessions.costs import ENTRY_BYTES
from thoughtline.store.sessions.history import History
from thoughtline.store.sessions.session import Session
from thoughtline.store.store import Store
from thoughtline.thinking.head import Head
from thoughtline.thinking.thought import Entry

SESSIONS_A_READ = 100
SMALL_CHARACTERS = 2**14
"""The thoughts of sessions up to this size are fetched together, in one round trip."""


class Exporter:
    def __init__(self, store: Store, catalog: Catalog, history: History, tenant: str) -> None:
        self._redis, self._vault = store.redis, store.vault
        self._catalog, self._history = catalog, history
        self._tenant = tenant
        self._keys = schema.of(tenant)
        self.damaged: set[str] = set()
        """The sessions that had to be left out."""
        self.exported = 0

    async def records(self, ids: Sequence[str]) -> AsyncIterator[Sequence[Record]]:
        """Each session as it was at one moment. Give up to `SESSIONS_A_READ` ids."""
        sessions = await self._load(ids)
        small = [each.head for each in sessions if _is_small(each.head)]
        reads = [("XRANGE", self._keys.thoughts(head.id), 1, head.steps) for head in small]
        replies = await self._redis.pipeline(self._keys.state, reads, skip_damaged=True)
        fetched = {head.id: rows for head, rows in zip(small, replies, strict=True)}
        for session in sessions:
            yield [SessionRecord.of(session.head, session.name)]
            with self._if_readable(session.head.id):
                async for entries in self._entries(session, fetched.get(session.head.id) or []):
                    yield [ThoughtRecord(*astuple(entry)) for entry in entries]
                self.exported += 1
                continue
            yield [Dropped(session.head.id)]

    async def _load(self, ids: Sequence[str]) -> list[Session]:
        """Reads sessions, and clears the `name` of each whose name now points to another session."""
        sessions = await self._catalog.read(self._tenant, ids, self.damaged)
        holders = await self._redis.call("HMGET", self._keys.names, "", *(session.name for session in sessions))
        for session, holder in zip(sessions, holders[1:], strict=True):
            if holder != session.head.id.encode():
                session.name = ""
        return sessions

    async def _entries(self, session: Session, rows: list[Any]) -> AsyncIterator[list[Entry]]:
        if len(rows) == session.head.steps:
            key = self._keys.thoughts(session.head.id)
            entries = [codec.open_entry(self._vault, fields[-1], key) for _, fields in rows]
            yield [codec.with_review(entry, session.reviewed) for entry in entries]
        else:
            async for entries in self._history.entries(session):
                yield entries

    @contextlib.contextmanager
    def _if_readable(self, id: str) -> Iterator[None]:
        """Leaves the block if the session is damaged, or has just been deleted."""
        try:
            with damage.skipped(id, self.damaged):
                yield
        except Failure as failure:
            if failure.code is not Code.NOT_FOUND:
                raise


def _is_small(head: Head) -> bool:
    return head.steps * (head.longest + ENTRY_BYTES) <= SMALL_CHARACTERS
