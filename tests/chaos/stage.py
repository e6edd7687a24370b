"""The programs of one set-up: Redis, three nodes, and haproxy in front of them."""

import contextlib
import json
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

from tests.chaos import clocks
from tests.harness import network
from tests.harness.network import Network
from tests.harness.programs import THOUGHTLINE, conda
from tests.harness.proxy import Haproxy
from tests.harness.servers import ENGINES, LOOPBACK, Node, Redis, wait_until
from tests.harness.topologies import Cluster, Sentinel

SETUPS = ("single", "sentinel", "cluster")
BUSY = ("a", "b", "c")
"""Tenants with long sessions and many subscribers. Each falls on another shard of a new Cluster."""
GREEDY = "greedy"

_DURABLE = ("--appendfsync", "always")
_UNSTORED_AUDIT_EVENT = "Redis did not confirm an audit event"
_GREEDY_LIMITS = ("--bytes", "1000000", "--requests-per-minute", "600")


@dataclass(frozen=True)
class Stage:
    redis: Redis | Sentinel | Cluster
    nodes: list[Node]
    proxy: Haproxy
    network: Network | None
    """Where there is one, each program but the proxy has a host of its own."""

    def primary(self, tenant: str) -> Redis:
        return self.redis if isinstance(self.redis, Redis) else self.redis.primary(tenant)

    def settle(self) -> None:
        if not isinstance(self.redis, Redis):
            self.redis.settle()

    def await_nodes(self) -> None:
        for node in self.nodes:
            wait_until(partial(_is_ready, node), "a node to be ready", pause=0.1)

    def logged_errors(self) -> list[str]:
        """Each line in a node's log that is not its own, or is an error that an outage does not explain."""
        lines = [line for node in self.nodes for line in node.log.splitlines() if _UNSTORED_AUDIT_EVENT not in line]
        return [line for line in lines if not line.startswith("{") or json.loads(line)["level"] == "error"]


def _is_ready(node: Node) -> bool:
    with contextlib.closing(HTTPConnection(node.host.address, node.port, timeout=60)) as connection:
        connection.request("GET", "/readyz")
        return connection.getresponse().status == 200


def key_of(tenant: str) -> str:
    return f"chaos-key-of-the-tenant-named-{tenant}-0123456789"


@contextlib.contextmanager
def build(setup: str, engine: str, tenants: list[str], without: str | None) -> Iterator[Stage]:
    settings = {
        "THOUGHTLINE_API_KEYS": ",".join(f"{tenant}:{key_of(tenant)}" for tenant in tenants),
        "THOUGHTLINE_SESSION_REQUESTS_PER_MINUTE": "60000",  # The writers that share a session try again quickly.
        "THOUGHTLINE_REDIS_TIMEOUT": "1",
        "THOUGHTLINE_FEED_BACKLOG": "200",  # So short that the slow subscribers fall off its end.
    }
    if without == "replicas":
        settings["THOUGHTLINE_MIN_REPLICAS"] = "0"
    conda(*ENGINES[engine])  # Nothing can be installed from within the network.
    with contextlib.ExitStack() as stack:
        hosts = None if network.lacking() else stack.enter_context(Network())
        new_host = hosts.host if hosts else lambda: LOOPBACK
        if setup == "single":
            redis = clocks.adjustable(Redis(*_DURABLE, engine=engine, host=new_host()))
        else:
            redis = (Sentinel if setup == "sentinel" else Cluster)(
                *_DURABLE, replicas=2, engine=engine, new_host=new_host
            )
        stack.enter_context(redis)
        nodes = [clocks.adjustable(Node(redis.url, host=new_host(), **settings)) for _ in range(3)]
        subprocess.run(
            [THOUGHTLINE, "tenants", "set", GREEDY, *_GREEDY_LIMITS], env=nodes[0].env, check=True, capture_output=True
        )
        for node in nodes:
            if without == "quorum":
                node.command[:1] = [sys.executable, str(Path(__file__).with_name("without_quorum.py"))]
            stack.enter_context(node)
        yield Stage(redis, nodes, stack.enter_context(Haproxy(nodes)), hosts)
