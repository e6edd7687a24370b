"""Encrypts all that a live store holds with the first encryption key. Each step is atomic, so it can stop anywhere."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial

from thoughtline.store import damage, scanning, schema
from thoughtline.store.access.audit_trail import AuditTrail
from thoughtline.store.access.tenants import Tenants
from thoughtline.store.admin import scripts
from thoughtline.store.admin.rewriting import chunk_of, rewrite
from thoughtline.store.memories.memories import Memories
from thoughtline.store.redis.client import Argument
from thoughtline.store.schema import API_KEYS
from thoughtline.store.sessions import attachments
from thoughtline.store.sessions.catalog import Catalog
from thoughtline.store.sessions.session import Session
from thoughtline.store.store import Store

AT_ONCE = 8


class Reencryption:
    def __init__(self, store: Store, memories: Memories) -> None:
        self._store = store
        self._redis, self._vault = store.redis, store.vault
        self._memories = memories
        self._catalog = Catalog(store)
        self.damaged: set[str] = set()
        """The sessions that could not be opened."""

    async def sweep(self) -> AsyncIterator[int]:
        """One pass over the store. As it goes, it yields counts of the values that it found under another key."""
        for tenant in await Tenants(self._store).names():
            ids = [each.id for each in await self._catalog.walk(tenant)]
            for first in range(0, len(ids), AT_ONCE):
                sessions = await self._catalog.read(tenant, ids[first : first + AT_ONCE], self.damaged)
                yield sum(await asyncio.gather(*(self._session(tenant, session) for session in sessions)))
            yield await self._memories.reseal(tenant)
        for server in self._redis.topology.primaries():
            async for keys in scanning.keys(self._store, server, schema.ALL_RECEIPTS):
                answers = await self._redis.pipeline(server, [("HGET", key, "answer") for key in keys])
                for key, answer in zip(keys, answers, strict=True):
                    yield await self._field(key, "answer", answer)
        async for records in scanning.pairs(self._store, "HSCAN", API_KEYS):
            for id, record in records.items():
                yield await self._field(API_KEYS, id, record)
        yield await AuditTrail(self._store).reseal()

    async def finish(self) -> None:
        """The store's secret goes last: until then, a node that has dropped the old key too soon will not start."""
        await self._field(schema.STORE, "secret", await self._redis.call("HGET", schema.STORE, "secret"))

    async def _field(self, key: str, field: Argument, sealed: bytes | None) -> int:
        if sealed is None or self._vault.is_current(sealed):
            return 0
        await scripts.replace_field(self._redis, hash=key, field=field, old=sealed, new=self._resealed(sealed, key))
        return 1

    async def _session(self, tenant: str, session: Session) -> int:
        stale, chunk, fields = 0, chunk_of(session), ("head", *attachments.FIELDS)
        with damage.skipped(session.head.id, self.damaged):
            for first in range(1, session.head.steps + 1, chunk):
                rows = await self._redis.call("XRANGE", session.stream, first, first + chunk - 1)
                stale += sum(not self._vault.is_current(row[-1]) for _, row in rows)
            if stale:
                await rewrite(self._store, tenant, session, partial(self._resealed, key=session.stream))
            for field, sealed in zip(fields, await self._redis.call("HMGET", session.hash, *fields), strict=True):
                stale += await self._field(session.hash, field, sealed)
            return stale
        return 0

    def _resealed(self, sealed: bytes, key: str) -> bytes:
        return self._vault.seal(self._vault.open(sealed, key), key)
