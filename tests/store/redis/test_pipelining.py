"""Calls share round trips, and none waits behind another that is slow by nature."""

import asyncio

import pytest

from tests.harness.servers import Redis, wait_until
from tests.harness.topologies import ask, info
from thoughtline.errors import Code, Failure
from thoughtline.settings import Settings
from thoughtline.store.redis.client import RedisClient


@pytest.fixture(scope="module")
def primary():
    with Redis("--repl-diskless-sync-delay", 0) as server:
        yield server


@pytest.fixture
async def client(primary):
    client = RedisClient(Settings(redis_url=primary.url, min_replicas=1, redis_timeout=20))
    yield client
    await client.disconnect()


async def test_the_writes_of_one_turn_share_one_wait_and_each_gets_its_own_reply(primary, client):
    with Redis("--appendonly", "no", "--replicaof", "127.0.0.1", primary.port):
        wait_until(lambda: "state=online" in ask(primary, "INFO", "replication"), "the replica")
        ask(primary, "CONFIG", "RESETSTAT")
        replies = await asyncio.gather(*(client.call("INCRBY", f"n{n}", n, durable=True) for n in range(30)))
    assert replies == list(range(30))
    assert info(primary, "commandstats")["cmdstat_wait"].startswith("calls=1,")


async def test_reads_go_on_while_many_writes_wait_for_a_replica_that_is_away(client):
    writes = []
    for number in range(200):
        writes.append(asyncio.create_task(client.call("SET", f"w{number}", 1, durable=True)))
        await asyncio.sleep(0)
    assert await asyncio.gather(*(client.call("EXISTS", "absent") for _ in range(200))) == [0] * 200
    assert not any(write.done() for write in writes)
    for write in writes:
        write.cancel()


async def test_a_small_read_is_answered_before_the_large_ones_that_were_asked_first(client):
    await client.pipeline("large", [("XADD", "large", "*", "e", bytes(2**18))] * 16)
    large = [asyncio.create_task(client.call("XRANGE", "large", "-", "+")) for _ in range(10)]
    await asyncio.create_task(client.call("EXISTS", "large"))
    assert not all(read.done() for read in large)
    assert {len(rows) for rows in await asyncio.gather(*large)} == {16}


async def test_a_refused_or_cancelled_call_does_not_touch_the_others_of_its_batch(client):
    await client.call("SET", "text", "a")
    calls = [client.call("HGET", "text", "field"), client.call("GET", "absent"), client.call("GET", "text")]
    refused, cancelled, answered = map(asyncio.create_task, calls)
    await asyncio.sleep(0)
    cancelled.cancel()
    assert await answered == b"a"
    with pytest.raises(Failure) as failure:
        await refused
    assert failure.value.code is Code.DAMAGED
