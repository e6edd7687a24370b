"""Finds past sessions by the text of their thoughts.

There is no index: it would cost each append, and would show an encrypted store's words. A call reads a bounded amount,
latest session first, and its cursor says where it stopped.
"""

import re
from collections import deque
from dataclasses import dataclass

from thoughtline.errors import bad_cursor
from thoughtline.memory.keywords import Keywords
from thoughtline.store import damage, schema
from thoughtline.store.sessions import codec
from thoughtline.store.sessions.catalog import Catalog, Listed
from thoughtline.store.store import Store
from thoughtline.thinking.head import Head, Status

SESSIONS_A_CALL = 1000
CHARACTERS_A_CALL = 2**24
_CHARACTERS_A_READ = 2**18
_THOUGHT_COST = 500
"""Reading a thought at all costs about as much as so many characters."""
_SESSIONS_A_READ = 100
_CURSOR = re.compile(r"([0-9]{1,18})(?:\.([0-9]{1,15})\.([0-9]{1,10}))?")


@dataclass
class _Progress:
    listed: Listed
    head: Head
    read: int = 0
    found: int = 0
    """A bit for each word of the query that those steps hold."""


class Search:
    def __init__(self, store: Store, catalog: Catalog) -> None:
        self._store = store
        self._catalog = catalog

    async def page(
        self, tenant: str, query: str, count: int, *, cursor: str | None, status: Status | None
    ) -> tuple[list[Listed], str | None]:
        """Up to `count` sessions that hold every word, latest written first, and the cursor from which to go on.

        A cursor is the `written` of the last session dealt with; or that of one half read, and the progress in it.
        """
        keywords, (written, read, found) = Keywords(query), _position(cursor)
        before = None if written is None else written + bool(read)
        candidates = await self._catalog.latest(tenant, SESSIONS_A_CALL + 1, before=before, status=status)
        matches: list[Listed] = []
        room = CHARACTERS_A_CALL
        for at in range(0, min(len(candidates), SESSIONS_A_CALL), _SESSIONS_A_READ):
            listed = {each.id: each for each in candidates[at : at + _SESSIONS_A_READ]}
            line = deque(_Progress(listed[head.id], head) for head in await self._catalog.heads(tenant, list(listed)))
            if line and line[0].listed.written == written:
                line[0].read, line[0].found = read, found
            while line:
                room -= await self._read(tenant, line, keywords)
                while line and (line[0].found == keywords.all or line[0].read >= line[0].head.steps):
                    if (done := line.popleft()).found == keywords.all:
                        matches.append(done.listed)
                    if len(matches) == count or (room <= 0 and not (line and line[0].read)):
                        return matches, None if done.listed == candidates[-1] else str(done.listed.written)
                if room <= 0:
                    return matches, f"{line[0].listed.written}.{line[0].read}.{line[0].found}"
        return matches, str(candidates[-2].written) if len(candidates) > SESSIONS_A_CALL else None

    async def _read(self, tenant: str, line: deque[_Progress], keywords: Keywords) -> int:
        """Searches the next steps of the first sessions in one round trip, and returns what that cost."""
        tenant_keys, room, parts = schema.of(tenant), _CHARACTERS_A_READ, []
        for session in line:
            each = session.head.longest + _THOUGHT_COST
            steps = min(session.head.steps - session.read, max(1, room // each))
            parts.append((session, tenant_keys.thoughts(session.head.id), session.read + 1, session.read + steps))
            session.read += steps
            if (room := room - steps * each) <= 0 or session.read < session.head.steps:
                break
        commands = [("XRANGE", *part[1:]) for part in parts]
        replies = await self._store.redis.pipeline(tenant_keys.state, commands, skip_damaged=True)
        cost = 0
        for (session, key, *_), rows in zip(parts, (rows or [] for rows in replies), strict=True):
            text = "\n".join(self._thought(fields[-1], key) for _, fields in rows)
            session.found = keywords.find(text, session.found)
            cost += len(text) + (len(rows) + 1) * _THOUGHT_COST
        # A round trip has a price too, which a session of one huge thought and many small ones pays for each step.
        return max(cost, _CHARACTERS_A_READ // 16)

    def _thought(self, sealed: bytes, key: str) -> str:
        with damage.skipped(key):
            return codec.open_entry(self._store.vault, sealed, key).thought
        return ""


def _position(cursor: str | None) -> tuple[int | None, int, int]:
    if cursor is None:
        return None, 0, 0
    if parts := _CURSOR.fullmatch(cursor):
        return int(parts[1]), int(parts[2] or 0), int(parts[3] or 0)
    raise bad_cursor()
