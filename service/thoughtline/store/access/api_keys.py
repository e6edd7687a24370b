"""The stored API keys, and the mark that closes a store to requests without credentials."""

from datetime import datetime

import msgspec

from thoughtline.store import scanning, schema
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


_decode = msgspec.msgpack.Decoder(KeyRecord).decode


class StoredKeys:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def add(self, record: KeyRecord) -> None:
        sealed = self._store.vault.seal(msgspec.msgpack.encode(record), API_KEYS)
        await self._store.redis.call("HSET", API_KEYS, record.id, sealed, durable=True)

    async def find(self, id: str) -> KeyRecord | None:
        sealed = await self._store.redis.call("HGET", API_KEYS, id)
        return self._opened(sealed) if sealed else None

    async def all(self) -> list[KeyRecord]:
        """Oldest first."""
        pages = scanning.pairs(self._store, "HSCAN", API_KEYS)
        records = {self._opened(sealed) async for page in pages for sealed in page.values()}
        return sorted(records, key=lambda record: record.created)

    async def remove(self, id: str) -> bool:
        """Whether there was such a key."""
        redis = self._store.redis
        existed = await redis.call("HEXISTS", API_KEYS, id)  # HDEL's own count is 0 when it is sent again.
        await redis.call("HDEL", API_KEYS, id, durable=True)
        return bool(existed)

    async def is_closed(self) -> bool:
        return bool(await self._store.redis.call("HEXISTS", schema.STORE, "closed"))

    async def close(self) -> None:
        await self._store.redis.call("HSET", schema.STORE, "closed", 1, durable=True)

    def _opened(self, sealed: bytes) -> KeyRecord:
        return self._store.vault.decode(_decode, sealed, API_KEYS)
