"""Puts what a live store holds under the first encryption key. Each step is whole, so it can stop anywhere."""

import asyncio
import os
from collections.abc import AsyncIterator
from typing import Any

from thoughtline.store import damage, scanning, schema
from thoughtline.store.access.tenants import Tenants
from thoughtline.store.admin import scripts
from thoughtline.store.damage import damaged
from thoughtline.store.memories.memories import Memories
from thoughtline.store.redis.client import Argument
from thoughtline.store.schema import API_KEYS, TenantKeys
from thoughtline.store.sessions import codec, walk
from thoughtline.store.store import Store

AT_ONCE = 8
CHUNK, CHUNK_CHARACTERS = 250, 2**18


class Reencryption:
    def __init__(self, store: Store, memories: Memories) -> None:
        self._store = store
        self._redis, self._vault = store.redis, store.vault
        self._memories = memories
        self._run = os.urandom(8).hex()
        self.damaged: set[str] = set()
        """The sessions that could not be opened."""

    async def sweep(self) -> AsyncIterator[int]:
        """One pass over the store. As it goes, it yields counts of the values that it found under another key."""
        for tenant in await Tenants(self._store).names():
            ids = await walk.session_ids(self._store, tenant)
            for first in range(0, len(ids), AT_ONCE):
                jobs = [self._session(schema.of(tenant), id) for id in ids[first : first + AT_ONCE]]
                yield sum(await asyncio.gather(*jobs))
            yield await self._memories.reseal(tenant)
        for server in self._redis.topology.primaries():
            async for keys in scanning.keys(self._store, server, schema.ALL_RECEIPTS):
                answers = await self._redis.pipeline(server, [("HGET", key, "answer") for key in keys])
                for key, answer in zip(keys, answers, strict=True):
                    yield await self._field(key, "answer", answer)
        async for records in scanning.pairs(self._store, "HSCAN", API_KEYS):
            for id, record in records.items():
                yield await self._field(API_KEYS, id, record)

    async def finish(self) -> None:
        """The store's secret goes last: until then, a node that has dropped the old key too soon will not start."""
        await self._field(schema.STORE, "secret", await self._redis.call("HGET", schema.STORE, "secret"))

    async def _field(self, key: str, field: Argument, sealed: bytes | None) -> int:
        if sealed is None or self._vault.is_current(sealed):
            return 0
        await scripts.replace_field(self._redis, hash=key, field=field, old=sealed, new=self._resealed(sealed, key))
        return 1

    async def _session(self, tenant_keys: TenantKeys, id: str) -> int:
        key, thoughts = tenant_keys.session(id), tenant_keys.thoughts(id)
        with damage.skipped(id, self.damaged):
            sealed = await self._redis.call("HGET", key, "head")
            if sealed is None:
                return 0
            head = codec.open_head(self._vault, sealed, key)
            chunk = max(1, min(CHUNK, CHUNK_CHARACTERS // (head.longest + 1)))
            stale = 0
            for first in range(1, head.steps + 1, chunk):
                rows = await self._redis.call("XRANGE", thoughts, first, first + chunk - 1)
                stale += sum(not self._vault.is_current(fields[-1]) for _, fields in rows)
            if stale:
                await self._rebuild(tenant_keys, id, chunk)
            return stale + await self._field(key, "head", sealed)
        await self._redis.call("UNLINK", tenant_keys.staging(id, self._run)[-1])
        return 0

    async def _rebuild(self, tenant_keys: TenantKeys, id: str, chunk: int) -> None:
        """A stream's entries cannot be changed, so a new one is built beside it."""
        session, thoughts, _, staged = tenant_keys.staging(id, self._run)
        done = grown = 0
        outcome = "staged"
        while outcome in ("staged", "behind"):
            rows: list[Any] = await self._redis.call("XRANGE", thoughts, done + 1, "+", "COUNT", chunk)
            if rows and rows[-1][0] != b"%d-0" % (done + len(rows)):
                raise damaged(thoughts)
            steps = []
            for _, (_, version, _, sealed) in rows:
                steps.append(scripts.Row(version, self._resealed(sealed, thoughts)))
                grown += len(steps[-1].entry) - len(sealed)
            outcome = await scripts.reseal(
                self._redis,
                state=tenant_keys.state,
                session=session,
                thoughts=thoughts,
                staged=staged,
                before=done,
                last=len(rows) < chunk,
                grown=grown,
                rows=steps,
            )
            done += len(rows)

    def _resealed(self, sealed: bytes, key: str) -> bytes:
        return self._vault.seal(self._vault.open(sealed, key), key)
