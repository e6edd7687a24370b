"""Writes the sessions and memories of an export file into a tenant. A session appears whole or not at all."""

import contextlib
import os
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field

import msgspec

from thoughtline.archive.reading import Item, Step, Whole
from thoughtline.archive.records import Dropped
from thoughtline.caller import Identity
from thoughtline.errors import Code, Failure
from thoughtline.memory.backup import MemoryRecord
from thoughtline.store import schema
from thoughtline.store.admin import scripts
from thoughtline.store.feed import events
from thoughtline.store.memories.memories import Memories
from thoughtline.store.registry import Registry
from thoughtline.store.sessions import codec, costs
from thoughtline.store.sessions.converter import Converter
from thoughtline.store.sessions.costs import ENTRY_BYTES, SESSION_BYTES
from thoughtline.store.sessions.lists import Lists
from thoughtline.store.sessions.sessions import name_digest
from thoughtline.store.store import Store
from thoughtline.store.tenant import tenant_of
from thoughtline.thinking.address import Address

BATCH_BYTES = 2**19
STEP_WEIGHT = 1000
MEMORY_WEIGHT = 5000
"""What a thought and a memory count for in a batch beyond their text, so that a batch of tiny ones is bounded too."""


@dataclass
class _Part:
    """Some steps of one session."""

    id: str
    before: int = 0
    """The steps that earlier parts have staged."""
    cost: int = SESSION_BYTES
    """What the quota charges for the session, up to the end of this part."""
    steps: list[scripts.Step] = field(default_factory=list)
    whole: Whole | None = None


@dataclass
class Report:
    sessions: int = 0
    memories: int = 0
    present: int = 0
    """Sessions and memories that were there already, and are left as they are."""
    different: int = 0
    """Those of the present sessions that are not as in the file."""


class Importer:
    def __init__(self, store: Store, registry: Registry, memories: Memories, identity: Identity) -> None:
        self._store = store
        self._registry = registry
        self._memories = memories
        self._identity = identity
        self._keys = schema.of(identity.tenant)
        self._run = os.urandom(8).hex()
        self._parts: list[_Part] = []
        self._open: _Part | None = None
        self._staged: str | None = None
        """The session of which Redis holds only some parts so far, under staging keys."""
        self._remembered: list[MemoryRecord] = []
        self._weight = 0
        self._times: set[int] = set()
        self.report = Report()

    async def restore(self, items: Iterable[Item]) -> None:
        """If reading `items` fails, the sessions and memories that were complete by then are still stored."""
        await Converter(self._store).convert_all(self._identity.tenant)  # Only converted heads can be compared.
        try:
            for item in items:
                await self._take(item)
                if self._weight >= BATCH_BYTES:
                    await self._flush()
        finally:
            try:
                self._open = None
                await self._flush()
            finally:
                with contextlib.suppress(Failure):
                    await self._unstage()

    async def _take(self, item: Item) -> None:
        match item:
            case Step():
                self._add_step(item)
            case Whole():
                part = self._open or _Part(item.head.id)
                part.whole, self._open = item, None
                self._parts.append(part)
                self._weight += SESSION_BYTES
            case Dropped():
                self._open = None
                await self._flush()
                await self._unstage()
            case MemoryRecord():
                if self._remembered and self._remembered[0].scope != item.scope:
                    await self._flush()
                self._remembered.append(item)
                self._weight += len(msgspec.json.encode(item)) + MEMORY_WEIGHT

    def _add_step(self, step: Step) -> None:
        entry, head = step
        part = self._open = self._open or _Part(head.id)
        sealed = codec.seal_entry(self._store.vault, entry, self._keys.thoughts(head.id))
        part.steps.append(scripts.Step(sealed, *codec.index_fields(head, entry)))
        part.cost += len(sealed) + ENTRY_BYTES
        self._weight += len(sealed) + STEP_WEIGHT

    async def _flush(self) -> None:
        parts, remembered = self._parts, self._remembered
        self._parts, self._remembered, self._weight = [], [], 0
        if part := self._open:
            parts.append(part)
            self._open = _Part(part.id, part.before + len(part.steps), part.cost)
        if parts:
            await self._send(parts)
        if remembered:
            memories = [each.memory() for each in remembered]
            added = await self._memories.restore(self._identity, remembered[0].scope, memories)
            self.report.memories += added
            self.report.present += len(memories) - added

    async def _send(self, parts: list[_Part]) -> None:
        store = self._store
        await self._registry.enrol(self._identity.tenant)
        sent = []
        for part in parts:
            row = scripts.Part(
                *self._keys.staging(part.id, self._run), part.id, part.before, part.cost, len(part.steps)
            )
            if part.whole:
                self._finish(row, part.whole)
            sent.append(row)
        outcomes = await scripts.restore(
            store.redis,
            tenant=tenant_of(store, self._identity.tenant),
            expires=self._registry.deadline(),
            quota=self._identity.limits.tenant_bytes,
            version=events.new_version(),
            parts=sent,
            steps=[step for part in parts for step in part.steps],
        )
        for part, outcome in zip(parts, outcomes, strict=False):
            self._record(part, outcome)

    def _finish(self, row: scripts.Part, whole: Whole) -> None:
        vault, tenant, head = self._store.vault, self._identity.tenant, whole.head
        filing, written = head.filing, max(1, round(head.updated_at.timestamp() * 1e6))
        while written in self._times:  # A list's cursor is such a time, so no two sessions may have the same.
            written += secrets.randbelow(len(self._times)) + 1
        self._times.add(written)
        row.head, row.written = codec.seal_head(vault, head, row.session), str(written)
        row.lists, row.owner = Lists(self._store, tenant).of(head), vault.person(tenant, filing.owner)
        row.cost += costs.of_filing(filing)
        # Each store has its own digests, so a name is digested anew wherever its text is known.
        row.name = whole.name_digest
        if row.name and filing.name:
            row.name = name_digest(vault, tenant, filing.owner, Address("name", filing.name))

    def _record(self, part: _Part, outcome: scripts.Restored) -> None:
        match outcome:
            case ("staged", _):
                self._staged = part.id
            case ("added", _):
                self.report.sessions += 1
            case ("there", sealed) if part.whole:
                stored, head = codec.open_head(self._store.vault, sealed, self._keys.session(part.id)), part.whole.head
                self.report.present += 1
                self.report.different += (stored.steps, stored.updated_at) != (head.steps, head.updated_at)
            case ("quota", _):
                raise self._identity.limits.over_quota()
            case ("lost", _):
                raise Failure(Code.CONFLICT, f"The session {part.id} was removed on its way in. Import the file again.")

    async def _unstage(self) -> None:
        if self._staged:
            await self._store.redis.call("UNLINK", *self._keys.staging(self._staged, self._run)[2:])
            self._staged = None
