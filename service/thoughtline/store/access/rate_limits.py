"""The counters behind the rate limits of tenants, people and addresses."""

from thoughtline.store import schema
from thoughtline.store.access import keys, scripts
from thoughtline.store.store import Store


def of_tenant(tenant: str) -> str:
    return schema.of(tenant).rate


def of_person(store: Store, tenant: str, person: str) -> str:
    return keys.person_rate(tenant, store.vault.digest("person-rate", person))


def of_address(store: Store, counted: str, address: str) -> str:
    return schema.address_rate(counted, store.vault.digest("address", address))


async def lease(store: Store, key: str, limit: int, window_seconds: int, wanted: int) -> tuple[int, float]:
    """Takes up to `wanted` from a window's allowance. Returns how many it got, and the seconds that are left."""
    granted, left_ms = await scripts.lease(
        store.redis, counter=key, limit=limit, window_ms=window_seconds * 1000, wanted=wanted
    )
    return granted, left_ms / 1000


async def used(store: Store, key: str) -> int:
    """The requests of the current window, with those that workers have leased ahead."""
    return int(await store.redis.call("GET", key) or 0)


async def forget(store: Store, key: str) -> None:
    await store.redis.call("DEL", key)
