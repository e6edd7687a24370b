"""The faults. Each strikes one node, or the Redis of one tenant, and mends what it broke before it returns."""

import contextlib
import signal
import time
from collections.abc import Callable, Iterator
from random import Random

from tests.chaos.stage import TENANTS, Stage
from tests.harness.servers import Redis, Server, wait_until
from tests.harness.topologies import ask

Fault = Callable[[Stage, Random], None]

REPLACEMENT_SECONDS = 20
"""If no replica has taken over by then, the primary simply comes back."""


def kill_node(stage: Stage, random: Random) -> None:
    _crash(random.choice(stage.nodes))


def restart_node(stage: Stage, random: Random) -> None:
    random.choice(stage.nodes).restart()


def pause_node(stage: Stage, random: Random) -> None:
    with _paused(random.choice(stage.nodes)):
        time.sleep(random.choice([1, 3, 6]))  # The longest outlasts its claims on idempotency keys.


def restart_proxy(stage: Stage, random: Random) -> None:
    _crash(stage.proxy)


def kill_redis(stage: Stage, random: Random) -> None:
    _crash(stage.primary(random.choice(TENANTS)))


def restart_redis(stage: Stage, random: Random) -> None:
    stage.primary(random.choice(TENANTS)).restart()


def pause_redis(stage: Stage, random: Random) -> None:
    with _paused(stage.primary(random.choice(TENANTS))):
        time.sleep(random.choice([1.5, 4]))  # Either outlasts the nodes' time limit, and the longer starts a failover.


def drop_connections(stage: Stage, random: Random) -> None:
    primary = stage.primary(random.choice(TENANTS))
    for _ in range(5):
        ask(primary, "CLIENT", "KILL", "TYPE", random.choice(["normal", "pubsub"]))
        time.sleep(0.1)


def flush_scripts(stage: Stage, random: Random) -> None:
    ask(stage.primary(random.choice(TENANTS)), "SCRIPT", "FLUSH")


def fill_memory(stage: Stage, random: Random) -> None:
    """Sets the limit near what is used, so that writes fail, or pass only now and then."""
    primary = stage.primary(random.choice(TENANTS))
    with primary.client() as client:
        client.config_set("maxmemory", client.info("memory")["used_memory"] - random.randrange(2**18))
        time.sleep(1)
        client.config_set("maxmemory", 0)


def force_failover(stage: Stage, random: Random) -> None:
    stage.redis.fail_over(random.choice(TENANTS))


def lose_primary(stage: Stage, random: Random) -> None:
    """Its replicas miss its last writes, and then one of them takes over."""
    tenant = random.choice(TENANTS)
    primary = stage.primary(tenant)
    replicas = stage.redis.replicas_of(primary)
    with _paused(*replicas):
        ask(primary, "CLIENT", "KILL", "TYPE", "replica")
        _await_writes(primary)
        primary.kill()
    with contextlib.suppress(TimeoutError):
        wait_until(lambda: any(ask(each, "ROLE")[0] == "master" for each in replicas), "one", REPLACEMENT_SECONDS)
    primary.start()


def kill_replica(stage: Stage, random: Random) -> None:
    _crash(random.choice(stage.redis.replicas_of(stage.primary(random.choice(TENANTS)))))


def pause_sentinel(stage: Stage, random: Random) -> None:
    with _paused(random.choice(stage.redis.sentinels)):
        time.sleep(1.5)


def move_slot(stage: Stage, random: Random) -> None:
    with stage.redis.moving(random.choice([*TENANTS, "tl:store"])):
        time.sleep(random.uniform(0, 1.5))


OF_NODES: list[Fault] = [kill_node, restart_node, pause_node, restart_proxy]
_OF_ANY_REDIS: list[Fault] = [kill_redis, restart_redis, pause_redis, drop_connections, flush_scripts, fill_memory]
OF_REDIS: dict[str, list[Fault]] = {
    "single": _OF_ANY_REDIS,
    "sentinel": [*_OF_ANY_REDIS, force_failover, lose_primary, kill_replica, pause_sentinel],
    "cluster": [*_OF_ANY_REDIS, force_failover, lose_primary, kill_replica, move_slot],
}


def _crash(server: Server) -> None:
    server.kill()
    server.start()


def _await_writes(primary: Redis) -> None:
    written = ask(primary, "ROLE")[1]
    with contextlib.suppress(TimeoutError):
        wait_until(lambda: ask(primary, "ROLE")[1] > written + 20_000, "writes", 0.4)


@contextlib.contextmanager
def _paused(*servers: Server) -> Iterator[None]:
    for server in servers:
        server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        for server in servers:
            server.process.send_signal(signal.SIGCONT)
