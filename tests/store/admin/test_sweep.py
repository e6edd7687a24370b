"""Expiry goes on beside damage, survives a clock that jumps, and frees what was charged."""

import time

from tests.harness.api import Api, ok
from tests.harness.servers import Node, wait_until

KEYS = {"broken": "the-key-of-the-broken", "sound": "the-key-of-the-sound"}


def test_one_damaged_tenant_does_not_stop_expiry_for_those_behind_it(own_redis):
    settings = {"THOUGHTLINE_SESSION_TTL": "2", "THOUGHTLINE_API_KEYS": ",".join(map(":".join, KEYS.items()))}
    with (
        Node(own_redis.url, **settings) as node,
        Api(node.url, KEYS["broken"]) as broken,
        Api(node.url, KEYS["sound"]) as sound,
    ):
        broken.start()
        with own_redis.client() as client:
            client.set("tl:{broken}:deadlines", "garbage")
            session = sound.start()
            wait_until(lambda: sound.get(f"/api/sessions/{session}").status_code == 404, "the session to expire")
            client.delete("tl:{broken}:deadlines")


def test_a_kept_answer_is_charged_only_until_it_expires_and_nothing_has_a_time_to_live(own_redis):
    with Node(own_redis.url) as node, Api(node.url) as api, own_redis.client() as client:
        session = api.start()
        before = ok(api.get("/api/usage"))["storedBytes"]
        body = {"sessionId": session, "branchName": "main"}
        ok(api.post("/api/tools/switch_thinking_branch", json=body, headers={"idempotency-key": "a"}))
        ok(api.delete(f"/api/sessions/{api.start()}", headers={"idempotency-key": "b"}))
        assert ok(api.get("/api/usage"))["storedBytes"] > before
        assert [key for key in client.keys("tl:{default}:*") if client.ttl(key) >= 0 and b"rate" not in key] == []

        client.zadd("tl:{default}:answers", dict.fromkeys(client.zrange("tl:{default}:answers", 0, -1), 1))
        client.zadd("tl:tenants", {"default": 1})
        node.restart()
        wait_until(lambda: not client.keys("tl:{default}:receipt*"), "the answers to expire")
        assert ok(api.get("/api/usage"))["storedBytes"] == before
        ok(api.delete(f"/api/sessions/{session}"))
        assert ok(api.get("/api/usage"))["storedBytes"] == 0


def test_the_feed_of_a_small_quota_is_cut_to_fit_it(own_redis):
    with (
        Node(own_redis.url, THOUGHTLINE_TENANT_BYTES="20000") as node,
        Api(node.url) as api,
        own_redis.client() as client,
    ):
        session = api.start()
        for turn in range(400):
            ok(api.patch(f"/api/sessions/{session}", json={"title": f"Title {turn}"}))
        assert client.xlen("tl:{default}:feed") < 220


def test_a_node_that_starts_while_all_clocks_are_a_year_ahead_deletes_nothing_at_first(own_redis):
    """Dating the whole store a year back is the same as every clock jumping a year ahead."""
    with Node(own_redis.url) as node, Api(node.url) as api, own_redis.client() as client:
        session, year = api.start(), 365 * 86_400_000
        wait_until(lambda: client.hexists("tl:store", "clock"), "the first sweep")
        node.stop()
        client.hincrby(f"tl:{{default}}:session:{session}", "written", -year * 1000)
        client.hincrby(f"tl:{{default}}:session:{session}", "expires", -year)
        client.zincrby("tl:{default}:deadlines", -year, session)
        client.zincrby("tl:tenants", -year, "default")
        client.hincrby("tl:store", "clock", -year)
        node.start()
        time.sleep(2)
        assert api.summary(session)["totalSteps"] == 1

        # Once the store knows that the year has really passed, the session goes.
        node.stop()
        client.hincrby("tl:store", "clock", year)
        node.start()
        wait_until(lambda: api.get(f"/api/sessions/{session}").status_code == 404, "the session to expire")


def test_a_session_s_rate_limit_forgets_a_window_from_before_the_clock_went_back(own_redis):
    with Node(own_redis.url) as node, Api(node.url) as api, own_redis.client() as client:
        session = api.start()
        client.hset(
            f"tl:{{default}}:session:{session}", mapping={"window": int(time.time() + 7200) * 1000, "requests": 10**6}
        )
        assert api.add(session, "Still here.")["thoughtHistoryLength"] == 2


def test_a_dead_node_s_claim_from_before_the_clock_went_back_soon_lapses(own_redis):
    with Node(own_redis.url) as node, Api(node.url) as api, own_redis.client() as client:
        request = {"json": {"thought": "Once."}, "headers": {"idempotency-key": "a"}}
        session = ok(api.post("/api/sessions", **request))["sessionId"]
        (receipt,) = client.keys("tl:{default}:receipt:*")
        ok(api.delete(f"/api/sessions/{session}"))
        client.hset(receipt, "claimant", "a dead node")
        client.expire(receipt, 7200)
        assert ok(api.post("/api/sessions", **request))["sessionId"] != session
