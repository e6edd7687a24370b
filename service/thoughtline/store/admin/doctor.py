"""Examines a store's Redis for `thoughtline doctor`. It writes nothing, so it is safe with any settings."""

import statistics
import time
from collections.abc import AsyncIterator, Awaitable, Sequence
from typing import Literal, NamedTuple

from thoughtline.errors import Code, Failure
from thoughtline.store import schema
from thoughtline.store.redis.client import ACL_RULE, RedisClient
from thoughtline.store.redis.scripts import Key, script
from thoughtline.store.redis.url import Server
from thoughtline.store.store import Store, check_format, eviction_advice, kind_advice, version_advice
from thoughtline.store.vault import is_encrypted

SLOW_MS = 5
NEARLY_FULL = 0.8

# One of each family of commands that the service sends.
_SAMPLES = (
    *("EVALSHA 0 0", "WAIT 0 0", "TIME", "INFO", "SCAN 0", "EXISTS tl:a", "PEXPIRE tl:a 1", "UNLINK tl:a"),
    *("SET tl:a 1", "HGET tl:a 1", "HSET tl:a 1 1", "RPUSH tl:a 1", "SADD tl:a 1", "ZADD tl:a 1 1"),
    *("XADD tl:a * 1 1", "XRANGE tl:a - +"),
)

Verdict = Literal["ok", "warning", "fault"]


class Check(NamedTuple):
    verdict: Verdict
    topic: str
    text: str
    """What was found and, unless all is well, how to mend it."""


@script("denied.lua")
async def _denied(redis: RedisClient, *, commands: Sequence[str], shard: Key) -> list[str]: ...


async def examine(store: Store) -> AsyncIterator[Check]:
    try:
        await store.redis.locate()
    except Failure as failure:
        yield _failed("Redis", failure)
        return
    for server in store.redis.topology.primaries():
        where = f"{server[0]}:{server[1]}" if server[1] else server[0]
        try:
            report = await store.info_of(server, "default")
        except Failure as failure:
            yield _failed(f"Redis at {where}", failure)
            return
        if advice := kind_advice(report, store.redis.topology.sharded) or version_advice(report):
            yield Check("fault", "version", advice)
            return
        name = (
            f"Valkey {report['valkey_version']}" if "valkey_version" in report else f"Redis {report['redis_version']}"
        )
        yield Check("ok", "version", f"{name} at {where}")
        yield _eviction(report)
        yield _memory(report)
        yield await _persistence(store, server, report)
        yield _replicas(store, report)
        yield await _checked("latency", _latency(store, server))
    yield await _checked("rights", _rights(store))
    yield await _checked("format", _format(store))


def _eviction(report: dict[str, str]) -> Check:
    advice = eviction_advice(report)
    return Check("fault" if advice else "ok", "eviction", advice or "none")


def _memory(report: dict[str, str]) -> Check:
    used, limit = int(report["used_memory"]), int(report.get("maxmemory", 0))
    text = f"{used / 2**20:,.0f} MiB used, {f'of {limit / 2**20:,.0f}' if limit else 'with no maxmemory'}"
    if limit and used > limit * NEARLY_FULL:
        advice = "A full Redis refuses writes. Raise maxmemory, or run `thoughtline prune`."
        return Check("fault" if used >= limit else "warning", "memory", f"{text}. {advice}")
    return Check("ok", "memory", text)


async def _persistence(store: Store, server: Server, report: dict[str, str]) -> Check:
    if "err" in (report.get("aof_last_write_status"), report.get("rdb_last_bgsave_status")):
        return Check("fault", "persistence", "Redis cannot write its files. Its log has the cause; is the disk full?")
    if report.get("aof_enabled") != "1":
        text = "There is no append-only file, so a restart of Redis loses thoughts. Set `appendonly yes`."
        return Check("warning" if store.redis.min_replicas else "fault", "persistence", text)
    try:
        ((_, policy),) = await store.redis.pipeline(server, [("CONFIG", "GET", "appendfsync")])
    except Failure:
        return Check(
            "ok", "persistence", "append-only file; this user may not read appendfsync, which should be always"
        )
    if policy != b"always":
        text = f"With appendfsync {policy.decode()}, a crash can lose the last writes. Set `appendfsync always`."
        return Check("warning", "persistence", text)
    return Check("ok", "persistence", "append-only file, synced before each answer")


def _replicas(store: Store, report: dict[str, str]) -> Check:
    if report.get("role") == "slave":
        return Check("fault", "replicas", "This server is a replica. Name its primary, or use redis+sentinel://.")
    online, needed = sum("state=online" in value for value in report.values()), store.redis.min_replicas
    text = f"{online} online, and a write waits for {needed}"
    if online < needed:
        return Check(
            "fault", "replicas", f"{text}, so writes get 503. Add replicas, or lower THOUGHTLINE_MIN_REPLICAS."
        )
    if online and not needed:
        return Check("warning", "replicas", f"{text}, so a failover can lose thoughts. Set THOUGHTLINE_MIN_REPLICAS=1.")
    return Check("ok", "replicas", text)


async def _latency(store: Store, server: Server) -> Check:
    times = []
    for _ in range(11):
        started = time.perf_counter()
        await store.redis.pipeline(server, [("PING",)])
        times.append((time.perf_counter() - started) * 1000)
    text = f"{(median := statistics.median(times)):.2f} ms a round trip"
    if median > SLOW_MS:
        return Check("warning", "latency", f"{text}, which every request pays. Run the nodes nearer to Redis.")
    return Check("ok", "latency", text)


async def _rights(store: Store) -> Check:
    prefix = "S" if store.redis.topology.sharded else ""
    samples = (*_SAMPLES, f"{prefix}PUBLISH tl:a 1", f"{prefix}SUBSCRIBE tl:a")
    if denied := await _denied(store.redis, commands=samples, shard=schema.STORE):
        return Check("fault", "rights", f"This user may not run {', '.join(denied)}. Grant it `{ACL_RULE}`.")
    return Check("ok", "rights", "enough")


async def _format(store: Store) -> Check:
    version, sealed = await store.redis.call("HMGET", schema.STORE, "format", "secret")
    if version is None or sealed is None:
        return Check("ok", "format", "the store is new")
    check_format(version)
    store.vault.open(sealed, schema.STORE)
    return Check("ok", "format", f"{int(version)}, {'encrypted' if is_encrypted(sealed) else 'not encrypted'}")


async def _checked(topic: str, check: Awaitable[Check]) -> Check:
    try:
        return await check
    except Failure as failure:
        return _failed(topic, failure)


def _failed(topic: str, failure: Failure) -> Check:
    if failure.code is Code.UNAVAILABLE:
        cause = str(failure.__cause__ or "").rstrip(".") or "No answer in time"
        return Check("fault", topic, f"{cause}. Check that it runs, and check THOUGHTLINE_REDIS_URL.")
    return Check("fault", topic, failure.message)
