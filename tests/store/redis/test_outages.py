"""Redis away, silent, full, or changed behind a node's back."""

import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from tests.harness.api import Api, ok
from tests.harness.programs import THOUGHTLINE
from tests.harness.servers import Node, Redis, wait_until
from thoughtline.store.schema import FORMAT
from thoughtline.store.store import TRUST_SECONDS

FEED = "/api/mcp/sse"


def append(api, session, thought, **headers):
    return api.post(f"/api/sessions/{session}/thoughts", json={"thought": thought}, headers=headers)


def texts(api, session):
    return [each["thought"] for each in api.thoughts(session)]


def test_with_redis_away_a_node_answers_503_stays_live_and_recovers_by_itself():
    with Redis() as redis, Node(redis.url) as node, Api(node.url) as api, api.events(FEED) as events:
        session = api.start("one")
        assert next(events)["step"] == 1
        redis.stop()
        for refused in (append(api, session, "two"), api.get(f"/api/sessions/{session}"), api.get("/readyz")):
            assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
        assert api.get("/livez").status_code == api.get("/health").status_code == 200
        assert b"retry: " in api.get(FEED).raise_for_status().content
        redis.start()
        assert api.add(session, "two")["thoughtHistoryLength"] == next(events)["step"] == 2
        assert api.get("/readyz").status_code == 200


def test_a_node_that_starts_before_redis_turns_ready_with_it():
    redis = Redis()
    with Node(redis.url) as node, Api(node.url) as api:
        assert (api.get("/livez").status_code, api.get("/readyz").status_code) == (200, 503)
        with redis:
            assert api.start()


def test_once_redis_is_found_silent_no_request_waits_for_it():
    with Redis() as redis, Node(redis.url, THOUGHTLINE_REDIS_TIMEOUT="1") as node, Api(node.url) as api:
        session = api.start("one")
        redis.process.send_signal(signal.SIGSTOP)
        try:
            assert append(api, session, "two").status_code == 503
            started = time.monotonic()
            assert {append(api, session, "two").status_code for _ in range(20)} == {503}
            assert time.monotonic() - started < 10  # Half of what waiting each time would take.
        finally:
            redis.process.send_signal(signal.SIGCONT)
        wait_until(lambda: append(api, session, "two").status_code == 200, "the node to recover")
        assert texts(api, session) == ["one", "two"]


def test_a_key_that_was_claimed_on_a_silent_redis_is_freed_before_its_claim_lapses():
    with Redis() as redis, Node(redis.url, THOUGHTLINE_REDIS_TIMEOUT="1") as node, Api(node.url) as api:
        session = api.start("one")
        for _ in range(20):  # The node then holds a block of the rate limit, so its next command is the claim.
            ok(append(api, session, "two", **{"idempotency-key": "a"}))
        redis.process.send_signal(signal.SIGSTOP)
        try:
            assert append(api, session, "three", **{"idempotency-key": "b"}).status_code == 503
        finally:
            redis.process.send_signal(signal.SIGCONT)
        wait_until(lambda: append(api, session, "three", **{"idempotency-key": "b"}).status_code == 200, "the retry")
        with redis.client() as client:
            assert client.info("stats")["expired_keys"] == 0
        assert texts(api, session) == ["one", "two", "three"]


def test_a_write_whose_reply_is_lost_is_stored_once(relayed):
    client, relay, api, other_api = relayed
    with ThreadPoolExecutor() as threads:
        session = api.start("one")
        relay.loses = lambda _: client.xlen(f"tl:{{default}}:thoughts:{session}") > 1
        answer = threads.submit(api.add, session, "two")
        wait_until(lambda: len(other_api.thoughts(session)) == 2, "the write")
        later = [f"later {index}" for index in range(10)]  # More than the rule on retries looks back.
        for thought in later:
            other_api.add(session, thought)
        relay.loses = lambda _: False
        relay.cut()
        assert answer.result()["thoughtHistoryLength"] == 2
        assert texts(api, session) == ["one", "two", *later]


