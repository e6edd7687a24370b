"""Reads a session's stored thoughts."""

from collections.abc import AsyncGenerator, Iterable, Sequence
from datetime import timedelta
from typing import Any

from thoughtline.errors import Code, Failure
from thoughtline.store import schema
from thoughtline.store.damage import damaged
from thoughtline.store.redis.failures import unavailable
from thoughtline.store.sessions import codec
from thoughtline.store.sessions.session import Session
from thoughtline.store.store import Store
from thoughtline.thinking.rules import Reference
from thoughtline.thinking.thought import Entry

CHUNK_CHARACTERS = 2**17


class Vanished(Failure):
    """A session went between the reading of its head and that of its thoughts, by a deletion or a failover."""

    def __init__(self) -> None:
        super().__init__(Code.NOT_FOUND, "This session has just been deleted.")


class History:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def entries(
        self, session: Session, *, branch: int | None = None, skip: int = 0, chunk: int = 500
    ) -> AsyncGenerator[list[Entry], None]:
        """The thoughts of a session or one of its branches, in order, in lists that are bounded in length and size."""
        head = session.head
        length = head.steps if branch is None else head.branches[branch].length
        chunk = max(1, min(chunk, CHUNK_CHARACTERS // (head.longest + 1)))
        for first in range(skip + 1, length + 1, chunk):
            positions = range(first, min(first + chunk, length + 1))
            if branch is None or (branch == 0 and positions[-1] <= head.straight):
                read = self._store.redis.call("XRANGE", session.stream, positions[0], positions[-1])
                yield await self._opened(session, await read, len(positions))
            else:
                yield await self.at(session, await self._steps(session, branch, positions))

    async def at(self, session: Session, steps: Sequence[int]) -> list[Entry]:
        if not steps:
            return []
        key = session.stream
        replies = await self._store.redis.pipeline(key, [("XRANGE", key, step, step) for step in steps])
        return await self._opened(session, [row for rows in replies for row in rows], len(steps))

    async def refer(self, session: Session, number: int, branches: Sequence[int]) -> Reference | None:
        """The latest thought with this number on the first of `branches` that has one."""
        head = session.head
        found: Iterable[bytes | None] = [None] * len(branches)
        if head.straight < head.steps:
            fields = [schema.by_number(branch, number) for branch in branches]
            found = await self._store.redis.call("HMGET", session.hash, *fields)
        for branch, step in zip(branches, found, strict=True):
            if step:
                return Reference(branch, int(step))
            if branch == 0 and 1 <= number <= head.straight:
                return Reference(branch, number)
        return None

    async def idle_time(self, session: Session) -> timedelta:
        """How long ago the session was last written to, by Redis's clock."""
        reads = [("HGET", session.hash, "written"), ("TIME",)]
        written, (seconds, microseconds) = await self._store.redis.pipeline(session.hash, reads)
        return timedelta(seconds=int(seconds), microseconds=int(microseconds) - int(written or 0))

    async def _steps(self, session: Session, branch: int, positions: range) -> list[int]:
        fields = [schema.by_position(branch, position) for position in positions]
        found = await self._store.redis.call("HMGET", session.hash, *fields)
        return [int(step or position) for step, position in zip(found, positions, strict=True)]

    async def _opened(self, session: Session, rows: list[Any], expected: int) -> list[Entry]:
        if len(rows) < expected:
            raise await self._why_missing(session)
        vault = self._store.vault
        entries = [codec.open_entry(vault, fields[-1], session.stream) for _, fields in rows]
        return [codec.with_review(entry, session.reviewed) for entry in entries] if session.reviewed else entries

    async def _why_missing(self, session: Session) -> Failure:
        """Missing thoughts are damage only if the head that is stored now still counts them."""
        sealed = await self._store.redis.call("HGET", session.hash, "head")
        if sealed is None:
            return Vanished()
        if codec.open_head(self._store.vault, sealed, session.hash).steps < session.head.steps:
            return unavailable("A failover of Redis has just set this session back.")
        return damaged(session.stream)
