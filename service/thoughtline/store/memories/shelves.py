"""Says which shelves a caller may see, and reads them."""

import hashlib
import heapq
import itertools
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec

from thoughtline.caller import Identity
from thoughtline.memory.record import Memory
from thoughtline.memory.trace import Trace
from thoughtline.store import damage, scanning
from thoughtline.store.memories import scripts
from thoughtline.store.memories.keys import FORMAT_1, SHARED, Shelf, holders_key, scopes_key
from thoughtline.store.store import Store

T = TypeVar("T")

NOBODY = "-"
"""Stands for the digest of the owner, for a memory that has none."""
_CHUNK, _CHUNK_BYTES = 256, 2**19

# A record is JSON, since its context may hold numbers that MessagePack cannot.
read_memory = msgspec.json.Decoder(Memory).decode
read_trace = msgspec.msgpack.Decoder(Trace).decode

Change = list[Any]
"""An entry of a shelf's log: its stream id, then the id of a memory and the time at which that changed."""


class Held(NamedTuple):
    """A memory as it stood on a shelf when it was read."""

    shelf: Shelf
    id: str
    owner: str
    """The digest of its owner, which is known even if its record is damaged."""
    seen: str
    """The SHA-1 of its sealed record, by which a commit knows that it has not changed since."""
    memory: Memory | None
    """`None` if it is damaged."""


