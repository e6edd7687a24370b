"""The scripts that claim an idempotency key and keep its answer."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from thoughtline.store.redis.client import RedisClient
from thoughtline.store.redis.scripts import Key, script


class Claim(NamedTuple):
    outcome: Literal["claimed", "busy", "quota", "answered"]
    answer: bytes = b""


async def _claim(
    redis: RedisClient, *, receipt: Key, answered: Key, claimant: str, lease_ms: int, quota: int | None
) -> Claim: ...


claim = script("claim.lua")(_claim)
claim_durably = script("claim.lua", durable=True)(_claim)


@script("release.lua")
async def release(redis: RedisClient, *, receipt: Key, claimant: str) -> None: ...


@script("keep.lua", "settle.lua", durable=True)
async def settle(
    redis: RedisClient, *, receipt: Key, answered: Key, session_receipts: Sequence[Key], answer: bytes
) -> bool: ...
