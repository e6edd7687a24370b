"""Reads an export file, checks that it holds together, and rebuilds each session's head from its thoughts."""

import codecs
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from thoughtline.archive.records import VERSION, Dropped, End, Record, SessionRecord, Start, ThoughtRecord
from thoughtline.decoding import MAX_COUNT
from thoughtline.errors import Code, Failure
from thoughtline.memory.backup import MemoryRecord
from thoughtline.reasoning import live
from thoughtline.reasoning.checks.circling import WINDOW
from thoughtline.thinking.address import is_minted
from thoughtline.thinking.head import Branch, Head
from thoughtline.thinking.replay import replayed
from thoughtline.thinking.thought import TRUNK, Entry

MAX_LINE_BYTES = 64 * 2**20

_decode = msgspec.json.Decoder(Record).decode


class Step(NamedTuple):
    entry: Entry
    head: Head
    """Just after the entry."""


class Whole(NamedTuple):
    """Follows the last step of a session."""

    head: Head
    name_digest: str


Item = Start | Step | Whole | Dropped | MemoryRecord


def read(lines: Iterable[bytes]) -> Iterator[Item]:
    """Fails at the first fault, with the number of its line."""
    reader, number = _Reader(), 0
    try:
        for number, line in enumerate(lines, 1):  # noqa: B007
            if len(line) >= MAX_LINE_BYTES:
                raise ValueError(f"it is over {MAX_LINE_BYTES} bytes")
            if text := line.removeprefix(codecs.BOM_UTF8).strip():
                yield from reader.take(_parse(text))
        number += 1
        reader.finish()
    except ValueError as error:
        raise Failure(Code.INVALID_INPUT, f"Line {number} cannot be imported: {error}.") from None


def _parse(text: bytes) -> Record:
    try:
        return _decode(text)
    except msgspec.ValidationError:
        raise
    except (ValueError, RecursionError):
        raise ValueError("it is not one JSON object in UTF-8, as `thoughtline export` writes them") from None


class _Reader:
    def __init__(self) -> None:
        self._is_started = False
        self._is_ended = False
        self._session: _Session | None = None

    def take(self, record: Record) -> Iterator[Item]:
        session = self._session
        if session and isinstance(record, ThoughtRecord):
            yield session.add(record)
        elif session and isinstance(record, Dropped):
            self._session = None
            yield record
        elif session:
            raise ValueError(f"step {session.head.steps + 1} of the session {session.head.id} must come here")
        elif isinstance(record, Start):
            self._start(record)
            yield record
        elif not self._is_started:
            raise ValueError("an export begins with its `start` record")
        elif isinstance(record, SessionRecord):
            self._session = _Session(record)
        elif isinstance(record, MemoryRecord):
            yield record
        elif isinstance(record, End):
            self._is_started, self._is_ended = False, True
        else:
            raise ValueError("it belongs to no session, or its session has had its `totalSteps`")
        if self._session and self._session.is_whole:
            yield self._session.finish()
            self._session = None

    def finish(self) -> None:
        if self._is_started or not self._is_ended:
            raise ValueError("the file stops here, without its `end` record, so it has been cut short")

    def _start(self, record: Start) -> None:
        if not 1 <= record.version <= VERSION:
            raise ValueError(f"the file has version {record.version}, and this Thoughtline reads up to {VERSION}")
        if self._is_started:
            raise ValueError("the export before it has no `end` record, so it has been cut short")
        self._is_started = True


class _Session:
    def __init__(self, record: SessionRecord) -> None:
        if not is_minted(record.id):
            raise ValueError("`id` is not a session id")
        self._record = record
        self._indexes: dict[str, int] = {}
        self._branches: list[Branch] = []
        for index, branch in enumerate(record.branches):
            parent = self._indexes.get(branch.parent or "")
            if branch.name in self._indexes or not (parent is not None if index else branch.name == TRUNK):
                raise ValueError(f"`branches` must begin with {TRUNK}, and name each other once, after its `parent`")
            self._indexes[branch.name] = index
            self._branches.append(Branch(branch.name, parent, branch.from_thought))
        if record.active_branch not in self._indexes:
            raise ValueError("`activeBranch` is not among `branches`")
        self.head = Head(record.id, record.author, record.created_at, record.updated_at, filing=record.filing())

    @property
    def is_whole(self) -> bool:
        return self.head.steps == self._record.total_steps

    def add(self, entry: Entry) -> Step:
        head, index = self.head, self._indexes.get(entry.branch)
        if entry.step != head.steps + 1:
            raise ValueError(f"step {head.steps + 1} of the session {head.id} must come here")
        if index is None or index > len(head.branches):
            raise ValueError("`branch` is not among its session's `branches`, or comes before an older one")
        _check(entry)
        trail = b""
        if entry.step > self._record.total_steps - WINDOW:
            _, trail = live.check(entry.thought, entry.step, head.trail)
        self.head = replayed(head, entry, index, self._branches, trail)
        return Step(entry, self.head)

    def finish(self) -> Whole:
        record = self._record
        if len(self.head.branches) < len(self._branches):
            raise ValueError("it is the last of its session, but one of the `branches` has had no thought")
        head = msgspec.structs.replace(
            self.head,
            updated_at=record.updated_at,
            completed=record.status == "completed",
            conclusion=(record.conclusion or self.head.conclusion) if record.status == "completed" else "",
            active=self._indexes[record.active_branch],
        )
        return Whole(head, record.name_digest)


def _check(entry: Entry) -> None:
    numbers = (entry.thought_number, entry.total_thoughts, entry.revises_thought, entry.branch_from_thought)
    # Format 1 let a number pass `MAX_COUNT` by counting on from it.
    if not all(0 <= (number or 0) <= 2 * MAX_COUNT for number in numbers):
        raise ValueError("a thought's numbers must be whole numbers from 0 up")
    if not all(step is None or 1 <= step < entry.step for step in (entry.revises_step, entry.branch_from_step)):
        raise ValueError("`revisesStep` and `branchFromStep` must be earlier steps")
    if not all(1 <= finding.step <= entry.step for finding in entry.findings):
        raise ValueError("a finding must be about this step or an earlier one")
    if not entry.thought or entry.created_at.tzinfo is None:
        raise ValueError("a thought needs its text, and a `createdAt` with a time zone")
