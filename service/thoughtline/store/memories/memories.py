"""A tenant's memories as a whole: lists their scopes, and backs them up, restores, re-encrypts and erases them."""

import heapq
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import NamedTuple

from thoughtline.caller import Identity
from thoughtline.decoding import MAX_COUNT
from thoughtline.memory.record import Memory
from thoughtline.store import damage
from thoughtline.store.memories import scripts
from thoughtline.store.memories.keys import FORMAT_1, Shelf, scopes_key
from thoughtline.store.memories.shelves import Held, Shelves
from thoughtline.store.memories.writer import UNLIMITED, Draft, Writer
from thoughtline.store.registry import Registry
from thoughtline.store.store import Store


class ScopeUse(NamedTuple):
    """What a scope holds, as far as one caller may see."""

    name: str
    episodic: int
    semantic: int
    bytes: int
    written: int
    """When it last changed (µs). It orders the list, so it is also a cursor."""


class Memories:
    def __init__(self, store: Store, registry: Registry) -> None:
        self._redis, self._vault = store.redis, store.vault
        self.shelves = Shelves(store)
        self.writer = Writer(store, registry, self.shelves)

    async def scopes(
        self, identity: Identity, others: Mapping[str, int], count: int, before: int | None
    ) -> tuple[list[ScopeUse], int | None]:
        """Up to `count` scopes that last changed before `before`, latest first, and the next `before` if any are left.

        `others` names scopes that hold something else, with when that last changed.
        """
        keys = [scopes_key(identity.tenant, holder) for holder in await self.shelves.holders(identity)]
        tops = await self.shelves.tops(keys, count + 1, before)
        latest = heapq.nlargest(count + 1, ((at, digest) for top in tops for digest, at in top.items()))
        # Scopes that changed at this time or earlier may be missing from `latest`, so they wait for the next page.
        horizon = latest[-1][0] if len(latest) > count else 0
        names = {self.shelves.scope_digest(name): name for name in others}
        uses = await self._uses(identity, list({*names, *(digest for _, digest in latest)}))
        for digest, name in names.items():
            use = uses.get(digest, ScopeUse(name, 0, 0, 0, 0))
            uses[digest] = use._replace(written=max(use.written, others[name]))
        due = [use for use in uses.values() if horizon < use.written < (MAX_COUNT if before is None else before)]
        page = heapq.nlargest(count, due, key=lambda use: use.written)
        return page, page[-1].written if len(due) > count else horizon + 1 if horizon else None

    async def stream(self, tenant: str, damaged: set[str] | None = None) -> AsyncIterator[tuple[str, Memory]]:
        """Every memory of a tenant with the name of its scope. The ids of those that cannot be read go in `damaged`."""
        async for shelf in self._each_shelf(tenant):
            ids, name = await self.shelves.ids(shelf), None
            with damage.skipped(shelf.scope):
                name = await self.shelves.scope_name(shelf)
            unread = set(ids)
            async for chunk in self.shelves.read(shelf, ids if name else []):
                for memory in chunk:
                    unread.discard(memory.memory_id)
                    yield name or "", memory
            if unread and damaged is not None:
                damaged |= unread.intersection(await self.shelves.ids(shelf))  # The rest were forgotten meanwhile.

    async def restore(self, identity: Identity, scope: str, memories: Sequence[Memory]) -> int:
        """Adds those of up to some hundred memories that the scope lacks, and returns how many.

        One that has been replaced since the file was written does not come back.
        """
        for memory in memories:
            memory.check_size(identity.limits)
        drafts = [Draft.unembedded(scope, memory) for memory in memories]
        while True:
            missing = await self._missing(identity.tenant, drafts)
            if await self.writer.commit(identity.tenant, identity.limits, [], missing):
                return len(missing)

    async def erase(self, tenant: str) -> int:
        """Erases every shelf of a tenant, readable or not, and returns how many memories went."""
        return sum([await self.writer.erase(shelf) async for shelf in self._each_shelf(tenant)])

    async def erase_person(self, tenant: str, person: str) -> int:
        """Erases all that a person owns or wrote, in others' histories too, and returns how many memories went."""
        digest = self.shelves.person_digest(tenant, person)
        erased = sum([await self.writer.erase(shelf) for shelf in await self.shelves.of_holder(tenant, digest)])
        # An admin can change anyone's memory, so what a person wrote may be on any shelf.
        async for shelf in self._each_shelf(tenant):
            if shelf.holder == FORMAT_1:
                continue
            owners = {id: owner for id, (_, owner) in (await self.shelves.kinds_and_owners(shelf)).items()}
            async for chunk in self.shelves.held(shelf, owners):
                for held in chunk:
                    erased += await self._erase_from(tenant, held, person, digest)
        return erased

    async def reseal(self, tenant: str) -> int:
        """Puts a tenant's memories under the first encryption key, and returns how many values were not."""
        resealed, vault = 0, self._vault
        async for shelf in self._each_shelf(tenant):
            ids = await self.shelves.ids(shelf)
            for key, fields in ((shelf.scope, ["name"]), (shelf.memories, ids), (shelf.traces, ids)):
                async for chunk in self.shelves.fields(key, fields):
                    stale = {field: old for field, old in chunk.items() if old and not vault.is_current(old)}
                    rewrites = [
                        scripts.Rewrite(field, old, vault.seal(value, key))
                        for field, old in stale.items()
                        if (value := self.shelves.open(bytes, old, key, field))
                    ]
                    resealed += await self.writer.rewrite(shelf, key, rewrites, MAX_COUNT)
        return resealed

    async def _uses(self, identity: Identity, digests: Sequence[str]) -> dict[str, ScopeUse]:
        """What each of these scopes holds. Those in which `identity` sees no memory are left out."""
        if not digests:
            return {}
        holders = await self.shelves.holders(identity)
        keys = [scopes_key(identity.tenant, holder) for holder in holders]
        times = await self._redis.pipeline(keys[0], [("ZMSCORE", key, *digests) for key in keys])
        written = {
            Shelf.of(self._vault, identity.tenant, holder, digest): int(float(time))
            for holder, row in zip(holders, times, strict=True)
            for digest, time in zip(digests, row, strict=True)
            if time
        }
        commands = [("HMGET", shelf.scope, "name", "episodic", "semantic", "bytes") for shelf in written]
        replies = await self._redis.pipeline(keys[0], commands) if commands else []
        uses: dict[str, ScopeUse] = {}
        for shelf, (sealed, *counts) in zip(written, replies, strict=True):
            if name := self.shelves.open(bytes.decode, sealed, shelf.scope, "name"):
                use = uses.get(shelf.scope_digest, ScopeUse(name, 0, 0, 0, 0))
                episodic, semantic, size = (int(more or 0) + own for more, own in zip(counts, use[1:4], strict=True))
                uses[shelf.scope_digest] = ScopeUse(name, episodic, semantic, size, max(use.written, written[shelf]))
        return uses

    async def _each_shelf(self, tenant: str) -> AsyncIterator[Shelf]:
        for holder in await self.shelves.all_holders(tenant):
            for shelf in await self.shelves.of_holder(tenant, holder):
                yield shelf

    async def _missing(self, tenant: str, drafts: Sequence[Draft]) -> list[Draft]:
        """The drafts whose id and fact are neither stored nor earlier in the list."""
        commands, marks = [], []
        for draft in drafts:
            id = draft.memory.memory_id
            facts = self.shelves.fact_fields(tenant, draft.scope, draft.memory, draft.wording)
            commands += [("HMGET", shelf.scope, f"memory:{id}", f"was:{id}", fact) for shelf, fact in facts.items()]
            marks.append({id, *facts.values()})
        replies = await self._redis.pipeline(commands[0][1], commands) if commands else []
        missing, taken = [], set[str]()
        for draft, own, first, second in zip(drafts, marks, replies[::2], replies[1::2], strict=True):
            if not (any(first) or any(second) or own & taken):
                missing.append(draft)
                taken |= own
        return missing

    async def _erase_from(self, tenant: str, held: Held | None, person: str, digest: str) -> bool:
        """Takes what a person wrote out of one memory, and says whether that erased the memory as a whole."""
        while held:
            left = held.memory.without(person) if held.memory else None
            if left == held.memory and held.owner != digest:
                return False
            drafts = [Draft.unembedded(await self.shelves.scope_name(held.shelf) or "", left)] if left else []
            # The earlier version is not restored if its fact has been remembered again meanwhile.
            twin = left and await self.shelves.knowing(tenant, drafts[0].scope, left, drafts[0].wording)
            if await self.writer.commit(tenant, UNLIMITED, [held], [] if twin and twin.id != held.id else drafts):
                return left is None
            held = await self.shelves.find_on([held.shelf], held.id)
        return False
