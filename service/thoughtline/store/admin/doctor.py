"""Examines a store's Redis for `thoughtline doctor`. It writes nothing, so it is safe with any settings."""

import shutil
import statistics
import time
from collections.abc import AsyncIterator, Awaitable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from thoughtline.errors import Code, Failure
from thoughtline.store import schema
from thoughtline.store.redis import inspection
from thoughtline.store.redis.client import RedisClient
from thoughtline.store.redis.failures import ACL_RULE
from thoughtline.store.redis.inspection import Report
from thoughtline.store.redis.scripts import Key, script
from thoughtline.store.redis.topology import Local
from thoughtline.store.redis.url import Server, describe
from thoughtline.store.store import Store, check_format
from thoughtline.store.vault import is_encrypted

SLOW_MS = 5
NEARLY_FULL = 0.8
LOW_DISK_BYTES = 16 * 2**20

# One of each family of commands that the service sends.
_SAMPLES = (
    *("EVALSHA 0 0", "TIME", "SCAN 0", "EXISTS tl:a", "PEXPIRE tl:a 1", "UNLINK tl:a"),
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
        where = describe(server)
        try:
            report = await inspection.report_of(store.redis, server)
        except Failure as failure:
            yield _failed(f"Redis at {where}", failure)
            return
        if advice := inspection.kind_advice(report, store.redis.topology.sharded):
            yield Check("fault", "version", advice)
            return
        yield _version(report, where)
        yield _eviction(report)
        if "used_memory" in report:
            yield _memory(report)
        yield await _checked("persistence", _persistence(store, server, report))
        yield await _checked("replicas", _replicas(store, server, report))
        yield await _checked("latency", _latency(store, server))
    if store.redis.topology.moves:
        yield await _checked("failover", _failover(store))
    if isinstance(store.redis.topology, Local):
        yield _disk(store.redis.topology.store.folder)
    yield await _checked("rights", _rights(store))
    yield await _checked("format", _format(store))


def _version(report: Report, where: str) -> Check:
    if "valkey_version" in report:
        return Check("ok", "version", f"Valkey {report['valkey_version']} at {where}")
    if "redis_version" in report:
        return Check("ok", "version", f"Redis {report['redis_version']} at {where}")
    return Check("warning", "version", f"Redis at {where} does not let us run INFO. Make sure that it is 7 or later.")


def _eviction(report: Report) -> Check:
    if advice := inspection.eviction_advice(report):
        return Check("fault", "eviction", advice)
    policy = report.get("maxmemory_policy")
    if policy is None:
        return Check(
            "warning", "eviction", "Redis does not tell its maxmemory-policy. It must not be one of allkeys-*."
        )
    return Check(
        "ok", "eviction", "none" if policy == "noeviction" else f"{policy}, which takes nothing that must last"
    )


def _memory(report: Report) -> Check:
    used, limit = int(report["used_memory"]), int(report.get("maxmemory", 0))
    text = f"{used / 2**20:,.0f} MiB used, {f'of {limit / 2**20:,.0f}' if limit else 'with no maxmemory'}"
    if limit and used > limit * NEARLY_FULL:
        advice = "A full Redis refuses writes. Raise maxmemory, or run `thoughtline prune`."
        return Check("fault" if used >= limit else "warning", "memory", f"{text}. {advice}")
    return Check("ok", "memory", text)


def _disk(folder: Path) -> Check:
    free = shutil.disk_usage(folder).free
    text = f"{free / 2**20:,.0f} MiB free for {folder}"
    if free < LOW_DISK_BYTES:
        return Check("fault", "disk", f"{text}. Free some space, or move the folder and set THOUGHTLINE_DATA_DIR.")
    return Check("ok", "disk", text)


async def _persistence(store: Store, server: Server, report: Report) -> Check:
    if "err" in (report.get("aof_last_write_status"), report.get("rdb_last_bgsave_status")):
        return Check("fault", "persistence", "Redis cannot write its files. Its log has the cause; is the disk full?")
    if inspection.would_forget(store.redis, report):
        return Check("warning" if store.settings.allow_volatile_store else "fault", "persistence", inspection.FORGETFUL)
    if "aof_enabled" not in report:
        return Check("warning", "persistence", "Redis does not tell whether it has an append-only file. It should.")
    if report["aof_enabled"] != "1":
        text = "There is no append-only file, so thoughts last only as long as a replica does. Set `appendonly yes`."
        return Check("warning", "persistence", text)
    policy = await inspection.config(store.redis, server, "appendfsync")
    if policy is None:
        return Check(
            "ok", "persistence", "append-only file; this user may not read appendfsync, which should be always"
        )
    if policy != "always":
        text = f"With appendfsync {policy}, a crash can lose the last writes. Set `appendfsync always`."
        return Check("warning", "persistence", text)
    return Check("ok", "persistence", "append-only file, synced before each answer")


async def _replicas(store: Store, server: Server, report: Report) -> Check:
    if report.get("role") == "slave":
        return Check("fault", "replicas", "This server is a replica. Name its primary, or use redis+sentinel://.")
    if advice := await inspection.wait_advice(store.redis, server):
        return Check("fault", "replicas", advice)
    online, needed = sum("state=online" in value for value in report.values()), store.redis.min_replicas
    if "role" not in report:
        return Check("ok", "replicas", f"a write waits for {needed}")
    text = f"{online} online, and a write waits for {needed}"
    if online < needed:
        return Check(
            "fault", "replicas", f"{text}, so writes get 503. Add replicas, or lower THOUGHTLINE_MIN_REPLICAS."
        )
    if online and not needed:
        return Check("warning", "replicas", f"{text}, so a failover can lose thoughts. Set THOUGHTLINE_MIN_REPLICAS=1.")
    return Check("ok", "replicas", text)


async def _failover(store: Store) -> Check:
    topology = store.redis.topology
    voters = "primaries" if topology.sharded else "Sentinels"
    for server, standing in topology.standings.items():
        if len(standing.votes) < standing.majority:
            text = f"{len(standing.votes)} {voters} vouch for {describe(server)}, and {standing.majority} must."
            return Check("fault", "failover", f"{text} Check that they run, and that this node can reach them all.")
    first, *others = topology.primaries()
    if others and await inspection.config(store.redis, first, "cluster-require-full-coverage") == "yes":
        return Check(
            "warning", "failover", "One shard's outage stops them all. Set `cluster-require-full-coverage no`."
        )
    return Check("ok", "failover", f"a majority of the {voters} is heard")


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
    if failure.code is Code.UNAVAILABLE and failure.message.startswith("Redis is away"):
        cause = str(failure.__cause__ or "").rstrip(".") or "No answer in time"
        return Check("fault", topic, f"{cause}. Check that it runs, and check THOUGHTLINE_REDIS_URL.")
    return Check("fault", topic, failure.message)
