"""Finds past sessions by the text of their thoughts, and by their id, name, title and labels.

Words have no index: it would cost each append, and would show an encrypted store's words. A call reads the sessions
that pass its filter, latest first, until its page is full or its time is up, and its cursor says where it stopped.
"""

import re
import time
from bisect import bisect_left
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from thoughtline.caller import Identity
from thoughtline.errors import bad_cursor
from thoughtline.memory.keywords import Keywords
from thoughtline.reasoning.prose import shortened
from thoughtline.store import damage
from thoughtline.store.sessions import codec
from thoughtline.store.sessions.catalog import Catalog
from thoughtline.store.sessions.lists import Listed
from thoughtline.store.sessions.pages import BUDGET_SECONDS, Filter, Pages
from thoughtline.store.sessions.session import Session
from thoughtline.store.store import Store
from thoughtline.thinking.summary import Highlight
from thoughtline.turns import FairQueue

MATCH_CHARACTERS = 200
_CHARACTERS_BEFORE = 60
_CHARACTERS_A_READ = 2**17
_THOUGHT_COST = 500
"""Reading a thought at all costs about as much as so many characters."""
_SESSIONS_A_READ = 100
_CURSOR = re.compile(r"([0-9]{1,18})(?:\.([0-9]{1,15})\.([0-9]{1,10}))?")
_PART_OF_ID = re.compile(r"tl_[0-9a-f]{4,}|[0-9a-f]{8,}")


class Hit(NamedTuple):
    written: int
    session: Session
    match: Highlight | None = None


class Hits(NamedTuple):
    hits: list[Hit]
    cursor: str | None = None
    timed_out: bool = False


@dataclass
class _Progress:
    written: int
    session: Session
    read: int = 0
    found: int = 0
    """A bit for each word of the query that has been seen."""
    best: dict[int, str] = field(default_factory=dict)
    """The thoughts, by step, of the read that showed the most words."""
    best_count: int = 0


class Search:
    def __init__(self, store: Store, catalog: Catalog, pages: Pages) -> None:
        self._store = store
        self._catalog = catalog
        self._pages = pages
        self._turns = FairQueue(2)

    async def page(self, identity: Identity, query: str, wanted: Filter, count: int, cursor: str | None) -> Hits:
        """Up to `count` sessions that hold every word, latest written first.

        A cursor is the `written` of the last session dealt with; or that of one half read, and the progress in it.
        """
        deadline, keywords, (written, read, found) = (
            time.monotonic() + BUDGET_SECONDS,
            Keywords(query),
            _position(cursor),
        )
        before = None if written is None else written + bool(read)
        hits: list[Hit] = []
        while True:
            async with self._turns.turn(identity.tenant, _CHARACTERS_A_READ):
                page = await self._pages.page(identity, wanted, _SESSIONS_A_READ, before)
                line = await self._line(identity, page.listed, query, keywords)
            if line and line[0].written == written:
                line[0].read, line[0].found = read, found | line[0].found
            while line:
                async with self._turns.turn(identity.tenant, _CHARACTERS_A_READ):
                    await self._read(line, keywords)
                while line and (line[0].found == keywords.all or line[0].read >= line[0].session.head.steps):
                    if (done := line.popleft()).found == keywords.all:
                        hits.append(Hit(done.written, done.session, _match(done, keywords)))
                    if len(hits) == count:
                        return Hits(hits, str(done.written) if line or page.cursor else None)
                if line and time.monotonic() > deadline:
                    first = line[0]
                    return Hits(
                        hits,
                        f"{first.written}.{first.read}.{first.found}" if first.read else str(first.written + 1),
                        timed_out=True,
                    )
            if page.cursor is None:
                return Hits(hits)
            if time.monotonic() > deadline:
                return Hits(hits, str(page.cursor), timed_out=True)
            before = page.cursor

    async def _line(self, identity: Identity, listed: list[Listed], query: str, keywords: Keywords) -> deque[_Progress]:
        """The sessions to read, each with the words that its filing has already."""
        written, is_id = {each.id: each.written for each in listed}, _PART_OF_ID.fullmatch(query)
        line: deque[_Progress] = deque()
        for session in await self._catalog.sessions(identity, list(written)):
            id, filed = session.head.id, _filed_as(session)
            found = keywords.all if is_id and query in id else keywords.find(filed, 0) if filed else 0
            line.append(_Progress(written[id], session, found=found))
        return line

    async def _read(self, line: deque[_Progress], keywords: Keywords) -> None:
        """Searches the next steps of the first sessions in one round trip."""
        room, parts = _CHARACTERS_A_READ, []
        for progress in line:
            head = progress.session.head
            if progress.found != keywords.all:
                each = head.longest + _THOUGHT_COST
                steps = min(head.steps - progress.read, max(1, room // each))
                parts.append((progress, progress.read + 1, progress.read + steps))
                progress.read += steps
                if (room := room - steps * each) <= 0 or progress.read < head.steps:
                    break
        commands = [("XRANGE", progress.session.stream, first, last) for progress, first, last in parts]
        replies = await self._store.redis.pipeline(line[0].session.hash, commands, skip_damaged=True)
        for (progress, *_), rows in zip(parts, replies, strict=True):
            thoughts, key = {}, progress.session.stream
            for _, fields in rows or ():
                with damage.skipped(key):
                    entry = codec.open_entry(self._store.vault, fields[-1], key)
                    thoughts[entry.step] = entry.thought
            found = keywords.find("\n".join(thoughts.values()), 0)
            progress.found |= found
            if found.bit_count() > progress.best_count:
                progress.best, progress.best_count = thoughts, found.bit_count()


def _filed_as(session: Session) -> str:
    """A default title is left out, since its words are in a thought, where a hit has a step."""
    filing = session.head.filing
    return "\n".join(filter(None, [filing.title, filing.name, *map(": ".join, filing.labels.items())]))


def _match(done: _Progress, keywords: Keywords) -> Highlight:
    """The line with the most words of the query, from a little before the first of them."""

    def words_in(text: str) -> int:
        return keywords.find(text, 0).bit_count()

    head, filed = done.session.head, _filed_as(done.session)
    thoughts = done.best or {head.opening: filed if words_in(filed) else head.id}
    step = max(thoughts, key=lambda step: words_in(thoughts[step]))
    line = " ".join(max(thoughts[step].splitlines(), key=words_in).split())
    if len(line) > MATCH_CHARACTERS:
        end = bisect_left(range(len(line)), True, key=lambda length: words_in(line[:length]) > 0)
        if _CHARACTERS_BEFORE < end < len(line):
            start = line.find(" ", end - _CHARACTERS_BEFORE, end - _CHARACTERS_BEFORE // 2) + 1
            line = f"…{line[start or end - _CHARACTERS_BEFORE :]}"
    return Highlight(step, shortened(line, MATCH_CHARACTERS))


def _position(cursor: str | None) -> tuple[int | None, int, int]:
    if cursor is None:
        return None, 0, 0
    if parts := _CURSOR.fullmatch(cursor):
        return int(parts[1]), int(parts[2] or 0), int(parts[3] or 0)
    raise bad_cursor()
