"""Finds out whether a Redis server can keep our promises, for the start of a node and for `doctor` alike.

Providers take commands away, so neither the checks nor their advice depend on `INFO` or `CONFIG`.
"""

import asyncio
import ipaddress
from typing import Any

from thoughtline.errors import Failure
from thoughtline.store.redis.client import Command, RedisClient
from thoughtline.store.redis.failures import is_unsupported, unavailable
from thoughtline.store.redis.url import Server

Report = dict[str, str]
"""The fields of `INFO`. Any of them may be missing."""

FORGETFUL = (
    "Redis would forget every thought and key in a crash: it has no append-only file, and writes wait for no replica. "
    "Turn on its append-only file (`appendonly yes`, or AOF persistence in your provider's console), or give it a "
    "replica and set THOUGHTLINE_MIN_REPLICAS=1."
)
UNKNOWN = (
    "Redis does not tell its settings. Make sure that it has an append-only file or a replica that writes wait for, "
    "and that its maxmemory-policy is not one of allkeys-*."
)


async def ask(redis: RedisClient, server: Server, *command: Any) -> Any:
    """The reply to a command, or `None` if the server lacks it or keeps it from us."""
    commands: list[Command] = [command]
    try:
        return (await redis.pipeline(server, commands))[0]
    except Failure as failure:
        if is_unsupported(failure.__cause__):
            return None
        raise


async def config(redis: RedisClient, server: Server, name: str) -> str | None:
    reply = await ask(redis, server, "CONFIG", "GET", name)
    return reply[1].decode() if reply else None


async def info(redis: RedisClient, server: Server, *section: str) -> Report:
    text = await ask(redis, server, "INFO", *section) or b""
    return dict(line.split(":", 1) for line in text.decode().splitlines() if ":" in line)


async def report_of(redis: RedisClient, server: Server) -> Report:
    """`INFO`, with `CONFIG` standing in for it on the two settings that matter most."""
    report = await info(redis, server)
    if report.get("loading") == "1":  # Until it has read its append-only file, it says that it has none.
        raise unavailable("Redis is still loading its data.")
    if not report:
        if policy := await config(redis, server, "maxmemory-policy"):
            report["maxmemory_policy"] = policy
        if appendonly := await config(redis, server, "appendonly"):
            report["aof_enabled"] = str(int(appendonly == "yes"))
    return report


def kind_advice(report: Report, sharded: bool) -> str | None:
    if report.get("redis_mode", report.get("server_mode")) == "sentinel":
        return "THOUGHTLINE_REDIS_URL names a Sentinel. Use redis+sentinel://host:port/service."
    if report.get("cluster_enabled") == "1" and not sharded:
        return "THOUGHTLINE_REDIS_URL names a node of a Cluster. Use redis+cluster://."
    version = report.get("redis_version", "7")
    return None if int(version.partition(".")[0]) >= 7 else f"Redis {version} is too old. Use Redis 7+ or Valkey."


def eviction_advice(report: Report) -> str | None:
    """The volatile policies evict only keys that expire, and no promise rests on such a key."""
    policy = report.get("maxmemory_policy", "noeviction")
    if policy == "noeviction" or policy.startswith("volatile-"):
        return None
    return (
        f"Redis may evict Thoughtline's keys, since its maxmemory-policy is {policy}. Set maxmemory-policy noeviction "
        "or volatile-lru, in your provider's console or in redis.conf, or use a Redis that is not a cache."
    )


async def wait_advice(redis: RedisClient, server: Server) -> str | None:
    """Without this check, each write would be stored and then refused."""
    if not redis.min_replicas or await ask(redis, server, "WAIT", 0, 1) is not None:
        return None
    return (
        "This Redis does not let us run WAIT, so no write can wait for a replica. Use a user or a plan that has WAIT, "
        "or set THOUGHTLINE_MIN_REPLICAS=0 and accept that a failover can lose the last writes."
    )


def would_forget(redis: RedisClient, report: Report) -> bool:
    return report.get("aof_enabled") == "0" and not redis.min_replicas


async def is_on_loopback(server: Server) -> bool:
    host, port = server
    if not port:
        return True  # A Unix socket.
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, port)
    except OSError:
        return False
    return all(ipaddress.ip_address(address[0]).is_loopback for *_, address in found)