def test_flushed_scripts_and_dropped_connections_go_unnoticed(own_redis, own_api):
    session = own_api.start("one")
    with own_redis.client() as client:
        client.script_flush()
        client.client_kill_filter(_type="normal")
    assert own_api.add(session, "two")["thoughtHistoryLength"] == 2


def test_a_full_redis_refuses_writes_clearly_and_still_reads_and_deletes(own_redis, own_api):
    api = own_api
    kept, doomed, also_doomed = api.start("a slow query"), api.start("b"), api.start("c")
    memory = api.tool("remember", content="The index is missing.")["content"]["memory_id"]
    with own_redis.client() as client:
        client.config_set("maxmemory", 1)
        for refused in (append(api, kept, "two"), append(api, kept, "two", **{"idempotency-key": "a"})):
            assert (refused.status_code, "Redis is full" in refused.text) == (507, True)
        with api.events(FEED) as events, api.events(f"/api/sessions/{kept}/thoughts/stream") as stream:
            assert next(stream)["content"] == "a slow query"
            ok(api.delete(f"/api/sessions/{doomed}"))
            assert next(events) == {"event": "sessionDeleted", "sessionId": doomed}
        ok(api.delete(f"/api/sessions/{also_doomed}", headers={"idempotency-key": "b"}))
        assert [each["id"] for each in ok(api.get("/api/sessions"))["sessions"]] == [kept]
        assert len(api.tool("list_thinking_sessions", query="slow")["sessions"]) == 1
        assert api.tool("recall", cue="missing index")["content"]["total_found"] == 1
        assert api.tool("forget", memory_id=memory)["content"]["success"]
        for path in ("/readyz", "/api/usage", f"/api/sessions/{kept}", f"/api/sessions/{kept}/export?format=json"):
            ok(api.get(path))
        with Node(own_redis.url) as newcomer, Api(newcomer.url) as new_api:
            assert texts(new_api, kept) == ["a slow query"]
        client.config_set("maxmemory", 0)
    assert api.add(kept, "two")["thoughtHistoryLength"] == 2


def test_a_node_stops_serving_while_redis_may_evict_or_has_a_newer_format():
    with Redis() as redis, redis.client() as client, Node(redis.url) as node, Api(node.url) as api:
        session = api.start("one")
        for command, wrong, right, advice in (
            ("CONFIG SET maxmemory-policy", "allkeys-lru", "noeviction", "maxmemory-policy noeviction"),
            ("HSET tl:store format", "99", "1", "Upgrade Thoughtline"),
        ):
            client.execute_command(*command.split(), wrong)
            wait_until(lambda: api.get("/readyz").status_code == 503, "the node to notice")
            assert advice in append(api, session, "two").text
            client.execute_command(*command.split(), right)
        assert api.add(session, "two")["thoughtHistoryLength"] == 2


def test_a_node_outlives_a_flush_of_redis(own_redis, own_api):
    session = own_api.start("one")
    with own_api.events(FEED) as events, own_redis.client() as client:
        client.flushall()
        assert next(events)["event"] == "reset"
        assert append(own_api, session, "two").status_code == 404
        assert own_api.start() == next(events)["sessionId"]


def test_after_a_quiet_spell_the_first_request_already_meets_a_newer_format():
    with Redis() as redis, redis.client() as client, Node(redis.url) as node, Api(node.url) as api:
        session = api.start("one")
        client.hset("tl:store", "format", 99)
        time.sleep(TRUST_SECONDS + 0.2)
        assert "Upgrade Thoughtline" in append(api, session, "two").text


def test_a_node_raises_an_older_format_even_on_a_full_redis_and_doctor_does_not():
    with Redis() as redis, redis.client() as client, Node(redis.url) as node:
        node.stop()
        client.hset("tl:store", "format", 1)
        client.config_set("maxmemory", 1)
        subprocess.run([THOUGHTLINE, "doctor"], env=node.env, capture_output=True)
        assert client.hget("tl:store", "format") == b"1"
        node.start()
        assert int(client.hget("tl:store", "format")) == FORMAT
