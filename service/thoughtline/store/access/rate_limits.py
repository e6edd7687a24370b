"""The counters behind the rate limits of tenants and addresses."""

from thoughtline.store import schema
from thoughtline.store.redis.client import Script
from thoughtline.store.store import Store

_LEASE = Script("lease")


def of_tenant(tenant: str) -> str:
    return schema.of(tenant).rate


def of_address(store: Store, counted: str, address: str) -> str:
    return schema.address_rate(counted, store.vault.digest("address", address))


async def lease(store: Store, key: str, limit: int, window_seconds: int, wanted: int) -> tuple[int, float]:
    """Takes up to `wanted` from a window's allowance. Returns how many it got, and the seconds that are left."""
    granted, left_ms = await store.redis.run(_LEASE, [key], [limit, window_seconds * 1000, wanted])
    return granted, left_ms / 1000
