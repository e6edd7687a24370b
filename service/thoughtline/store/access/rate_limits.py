"""The counters behind the rate limits of tenants and addresses."""

from typing import NamedTuple

from thoughtline.store import schema
from thoughtline.store.redis.client import RedisClient
from thoughtline.store.redis.scripts import Key, script
from thoughtline.store.store import Store


class _Leased(NamedTuple):
    granted: int
    left_ms: int


@script("lease.lua")
async def _lease(redis: RedisClient, *, counter: Key, limit: int, window_ms: int, wanted: int) -> _Leased: ...


def of_tenant(tenant: str) -> str:
    return schema.of(tenant).rate


def of_address(store: Store, counted: str, address: str) -> str:
    return schema.address_rate(counted, store.vault.digest("address", address))


async def lease(store: Store, key: str, limit: int, window_seconds: int, wanted: int) -> tuple[int, float]:
    """Takes up to `wanted` from a window's allowance. Returns how many it got, and the seconds that are left."""
    granted, left_ms = await _lease(
        store.redis, counter=key, limit=limit, window_ms=window_seconds * 1000, wanted=wanted
    )
    return granted, left_ms / 1000
