"""The programs of one set-up: Redis, three nodes, and haproxy in front of them."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass

from tests.harness.proxy import Haproxy
from tests.harness.servers import Node, Redis
from tests.harness.topologies import Cluster, Sentinel

SETUPS = ("single", "sentinel", "cluster")
TENANTS = ("a", "b", "c")
"""Each falls on another shard of a new Cluster."""

_DURABLE = ("--appendfsync", "always")
_UNLIMITED = str(10**9)


@dataclass(frozen=True)
class Stage:
    redis: Redis | Sentinel | Cluster
    nodes: list[Node]
    proxy: Haproxy

    def primary(self, tenant: str) -> Redis:
        return self.redis if isinstance(self.redis, Redis) else self.redis.primary(tenant)

    def settle(self) -> None:
        if not isinstance(self.redis, Redis):
            self.redis.settle()

    def logged_errors(self) -> list[str]:
        """Anything in a node's log but its own lines below the level of an error."""
        lines = [line for node in self.nodes for line in node.log.splitlines()]
        return [line for line in lines if not line.startswith("{") or json.loads(line)["level"] == "error"]


def key_of(tenant: str) -> str:
    return f"chaos-key-of-the-tenant-named-{tenant}-0123456789"


@contextlib.contextmanager
def build(setup: str, engine: str, without: str | None) -> Iterator[Stage]:
    settings = {
        "THOUGHTLINE_API_KEYS": ",".join(f"{tenant}:{key_of(tenant)}" for tenant in TENANTS),
        "THOUGHTLINE_TENANT_REQUESTS_PER_MINUTE": _UNLIMITED,
        "THOUGHTLINE_SESSION_REQUESTS_PER_MINUTE": _UNLIMITED,
        "THOUGHTLINE_REDIS_TIMEOUT": "1",
        "THOUGHTLINE_FEED_BACKLOG": "3000",  # So short that the slow subscribers fall off its end.
    }
    if without == "replicas":
        settings["THOUGHTLINE_MIN_REPLICAS"] = "0"
    with contextlib.ExitStack() as stack:
        if setup == "single":
            redis = Redis(*_DURABLE, engine=engine)
        elif setup == "sentinel":
            redis = Sentinel(*_DURABLE, replicas=2, engine=engine)
        else:
            redis = Cluster(*_DURABLE, replicas=1, engine=engine)
        stack.enter_context(redis)
        nodes = [stack.enter_context(Node(redis.url, **settings)) for _ in range(3)]
        yield Stage(redis, nodes, stack.enter_context(Haproxy(nodes)))
