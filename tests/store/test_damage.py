"""Damage to one session reaches only the requests that touch it."""

import pytest

from tests.harness.api import ok
from thoughtline.caller import Identity
from thoughtline.errors import Code, Failure
from thoughtline.service import Service
from thoughtline.settings import Settings
from thoughtline.thinking.address import Address

DAMAGE = {
    "a garbled head": lambda client, session, thoughts: client.hset(session, "head", b"\0garbage"),
    "a session of another type": lambda client, session, thoughts: client.set(session, "garbage"),
    "thoughts of another type": lambda client, session, thoughts: client.set(thoughts, "garbage"),
    "a missing thought": lambda client, session, thoughts: client.xdel(thoughts, "2-0"),
    "a garbled thought": lambda client, session, thoughts: (
        client.delete(thoughts),
        [client.xadd(thoughts, {"v": "0", "e": b"\0garbage"}, f"{step}-0") for step in (1, 2)],
    ),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_session_is_named_spoils_no_other_and_can_be_deleted(redis, api, other_api, damage):
    before = ok(api.get("/api/sessions"))["lastEventId"]
    damaged = api.start("A zeugma.")
    api.add(damaged, "On a branch.", branchId="side")
    sound = api.start("Another zeugma.")
    with redis.client() as client:
        DAMAGE[damage](client, f"tl:{{default}}:session:{damaged}", f"tl:{{default}}:thoughts:{damaged}")
    try:
        (error,) = other_api.get(f"/api/sessions/{damaged}/thoughts").json()["errors"]
        assert (error["code"], "delete it" in error["message"]) == ("DAMAGED", True)
        assert ok(other_api.get("/api/sessions"))["sessions"][0]["id"] == sound
        assert other_api.tool("list_thinking_sessions", query="zeugma")["sessions"][0]["id"] == sound
        with other_api.events("/api/mcp/sse", before, include="thought") as events:
            assert events.take(3)[2]["thought"] == "Another zeugma."
    finally:
        ok(other_api.delete(f"/api/sessions/{damaged}"))


def test_a_damaged_feed_stops_no_write_and_is_no_silent_gap(own_redis, own_api):
    session = own_api.start()
    before = ok(own_api.get("/api/sessions"))["lastEventId"]
    with own_redis.client() as client:
        client.set("tl:{default}:feed", "garbage")
    own_api.add(session, "two")
    with own_api.events("/api/mcp/sse", before) as events:
        assert next(events)["event"] == "reset"


async def test_a_session_that_a_failover_sets_back_under_a_read_is_not_called_damaged(own_redis, own_api):
    id = own_api.start()
    with own_redis.client() as client:
        replica = {key: client.dump(key) for key in (f"tl:{{default}}:session:{id}", f"tl:{{default}}:thoughts:{id}")}
        own_api.add(id, "two")
        async with Service(Settings(redis_url=own_redis.url, embedding_model="off")) as service:
            session = await service.sessions.load(Identity("default", service.settings.limits), Address("id", id))
            for key, value in replica.items():
                client.restore(key, 0, value, replace=True)
            with pytest.raises(Failure) as refusal:
                await service.history.at(session, [2])
    assert refusal.value.code is Code.UNAVAILABLE
