"""A store as a whole: its Redis client, its format version and its secret."""

import asyncio
import logging
import math
import os
import time
from typing import NamedTuple

from redis.exceptions import ResponseError

from thoughtline.errors import Code, Failure
from thoughtline.settings import Settings, misconfigured
from thoughtline.store import schema
from thoughtline.store.damage import damaged
from thoughtline.store.redis.client import Argument, RedisClient
from thoughtline.store.redis.scripts import Key, script
from thoughtline.store.redis.url import Server
from thoughtline.store.vault import Vault, is_encrypted

INSPECT_SECONDS = 5.0
"""How often a running node checks again that Redis evicts nothing."""

log = logging.getLogger(__name__)


class _Opened(NamedTuple):
    format: bytes
    secret: bytes


@script("open.lua", durable=True)
async def _open(redis: RedisClient, *, store: Key, format: int, secret: bytes) -> _Opened: ...


class Store:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.redis = RedisClient(settings)
        self.vault = Vault(settings.encryption_keys)
        self.is_open = False
        self._secret = os.urandom(32)
        self._inspected_at = -math.inf

    async def open(self) -> None:
        """Must have succeeded before anything else is used. Quick once it has."""
        if not self.is_open:
            await self.verify()

    async def verify(self) -> None:
        """Checks the server and the format, and reads the secret. An empty Redis gets ours, so we outlive a flush."""
        await self.redis.locate()
        if not self.is_open or time.monotonic() > self._inspected_at + INSPECT_SECONDS:
            await self._inspect()
        version, sealed, closed = await self.redis.call("HMGET", schema.STORE, "format", "secret", "closed")
        if version is None or sealed is None:
            offered = self.vault.seal(self._secret, schema.STORE)
            version, sealed = await _open(self.redis, store=schema.STORE, format=schema.FORMAT, secret=offered)
        self.is_open = False  # It stays so if the format is newer, or the secret is under a key that we lack.
        check_format(version)
        self._secret = self.vault.open(sealed, schema.STORE)
        self.vault.use_secret(self._secret)
        marks: list[Argument] = []
        if self.vault.encrypts and not is_encrypted(sealed):
            # From now on a node without the key cannot open the store, and so writes no plain text into it.
            marks += ("secret", self.vault.seal(self._secret, schema.STORE))
        if not closed and (self.settings.api_keys or self.settings.oidc_issuer):
            marks += ("closed", 1)
        if marks:
            await self.redis.call("HSET", schema.STORE, *marks, durable=True)
        self.is_open = True

    async def info(self, section: str) -> list[dict[str, str]]:
        """A section of `INFO`, from each primary."""
        await self.redis.locate()
        return [await self.info_of(server, section) for server in self.redis.topology.primaries()]

    async def info_of(self, server: Server, section: str) -> dict[str, str]:
        (text,) = await self.redis.pipeline(server, [("INFO", section)])
        return dict(line.split(":", 1) for line in text.decode().splitlines() if ":" in line)

    async def fullness(self) -> float:
        """The share of its memory limit that the fullest primary uses; 0 without a limit."""
        reports = await self.info("memory")
        return max(int(each["used_memory"]) / (int(each.get("maxmemory", 0)) or math.inf) for each in reports)

    async def close(self) -> None:
        await self.redis.disconnect()

    async def _inspect(self) -> None:
        """Closes the store rather than put thoughts where Redis may drop them without a word."""
        self._inspected_at = time.monotonic()
        try:
            await asyncio.gather(*map(self._inspect_server, self.redis.topology.primaries()))
        except Failure as failure:
            if failure.code is Code.MISCONFIGURED:
                self.is_open = False
            raise

    async def _inspect_server(self, server: Server) -> None:
        try:
            report = await self.info_of(server, "default")
        except Failure as failure:
            if isinstance(failure.__cause__, ResponseError) and "unknown command" in str(failure.__cause__):
                if not self.is_open:
                    log.warning("Redis has no INFO command. Make sure that its maxmemory-policy is noeviction.")
            # One shard that is away must not hold up the tenants of the others. It is looked at again later.
            elif failure.code is not Code.UNAVAILABLE or not self.redis.topology.sharded:
                raise
        else:
            sharded = self.redis.topology.sharded
            if advice := kind_advice(report, sharded) or version_advice(report) or eviction_advice(report):
                raise misconfigured(advice)


def check_format(stored: bytes) -> None:
    if not stored.isdigit():
        raise damaged(schema.STORE)
    if int(stored) > schema.FORMAT:
        raise misconfigured(
            f"The store has format {int(stored)}, and this Thoughtline knows {schema.FORMAT}. Upgrade Thoughtline."
        )


def kind_advice(report: dict[str, str], sharded: bool) -> str | None:
    if report.get("redis_mode", report.get("server_mode")) == "sentinel":
        return "THOUGHTLINE_REDIS_URL names a Sentinel. Use redis+sentinel://host:port/service."
    if report.get("cluster_enabled") == "1" and not sharded:
        return "THOUGHTLINE_REDIS_URL names a node of a Cluster. Use redis+cluster://."
    return None


def version_advice(report: dict[str, str]) -> str | None:
    version = report.get("redis_version", "7")
    return None if int(version.partition(".")[0]) >= 7 else f"Redis {version} is too old. Use Redis 7+ or Valkey."


def eviction_advice(report: dict[str, str]) -> str | None:
    """Even the volatile policies do harm: feeds and idempotency receipts have expiry times."""
    policy = report.get("maxmemory_policy", "noeviction")
    if policy == "noeviction":
        return None
    return (
        f"Redis may evict Thoughtline's keys, since its maxmemory-policy is {policy}. Run `CONFIG SET maxmemory-policy "
        "noeviction` and `CONFIG REWRITE` on each server, or use a Redis that is not a cache."
    )
