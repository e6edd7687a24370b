"""A store as a whole: its Redis client, its format version and its secret, and whether it is fit to be used."""

import asyncio
import logging
import math
import os
import time
from typing import NamedTuple

from thoughtline.errors import Code, Failure
from thoughtline.settings import Settings, misconfigured
from thoughtline.store import schema
from thoughtline.store.damage import damaged
from thoughtline.store.redis import inspection
from thoughtline.store.redis.client import Argument, RedisClient
from thoughtline.store.redis.scripts import Key, script
from thoughtline.store.redis.snapshot import write_even_if_full
from thoughtline.store.redis.url import Server
from thoughtline.store.vault import Vault, is_encrypted

RENEW_SECONDS = 0.5
"""A request that finds the last check of the format and the secret older than this starts another."""
TRUST_SECONDS = 1.0
"""If it is older than this, the request also waits for it. An idle node thus sends nothing."""
INSPECT_SECONDS = 5.0
"""How often such a check also looks at the servers' settings."""
PATIENCE_SECONDS = 0.25
"""How long a request waits for that check on a Cluster, where it needs shards that the request itself may not."""

log = logging.getLogger(__name__)


class _Opened(NamedTuple):
    format: bytes
    secret: bytes


@script("open.lua", durable=True, allow_oom=True)
async def _open(redis: RedisClient, *, store: Key, format: int, secret: bytes) -> _Opened: ...


class Store:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.redis = RedisClient(settings)
        self.vault = Vault(settings.encryption_keys)
        self._secret = os.urandom(32)
        self._checking: asyncio.Task[None] | None = None
        self._has_started = False
        self._is_fit = False
        """What the last check that came to an end found."""
        self._checked_at = self._inspected_at = -math.inf

    @property
    def is_open(self) -> bool:
        """Whether the store may be used without calling `open` first."""
        return self._is_fit and time.monotonic() < self._checked_at + RENEW_SECONDS and self.redis.topology.is_intact()

    async def open(self) -> None:
        """Must have succeeded before anything else is used. It does nothing if the last check is recent."""
        if self.is_open:
            return
        topology, check = self.redis.topology, self._start_check()
        if self._is_fit and time.monotonic() < self._checked_at + TRUST_SECONDS and topology.is_intact():
            return
        patience = PATIENCE_SECONDS if self._is_fit and topology.sharded else None
        try:
            async with asyncio.timeout(patience):
                await asyncio.shield(check)
        except TimeoutError:
            self._checked_at = time.monotonic()
        except Failure as failure:
            # An outage is left for the request to meet, which may not need Redis at all.
            if failure.code is not Code.UNAVAILABLE or not self._is_fit:
                raise

    async def verify(self) -> None:
        """Checks the store now, and fails unless this node could serve from it."""
        await asyncio.shield(self._start_check())
        topology = self.redis.topology
        if not topology.sharded and not topology.standing(topology.server_of(schema.STORE)).is_sure:
            await self._mark()  # Without the Sentinels' word, only a write that all replicas confirm is proof.

    async def fullness(self) -> float:
        """The share of its memory limit that the fullest primary uses; 0 without a limit, or if Redis does not say."""
        await self.redis.locate()
        reports = [await inspection.info(self.redis, server, "memory") for server in self.redis.topology.primaries()]
        return max(int(each.get("used_memory", 0)) / (int(each.get("maxmemory", 0)) or math.inf) for each in reports)

    async def close(self) -> None:
        if self._checking:
            self._checking.cancel()
            await asyncio.wait([self._checking])
        await self.redis.disconnect()

    def _start_check(self) -> asyncio.Task[None]:
        if not self._checking or self._checking.done():
            self._checking = asyncio.create_task(self._check())
            # Nobody may be waiting for it. Its outcome is in `_is_fit`, and the next check meets the same fault.
            self._checking.add_done_callback(lambda task: task.cancelled() or task.exception())
        return self._checking

    async def _check(self) -> None:
        try:
            await self.redis.locate()
            if not self._is_fit or time.monotonic() > self._inspected_at + INSPECT_SECONDS:
                await self._inspect()
            await self._read_marks()
        except Failure as failure:
            if failure.code is not Code.UNAVAILABLE:
                self._is_fit = False
            if not (self._is_fit and self.redis.topology.sharded and await self._has_a_shard_up()):
                raise
        self._has_started = self._is_fit = True
        self._checked_at = time.monotonic()

    async def _has_a_shard_up(self) -> bool:
        """A node goes on with the format and secret that it knows while their shard is away, for the other shards."""
        topology = self.redis.topology
        for server in topology.primaries():
            if topology.standing(server).is_sure and await self._is_serving(server):
                return True
        return False

    async def _is_serving(self, server: Server) -> bool:
        try:
            (state,) = await self.redis.pipeline(server, [("CLUSTER", "INFO")])
        except Failure:
            return False
        return b"cluster_state:ok" in state

    async def _read_marks(self) -> None:
        """Checks the format and reads the secret. An empty Redis gets ours, so that a node outlives a flush."""
        version, sealed, closed = await self.redis.call("HMGET", schema.STORE, "format", "secret", "closed")
        if version is not None and sealed is not None:
            check_format(version)
            self.vault.open(sealed, schema.STORE)  # A node that lacks the key must not raise the format.
        elif self._has_started:
            log.warning(
                "Redis has lost its data, in a flush or a restart. Restore a backup, and run `thoughtline doctor`."
            )
        if version is None or sealed is None or int(version) < schema.FORMAT:
            version, sealed = await self._mark()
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
            await write_even_if_full(self.redis, [("HSET", schema.STORE, *marks)])

    async def _mark(self) -> _Opened:
        offered = self.vault.seal(self._secret, schema.STORE)
        return await _open(self.redis, store=schema.STORE, format=schema.FORMAT, secret=offered)

    async def _inspect(self) -> None:
        """Closes the store rather than put thoughts where Redis may drop them without a word."""
        self._inspected_at = time.monotonic()
        for outcome in await asyncio.gather(
            *map(self._inspect_server, self.redis.topology.primaries()), return_exceptions=True
        ):
            # One shard that is away must not hold up the tenants of the others. It is looked at again later.
            is_away = isinstance(outcome, Failure) and outcome.code is Code.UNAVAILABLE
            if isinstance(outcome, BaseException) and not (is_away and self.redis.topology.sharded):
                raise outcome

    async def _inspect_server(self, server: Server) -> None:
        report = await inspection.report_of(self.redis, server)
        advice = inspection.kind_advice(report, self.redis.topology.sharded) or inspection.eviction_advice(report)
        if advice := advice or await inspection.wait_advice(self.redis, server):
            raise misconfigured(advice)
        if self._has_started or self.settings.allow_volatile_store:
            return
        if "aof_enabled" not in report or "maxmemory_policy" not in report:
            log.warning(inspection.UNKNOWN)
        if inspection.would_forget(self.redis, report):
            advice = f"{inspection.FORGETFUL} To accept the risk, set THOUGHTLINE_ALLOW_VOLATILE_STORE=true."
            if not await inspection.is_on_loopback(server):
                raise misconfigured(advice)
            log.warning(advice)


def check_format(stored: bytes) -> None:
    if not stored.isdigit():
        raise damaged(schema.STORE)
    if int(stored) > schema.FORMAT:
        raise misconfigured(
            f"The store has format {int(stored)}, and this Thoughtline knows {schema.FORMAT}. Upgrade Thoughtline."
        )
