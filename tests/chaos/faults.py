"""The faults. Each strikes one node, or the Redis of one tenant, and mends what it broke before it returns."""

import contextlib
import signal
import time
from collections.abc import Callable, Iterator
from random import Random

from tests.chaos import clocks
from tests.chaos.partitions import await_promotion, cut_off_node, cut_off_replica, split_brain, split_brain_behind_nodes
from tests.chaos.stage import BUSY, Stage
from tests.harness import network
from tests.harness.servers import Redis, Server, wait_until
from tests.harness.topologies import ask

Fault = Callable[[Stage, Random], None]

JUMPS = ("+365d", "-2h", "+2h")


def kill_node(stage: Stage, random: Random) -> None:
    _crash(random.choice(stage.nodes))


def restart_node(stage: Stage, random: Random) -> None:
    random.choice(stage.nodes).restart()


def pause_node(stage: Stage, random: Random) -> None:
    with _paused(random.choice(stage.nodes)):
        time.sleep(random.choice([1, 2, 6]))  # The longest outlasts its claims on idempotency keys.


def restart_proxy(stage: Stage, random: Random) -> None:
    _crash(stage.proxy)


def jump_node_clock(stage: Stage, random: Random) -> None:
    with clocks.moved(random.choice(stage.nodes), random.choice(JUMPS)):
        time.sleep(2.5)


def jump_redis_clock(stage: Stage, random: Random) -> None:
    """Only on one server, since Redis's own failover does not outlive a jump: it keeps wall times of its votes."""
    with clocks.moved(stage.redis, random.choice(JUMPS)):
        time.sleep(2.5)


def kill_redis(stage: Stage, random: Random) -> None:
    _crash(stage.primary(random.choice(BUSY)))


def restart_redis(stage: Stage, random: Random) -> None:
    stage.primary(random.choice(BUSY)).restart()


def pause_redis(stage: Stage, random: Random) -> None:
    with _paused(stage.primary(random.choice(BUSY))):
        time.sleep(random.choice([1.2, 3]))  # Either outlasts the nodes' time limit, and the longer starts a failover.


def drop_connections(stage: Stage, random: Random) -> None:
    primary = stage.primary(random.choice(BUSY))
    for _ in range(5):
        ask(primary, "CLIENT", "KILL", "TYPE", random.choice(["normal", "pubsub"]))
        time.sleep(0.1)


def flush_scripts(stage: Stage, random: Random) -> None:
    ask(stage.primary(random.choice(BUSY)), "SCRIPT", "FLUSH")


def fill_memory(stage: Stage, random: Random) -> None:
    """Sets the limit near what is used, so that writes fail, or pass only now and then."""
    primary = stage.primary(random.choice(BUSY))
    with primary.client() as client:
        client.config_set("maxmemory", client.info("memory")["used_memory"] - random.randrange(2**18))
        time.sleep(1)
        client.config_set("maxmemory", 0)


def force_failover(stage: Stage, random: Random) -> None:
    stage.redis.fail_over(random.choice(BUSY))


def lose_primary(stage: Stage, random: Random) -> None:
    """Its replicas miss its last writes, and then one of them takes over."""
    tenant = random.choice(BUSY)
    primary = stage.primary(tenant)
    replicas = stage.redis.replicas_of(primary)
    with _paused(*replicas):
        ask(primary, "CLIENT", "KILL", "TYPE", "replica")
        _await_writes(primary)
        primary.kill()
    await_promotion(replicas)
    primary.start()


def cut_off_after_failover(stage: Stage, random: Random) -> None:
    """The voters have just found a primary down, and one that is then cut off may hold that against the next."""
    lose_primary(stage, random)
    stage.settle()
    cut_off_replica(stage, random)


def kill_replica(stage: Stage, random: Random) -> None:
    _crash(random.choice(stage.redis.replicas_of(stage.primary(random.choice(BUSY)))))


def pause_sentinel(stage: Stage, random: Random) -> None:
    with _paused(random.choice(stage.redis.sentinels)):
        time.sleep(1.5)


def move_slot(stage: Stage, random: Random) -> None:
    with stage.redis.moving(random.choice([*BUSY, "tl:store"])):
        time.sleep(random.uniform(0, 1.5))


OF_NODES: list[Fault] = [kill_node, restart_node, pause_node, restart_proxy, jump_node_clock]
_OF_ANY: list[Fault] = [
    kill_redis,
    restart_redis,
    pause_redis,
    drop_connections,
    flush_scripts,
    fill_memory,
    cut_off_node,
]
_OF_REPLICATED: list[Fault] = [
    force_failover,
    lose_primary,
    kill_replica,
    cut_off_replica,
    cut_off_after_failover,
    split_brain,
    split_brain_behind_nodes,
]
OF_REDIS: dict[str, list[Fault]] = {
    "single": [*_OF_ANY, jump_redis_clock],
    "sentinel": [*_OF_ANY, *_OF_REPLICATED, pause_sentinel],
    "cluster": [*_OF_ANY, *_OF_REPLICATED, move_slot],
}
PARTITIONS = (cut_off_node, cut_off_replica, cut_off_after_failover, split_brain, split_brain_behind_nodes)
CLOCK_JUMPS = (jump_node_clock, jump_redis_clock)


def lacking(fault: Fault) -> str | None:
    """Why this machine cannot make a fault, if so."""
    return network.lacking() if fault in PARTITIONS else clocks.lacking() if fault in CLOCK_JUMPS else None


def _crash(server: Server) -> None:
    server.kill()
    server.start()


def _await_writes(primary: Redis) -> None:
    written = ask(primary, "ROLE")[1]
    with contextlib.suppress(TimeoutError):
        wait_until(lambda: ask(primary, "ROLE")[1] > written + 5000, "writes", 0.4)


@contextlib.contextmanager
def _paused(*servers: Server) -> Iterator[None]:
    for server in servers:
        server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        for server in servers:
            server.process.send_signal(signal.SIGCONT)
