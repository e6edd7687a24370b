"""The memories of each scope: stores, reads, lists and erases them. `recall.py` finds them by a cue."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from thoughtline.caller import Identity
from thoughtline.decoding import MAX_COUNT
from thoughtline.errors import Code, Failure
from thoughtline.memory.record import Memory, Trace
from thoughtline.settings import Limits
from thoughtline.store import damage
from thoughtline.store.memories import scripts
from thoughtline.store.memories.keys import ScopeKeys
from thoughtline.store.registry import Registry
from thoughtline.store.store import Store

T = TypeVar("T")

_CHUNK, _CHUNK_BYTES = 256, 2**19

# A record is JSON, since its context may hold numbers that MessagePack cannot.
_read_memory = msgspec.json.Decoder(Memory).decode
_read_trace = msgspec.msgpack.Decoder(Trace).decode

Change = list[Any]
"""An entry of a scope's log: its stream id, then the id of a memory and the time at which that changed."""


class Scope(NamedTuple):
    tenant: str
    name: str
    digest: str
    keys: ScopeKeys


class ScopeUse(NamedTuple):
    name: str
    episodic: int
    semantic: int
    bytes: int
    written: int
    """When it last changed (µs). It orders the list, so it is also a cursor."""


class Memories:
    def __init__(self, store: Store, registry: Registry) -> None:
        self._store = store
        self._redis, self._vault = store.redis, store.vault
        self._registry = registry

    def scope(self, tenant: str, name: str) -> Scope:
        digest = self._vault.digest("scope", name)
        return Scope(tenant, name, digest, ScopeKeys.of(tenant, digest))

    async def remember(self, identity: Identity, scope: Scope, told: Memory, trace: Trace) -> Memory:
        """Stores a new memory, or strengthens the one that holds its fact. Returns whichever it is."""
        memory, held = told, b""
        while True:
            (holder,) = await self.put(identity, scope, [(memory, trace)], expected=held)
            if holder is None:
                return memory
            holder_id, held = holder
            known = self._open(_read_memory, held, scope.keys.memories, holder_id) if held else None
            if held and known is None:  # It is damaged, and here is the same fact again.
                await self.forget(scope, holder_id)
                held = b""
            memory = known.strengthened(told) if known else told
            trace = replace(Trace.of(memory), model=trace.model, vectors=trace.vectors)

    async def put(
        self, identity: Identity, scope: Scope, items: Sequence[tuple[Memory, Trace]], *, expected: bytes = b""
    ) -> list[tuple[str, bytes] | None]:
        """For each item, `None` if it was stored, or else the id and sealed record that stand in its way."""
        await self._registry.enrol(scope.tenant)
        limits, seal = identity.limits, self._vault.seal
        # An index takes up to a third more than the traces that it is built from.
        index_limit = self._store.settings.memory_index_bytes * 3 // 4
        offers = []
        for memory, trace in items:
            check_size(memory, limits)
            fact = self._vault.digest("fact", f"{scope.keys.scope} {memory.fact()}")
            record = seal(msgspec.json.encode(memory), scope.keys.memories)
            sealed_trace = self._seal_trace(scope, trace)
            offers.append(
                scripts.Offer(memory.memory_id, memory.type, fact, memory.arrival, expected, record, sealed_trace)
            )
        outcomes = await scripts.remember(
            self._redis,
            keys=scope.keys,
            digest=scope.digest,
            name=seal(scope.name.encode(), scope.keys.scope),
            quota=limits.tenant_bytes,
            index_limit=index_limit,
            episodic_limit=limits.episodic_memories,
            semantic_limit=limits.semantic_memories,
            offers=offers,
        )
        for (memory, _), outcome in zip(items, outcomes, strict=True):
            if outcome.result not in ("stored", "known"):
                raise _refusal(outcome.result, identity, memory)
        return [(each.holder, each.record) if each.holder else None for each in outcomes]

    async def forget(self, scope: Scope, memory_id: str) -> bool:
        return bool(memory_id and await scripts.forget(self._redis, keys=scope.keys, digest=scope.digest, id=memory_id))

    async def erase_scope(self, scope: Scope) -> int:
        """Returns how many memories it held."""
        return await scripts.forget(self._redis, keys=scope.keys, digest=scope.digest, id="")

    async def scopes(self, tenant: str, count: int, *, before: int | None = None) -> list[ScopeUse]:
        """Up to `count` scopes that last changed before `before`, latest first."""
        listed = await self._latest(ScopeKeys.of(tenant).scopes, count, before)
        keys = [ScopeKeys.of(tenant, digest).scope for digest in listed]
        commands = [("HMGET", key, "name", "episodic", "semantic", "bytes") for key in keys]
        replies = await self._redis.pipeline(keys[0], commands) if commands else []
        return [
            ScopeUse(self._vault.open(name, key).decode(), int(episodic or 0), int(semantic or 0), int(size), written)
            for key, written, (name, episodic, semantic, size) in zip(keys, listed.values(), replies, strict=True)
            if name
        ]

    async def ids(self, scope: Scope) -> list[str]:
        """Oldest first."""
        return [id.decode() for id in await self._redis.call("ZRANGE", scope.keys.order, 0, -1)]

    async def arrivals(self, scope: Scope, count: int, *, before: int | None = None) -> dict[str, int]:
        """The id and `arrival` of up to `count` memories that arrived before `before`, latest first."""
        return await self._latest(scope.keys.order, count, before)

    def read(self, scope: Scope, ids: Sequence[str]) -> AsyncGenerator[list[Memory], None]:
        """Those that still exist, in lists that are bounded in length and size."""
        return self._decoded(_read_memory, scope.keys.memories, ids)

    def traces(self, scope: Scope, ids: Sequence[str]) -> AsyncIterator[list[Trace]]:
        return self._decoded(_read_trace, scope.keys.traces, ids)

    async def last_change(self, scope: Scope) -> Change | None:
        return next(iter(await self._redis.call("XREVRANGE", scope.keys.changes, "+", "-", "COUNT", 1)), None)

    async def changes(self, scope: Scope, seen: Change) -> list[Change] | None:
        """What came after `seen`, or `None` if the log has lost it: to its cap, an erasure or a failover."""
        log = await self._redis.call("XRANGE", scope.keys.changes, seen[0], "+")
        return log[1:] if log and log[0] == seen else None

    async def keep_vectors(self, identity: Identity, scope: Scope, embedded: Sequence[Trace]) -> None:
        """Saves other nodes the work of embedding again. It is no change to the memories, so it is not logged."""
        fresh, key = {trace.memory_id: trace for trace in embedded}, scope.keys.traces
        async for chunk in self._fields(key, list(fresh)):
            rewrites = []
            for id, old in chunk.items():
                if trace := self._open(_read_trace, old, key, id):
                    new = replace(trace, model=fresh[id].model, vectors=fresh[id].vectors)
                    rewrites.append(scripts.Rewrite(id, old, self._seal_trace(scope, new)))
            await self._rewrite(scope, key, rewrites, identity.limits.tenant_bytes)

    async def stream(self, tenant: str) -> AsyncIterator[tuple[str, Memory]]:
        """Every memory of a tenant with the name of its scope, oldest first."""
        async for scope in self._each_scope(tenant):
            async for chunk in self.read(scope, await self.ids(scope)):
                for memory in chunk:
                    yield scope.name, memory

    async def restore(self, identity: Identity, name: str, memories: Sequence[Memory]) -> int:
        """Adds those of up to some hundred memories that the scope lacks, and returns how many. Recall embeds them."""
        scope = self.scope(identity.tenant, name)
        present = {
            each.memory_id async for chunk in self.read(scope, [m.memory_id for m in memories]) for each in chunk
        }
        missing = [(memory, Trace.of(memory)) for memory in memories if memory.memory_id not in present]
        return (await self.put(identity, scope, missing)).count(None) if missing else 0

    async def erase(self, tenant: str) -> int:
        """Erases every scope of a tenant, readable or not, and returns how many memories went."""
        erased = 0
        for digest in await self._latest(ScopeKeys.of(tenant).scopes, -1, None):
            erased += await self.erase_scope(Scope(tenant, "", digest, ScopeKeys.of(tenant, digest)))
        return erased

    async def reseal(self, tenant: str) -> int:
        """Puts a tenant's memories under the first encryption key, and returns how many values were not."""
        resealed, vault = 0, self._vault
        async for scope in self._each_scope(tenant):
            ids = await self.ids(scope)
            for key, fields in ((scope.keys.scope, ["name"]), (scope.keys.memories, ids), (scope.keys.traces, ids)):
                async for chunk in self._fields(key, fields):
                    stale = ((field, old) for field, old in chunk.items() if not vault.is_current(old))
                    rewrites = [
                        scripts.Rewrite(field, old, vault.seal(vault.open(old, key), key)) for field, old in stale
                    ]
                    resealed += await self._rewrite(scope, key, rewrites, MAX_COUNT)
        return resealed

    async def _each_scope(self, tenant: str) -> AsyncIterator[Scope]:
        # One snapshot of the list, since a scope that is written meanwhile would slip past a cursor.
        for digest in reversed(await self._latest(ScopeKeys.of(tenant).scopes, -1, None)):
            key = ScopeKeys.of(tenant, digest).scope
            if name := await self._redis.call("HGET", key, "name"):
                yield self.scope(tenant, self._vault.open(name, key).decode())

    async def _latest(self, key: str, count: int, before: int | None) -> dict[str, int]:
        top = "+inf" if before is None else f"({before}"
        reply = await self._redis.call("ZREVRANGEBYSCORE", key, top, "-inf", "WITHSCORES", "LIMIT", 0, count)
        return {member.decode(): int(float(score)) for member, score in zip(reply[::2], reply[1::2], strict=True)}

    async def _fields(self, key: str, fields: Sequence[str]) -> AsyncIterator[dict[str, bytes]]:
        done = 0
        while done < len(fields):
            asked = fields[done : done + _CHUNK]
            values = await scripts.read_fields(self._redis, hash=key, room=_CHUNK_BYTES, fields=asked)
            done += len(values)
            yield {field: value for field, value in zip(asked, values, strict=False) if value}

    async def _decoded(
        self, decode: Callable[[bytes], T], key: str, ids: Sequence[str]
    ) -> AsyncGenerator[list[T], None]:
        async for chunk in self._fields(key, ids):
            yield [value for id, sealed in chunk.items() if (value := self._open(decode, sealed, key, id))]

    async def _rewrite(self, scope: Scope, hash: str, rewrites: Sequence[scripts.Rewrite], quota: int) -> int:
        if not rewrites:
            return 0
        return await scripts.rewrite(
            self._redis, keys=scope.keys, digest=scope.digest, hash=hash, quota=quota, rewrites=rewrites
        )

    def _seal_trace(self, scope: Scope, trace: Trace) -> bytes:
        return self._vault.seal(msgspec.msgpack.encode(trace), scope.keys.traces)

    def _open(self, decode: Callable[[bytes], T], sealed: bytes, key: str, id: str) -> T | None:
        """`None` if it is damaged, so that one memory does not spoil its scope."""
        with damage.skipped(f"{key} {id}"):
            return self._vault.decode(decode, sealed, key)
        return None


def check_size(memory: Memory, limits: Limits) -> None:
    limits.check_text(memory.content, "content")
    for field in ("context", "emotional_tags"):
        if value := getattr(memory, field):
            limits.check_text(msgspec.json.encode(value).decode(), field)


def _refusal(outcome: str, identity: Identity, memory: Memory) -> Failure:
    limits = identity.limits
    count = limits.episodic_memories if memory.type == "episodic" else limits.semantic_memories
    reasons = {
        "full": f"This scope has its {count} {memory.type} memories (COGNITIVE_{memory.type.upper()}_MEMORY_SIZE).",
        "index": "This scope is as large as a node can search (THOUGHTLINE_MEMORY_INDEX_BYTES).",
        "quota": f"This tenant has stored its {limits.tenant_bytes} bytes (THOUGHTLINE_TENANT_BYTES).",
    }
    return Failure(Code.QUOTA_EXCEEDED, f"{reasons[outcome]} Forget some memories, or raise the limit.")
