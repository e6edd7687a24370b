"""Pub/sub costs nothing while it is quiet, mends itself, and says when it fails."""

import asyncio

import pytest

from tests.harness.servers import Redis
from tests.harness.topologies import ask, info
from thoughtline.settings import Settings
from thoughtline.store.redis.client import RedisClient
from thoughtline.store.redis.pubsub import PubSub


@pytest.fixture
def server():
    with Redis() as server:
        yield server


@pytest.fixture
async def pubsub(server):
    client = RedisClient(Settings(redis_url=server.url))
    pubsub = PubSub(client)
    yield pubsub
    await pubsub.close()
    await client.disconnect()


async def test_thousands_of_quiet_channels_cost_only_pings_that_grow_rarer(server, pubsub):
    heard = asyncio.Queue()
    for number in range(5000):
        pubsub.subscribe(f"channel {number}", heard.put_nowait)
    assert [await heard.get() for _ in range(5000)] == [None] * 5000
    ask(server, "CONFIG", "RESETSTAT")
    await asyncio.sleep(5)
    calls = {
        name: int(text.split(",")[0].removeprefix("calls=")) for name, text in info(server, "commandstats").items()
    }
    assert calls.keys() == {"cmdstat_ping", "cmdstat_config|resetstat"}
    assert calls["cmdstat_ping"] <= 3


async def test_a_refused_subscription_is_logged_and_begins_once_it_is_allowed(server, pubsub, caplog):
    heard = asyncio.Queue()
    ask(server, "ACL", "SETUSER", "default", "resetchannels")
    pubsub.subscribe("channel", heard.put_nowait)
    while "may not subscribe" not in caplog.text:
        await asyncio.sleep(0.02)
    ask(server, "ACL", "SETUSER", "default", "allchannels")
    assert await heard.get() is None


async def test_a_listener_that_fails_is_logged_and_the_others_go_on(pubsub, caplog):
    heard = asyncio.Queue()
    pubsub.subscribe("broken", lambda message: 1 / 0)
    pubsub.subscribe("sound", heard.put_nowait)
    assert await heard.get() is None
    await pubsub.publish("broken", b"one")
    await pubsub.publish("sound", b"two")
    assert (await heard.get(), "ZeroDivisionError" in caplog.text) == (b"two", True)


async def test_a_channel_that_is_followed_again_at_once_tells_its_new_listener_of_the_start(pubsub):
    old, new = asyncio.Queue(), asyncio.Queue()
    for channel in ("other", "channel"):
        pubsub.subscribe(channel, old.put_nowait)
        await old.get()
    pubsub.unsubscribe("channel")
    pubsub.subscribe("channel", new.put_nowait)
    assert await new.get() is None
    await pubsub.publish("channel", b"news")
    assert (await new.get(), old.empty()) == (b"news", True)
