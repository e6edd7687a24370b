"""The stored API keys, and the mark that closes a store to requests without credentials."""

import time
from datetime import UTC, datetime

import msgspec

from thoughtline.caller import DEFAULT_TENANT
from thoughtline.store import damage, scanning, schema
from thoughtline.store.access import changes, keys, scripts
from thoughtline.store.redis.snapshot import write_even_if_full
from thoughtline.store.schema import API_KEYS
from thoughtline.store.store import Store


class KeyRecord(msgspec.Struct, frozen=True):
    id: str
    hash: bytes
    tenant: str
    name: str | None
    read_only: bool
    created: datetime
    expires: datetime | None
    person: str | None = None
    admin: bool = False


_decode = msgspec.msgpack.Decoder(KeyRecord).decode


class StoredKeys:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._redis = store.redis

    async def add(self, record: KeyRecord) -> None:
        sealed = self._store.vault.seal(msgspec.msgpack.encode(record), API_KEYS)
        await write_even_if_full(self._redis, [("HSET", API_KEYS, record.id, sealed)])

    async def find(self, id: str) -> KeyRecord | None:
        sealed = await self._redis.call("HGET", API_KEYS, id)
        return self._opened(sealed) if sealed else None

    async def all(self) -> list[KeyRecord]:
        """Oldest first."""
        records = set()
        async for page in scanning.pairs(self._store, "HSCAN", API_KEYS):
            for id, sealed in page.items():
                with damage.skipped(f"of the API key {id.decode()}"):
                    records.add(self._opened(sealed))
        return sorted(records, key=lambda record: record.created)

    async def remove(self, id: str) -> None:
        await scripts.revoke(self._redis, records=API_KEYS, id=id, **changes.announcement(self._store, "key", id))

    async def forget_use(self, tenant: str, id: str) -> None:
        await self._redis.call("HDEL", keys.last_used(tenant), id)

    async def note_use(self, tenant: str, id: str) -> None:
        await self._redis.call("HSET", keys.last_used(tenant), id, int(time.time()))

    async def last_used(self, tenant: str) -> dict[str, datetime]:
        """By the id of each of the tenant's keys that has been used."""
        pages = scanning.pairs(self._store, "HSCAN", keys.last_used(tenant))
        return {id.decode(): datetime.fromtimestamp(int(at), UTC) async for page in pages for id, at in page.items()}

    async def is_closed(self) -> bool:
        return bool(await self._redis.call("HEXISTS", schema.STORE, "closed"))

    async def close(self) -> None:
        await write_even_if_full(self._redis, [("HSET", schema.STORE, "closed", 1)])
        await changes.announce_tenant(self._store, DEFAULT_TENANT)

    def _opened(self, sealed: bytes) -> KeyRecord:
        return self._store.vault.decode(_decode, sealed, API_KEYS)
