"""The faults that split the network. The clients and the proxy reach both sides throughout."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from random import Random

from tests.chaos.stage import BUSY, Stage
from tests.harness.servers import Redis, Server, wait_until
from tests.harness.topologies import Sentinel, ask

REPLACEMENT_SECONDS = 8
"""If no replica has taken over by then, the fault simply ends."""


def cut_off_node(stage: Stage, random: Random) -> None:
    with _apart(stage, [random.choice(stage.nodes)], _of_redis(stage)):
        time.sleep(random.choice([0.5, 1.5]))


def cut_off_replica(stage: Stage, random: Random) -> None:
    """With a Sentinel, as when their machine drops off the network."""
    replica = random.choice(stage.redis.replicas_of(stage.primary(random.choice(BUSY))))
    with _apart(stage, [replica, *_a_sentinel(stage, random)], [*_of_redis(stage), *stage.nodes]):
        time.sleep(2.5)


def split_brain(stage: Stage, random: Random) -> None:
    """The primary keeps a replica and a node, while the majority promotes the other replica."""
    _split(stage, random, [random.choice(stage.nodes)], stage.nodes)


def split_brain_behind_nodes(stage: Stage, random: Random) -> None:
    """The same, but each node reaches both sides, and so hears a majority that has not noticed yet."""
    _split(stage, random, [], [])


def await_promotion(replicas: Sequence[Redis]) -> None:
    with contextlib.suppress(TimeoutError):
        wait_until(
            lambda: any(ask(each, "ROLE")[0] == "master" for each in replicas), "one", REPLACEMENT_SECONDS, pause=0.1
        )


def _split(stage: Stage, random: Random, near_nodes: Sequence[Server], far_nodes: Sequence[Server]) -> None:
    primary = stage.primary(random.choice(BUSY))
    replicas = stage.redis.replicas_of(primary)
    near = [primary, *random.sample(replicas, min(1, len(replicas))), *_a_sentinel(stage, random), *near_nodes]
    with _apart(stage, near, [*_of_redis(stage), *far_nodes]):
        await_promotion([each for each in replicas if each not in near])
        time.sleep(random.uniform(0, 0.5))


@contextlib.contextmanager
def _apart(stage: Stage, near: Sequence[Server], others: Sequence[Server]) -> Iterator[None]:
    with stage.network.partition([each.host for each in near], [each.host for each in others if each not in near]):
        yield


def _of_redis(stage: Stage) -> list[Server]:
    if isinstance(stage.redis, Redis):
        return [stage.redis]
    return [*stage.redis.servers, *getattr(stage.redis, "sentinels", ())]


def _a_sentinel(stage: Stage, random: Random) -> list[Server]:
    return [random.choice(stage.redis.sentinels)] if isinstance(stage.redis, Sentinel) else []