class Shelves:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._redis, self._vault = store.redis, store.vault

    def scope_digest(self, name: str) -> str:
        return self._vault.digest("scope", name)

    def person_digest(self, tenant: str, person: str | None) -> str:
        return self._vault.person(tenant, person) or NOBODY

    def shelf(self, tenant: str, holder: str, scope: str) -> Shelf:
        return Shelf.of(self._vault, tenant, holder, self.scope_digest(scope))

    def shelf_for(self, tenant: str, scope: str, memory: Memory) -> Shelf:
        return self.shelf(tenant, self.person_digest(tenant, memory.owner) if memory.private else SHARED, scope)

    def fact_fields(self, tenant: str, scope: str, memory: Memory, wording: str) -> dict[Shelf, str]:
        """The shelves that may hold a duplicate of a memory, each with the field that would lead to it."""
        holder = self.person_digest(tenant, memory.owner) if memory.owner else FORMAT_1
        shelves = [self.shelf(tenant, each, scope) for each in (holder, SHARED)]
        return {shelf: f"fact:{self.fact_digest(shelf, memory, wording)}" for shelf in shelves}

    def fact_digest(self, shelf: Shelf, memory: Memory, wording: str) -> str:
        """It includes the owner. Two people may each share the same fact, since neither may change the other's."""
        owner = f" of {memory.owner!r}" if memory.owner else ""
        return self._vault.digest("fact", f"{shelf.scope}{owner} {memory.fact(wording)}")

    async def holders(self, identity: Identity) -> list[str]:
        """Those whose shelves `identity` may see."""
        if identity.sees_all:
            return await self.all_holders(identity.tenant)
        return [SHARED, FORMAT_1, *([self.person_digest(identity.tenant, identity.person)] if identity.person else [])]

    async def all_holders(self, tenant: str) -> list[str]:
        people = {holder.decode() for holder in await self._redis.call("SMEMBERS", holders_key(tenant))} - {SHARED}
        return [FORMAT_1, SHARED, *sorted(people)]

    async def visible(self, identity: Identity, scopes: Sequence[str]) -> dict[Shelf, str]:
        """The shelves of `scopes` that `identity` may see, empty or not, each with the name of its scope."""
        holders = await self.holders(identity)
        return {self.shelf(identity.tenant, holder, scope): scope for scope in scopes for holder in holders}

    async def of_holder(self, tenant: str, holder: str) -> list[Shelf]:
        """All of a holder's shelves. They are read at once, since a shelf that changes would slip past a cursor."""
        digests = await self._redis.call("ZRANGE", scopes_key(tenant, holder), 0, -1)
        return [Shelf.of(self._vault, tenant, holder, digest.decode()) for digest in digests]

    async def scope_name(self, shelf: Shelf) -> str | None:
        sealed = await self._redis.call("HGET", shelf.scope, "name")
        return None if sealed is None else self._vault.decode(bytes.decode, sealed, shelf.scope)

    async def find(self, identity: Identity, scopes: Sequence[str], id: str) -> Held | None:
        """The memory with this id or, if that was replaced, its current successor."""
        return await self.find_on(list(await self.visible(identity, scopes)), id)

    async def find_on(self, shelves: Sequence[Shelf], id: str) -> Held | None:
        return await self._find(dict.fromkeys(shelves, ""), id)

    async def knowing(self, tenant: str, scope: str, memory: Memory, wording: str) -> Held | None:
        """The memory of the same owner that holds the same fact."""
        return await self._find(self.fact_fields(tenant, scope, memory, wording))

    async def ids(self, shelf: Shelf) -> list[str]:
        """The ids of a shelf's memories, oldest first."""
        return [id.decode() for id in await self._redis.call("ZRANGE", shelf.order, 0, -1)]

    async def latest(self, shelves: Sequence[Shelf], count: int, before: int | None) -> list[tuple[int, str, Shelf]]:
        """The arrival, id and shelf of up to `count` memories that arrived before `before`, latest first."""
        lists = await self.tops([shelf.order for shelf in shelves], count, before)
        found = [(at, id, shelf) for shelf, top in zip(shelves, lists, strict=True) for id, at in top.items()]
        return heapq.nlargest(count, found, key=lambda each: each[:2])

    async def tops(self, keys: Sequence[str], count: int, before: int | None) -> list[dict[str, int]]:
        """For each sorted set, up to `count` of its highest members below `before`, with their scores."""
        top = "+inf" if before is None else f"({before}"
        commands = [("ZREVRANGEBYSCORE", key, top, "-inf", "WITHSCORES", "LIMIT", 0, count) for key in keys]
        return [
            {member.decode(): int(float(score)) for member, score in zip(reply[::2], reply[1::2], strict=True)}
            for reply in await self._redis.pipeline(keys[0], commands)
        ]

    async def kinds_and_owners(self, shelf: Shelf) -> dict[str, tuple[str, str]]:
        """The type of each memory and the digest of its owner, without reading any record."""
        return {
            field.removeprefix(b"memory:").decode(): _kind_and_owner(about.decode())
            async for page in scanning.pairs(self._store, "HSCAN", shelf.scope)
            for field, about in page.items()
            if field.startswith(b"memory:")
        }

    def read(
        self, shelf: Shelf, ids: Sequence[str], damaged: set[str] | None = None
    ) -> AsyncGenerator[list[Memory], None]:
        """Those that still exist, in lists that are bounded in length and size."""
        return self._decoded(read_memory, shelf.memories, ids, damaged)

    async def read_each(self, wanted: Sequence[tuple[Shelf, str]]) -> AsyncGenerator[tuple[Shelf, Memory], None]:
        """Memories from several shelves, in the order given."""
        for shelf, run in itertools.groupby(wanted, key=lambda each: each[0]):
            async for chunk in self.read(shelf, [id for _, id in run]):
                for memory in chunk:
                    yield shelf, memory

    async def held(self, shelf: Shelf, owners: dict[str, str]) -> AsyncIterator[list[Held]]:
        """The memories that are the keys of `owners`, in a form that can be changed."""
        async for chunk in self.fields(shelf.memories, list(owners)):
            yield [self._held(shelf, id, owners[id], sealed) for id, sealed in chunk.items()]

    def traces(self, shelf: Shelf, ids: Sequence[str]) -> AsyncIterator[list[Trace]]:
        return self._decoded(read_trace, shelf.traces, ids, None)

    async def last_changes(self, shelves: Sequence[Shelf]) -> list[Change | None]:
        """The last entry of each shelf's log, or `None` for a shelf that is empty."""
        commands = [("XREVRANGE", shelf.changes, "+", "-", "COUNT", 1) for shelf in shelves]
        return [log[0] if log else None for log in await self._redis.pipeline(shelves[0].state, commands)]

    async def changes(self, shelf: Shelf, seen: Change) -> list[Change] | None:
        """What came after `seen`, or `None` if the log has lost it: to its cap, an erasure or a failover."""
        log = await self._redis.call("XRANGE", shelf.changes, seen[0], "+")
        return log[1:] if log and log[0] == seen else None

    async def fields(self, key: str, fields: Sequence[str]) -> AsyncIterator[dict[str, bytes]]:
        """Values of a hash in chunks of a bounded size. One that is missing is empty."""
        done = 0
        while done < len(fields):
            asked = fields[done : done + _CHUNK]
            values = await scripts.read_fields(self._redis, hash=key, room=_CHUNK_BYTES, fields=asked)
            done += len(values)
            yield dict(zip(asked, values, strict=False))

    def open(
        self, decode: Callable[[bytes], T], sealed: bytes, key: str, id: str, damaged: set[str] | None = None
    ) -> T | None:
        """`None` if it is missing or damaged, so that one memory does not spoil its shelf."""
        with damage.skipped(f"{key} {id}" if damaged is None else id, damaged):
            return self._vault.decode(decode, sealed, key) if sealed else None
        return None

    async def _find(self, fields: dict[Shelf, str], id: str = "") -> Held | None:
        lookups = [scripts.Lookup(shelf.scope, shelf.memories, field) for shelf, field in fields.items()]
        found = await scripts.find(self._redis, id=id, lookups=lookups)
        if found is None:
            return None
        return self._held(list(fields)[found.place - 1], found.id, _kind_and_owner(found.about)[1], found.record)

    def _held(self, shelf: Shelf, id: str, owner: str, sealed: bytes) -> Held:
        seen = hashlib.sha1(sealed, usedforsecurity=False).hexdigest()
        return Held(shelf, id, owner, seen, self.open(read_memory, sealed, shelf.memories, id))

    async def _decoded(
        self, decode: Callable[[bytes], T], key: str, ids: Sequence[str], damaged: set[str] | None
    ) -> AsyncGenerator[list[T], None]:
        async for chunk in self.fields(key, ids):
            yield [value for id, sealed in chunk.items() if (value := self.open(decode, sealed, key, id, damaged))]


def _kind_and_owner(about: str) -> tuple[str, str]:
    kind, _, owner, *_ = [*about.split(), NOBODY]
    return kind, owner
