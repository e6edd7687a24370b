"""The scripts that claim an idempotency key and keep its answer."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from thoughtline.store.redis.client import RedisClient
from thoughtline.store.redis.scripts import Key, script
from thoughtline.store.tenant import Tenant


class Claim(NamedTuple):
    outcome: Literal["claimed", "busy", "quota", "answered"]
    answer: bytes = b""


async def _claim(
    redis: RedisClient, *, receipt: Key, state: Key, claimant: str, lease_ms: int, quota: int | None
) -> Claim: ...


claim = script("claim.lua")(_claim)
claim_durably = script("claim.lua", durable=True)(_claim)


@script("release.lua")
async def release(redis: RedisClient, *, receipt: Key, claimant: str) -> None: ...


@script("../tenant.lua", "keep.lua", "settle.lua", durable=True)
async def settle(
    redis: RedisClient, *, tenant: Tenant, receipt: Key, answer: bytes, person: str, session_id: str, quotes: bool
) -> bool: ...


@script("../tenant.lua", "discard.lua", durable=True)
async def discard(redis: RedisClient, *, tenant: Tenant, receipts: Sequence[Key]) -> None: ...
