"""The HTTP+SSE transport, with the stream and the messages on different nodes."""

import base64
import os
import re

import pytest

from tests.harness.api import Api
from tests.harness.mcp import TASK, Sse, assert_task_is_stored, text_of
from tests.harness.proxy import Relay
from tests.harness.servers import Node, Redis, wait_until


def test_a_client_that_reconnects_keeps_its_session_and_gets_the_answers_that_it_missed(redis, api, other_api):
    client = Sse(api)
    with Node(redis.url) as doomed, Api(doomed.url) as doomed_api, client.connect(doomed_api):
        session = client.shake_hands().tool("sequential_thinking", **TASK[0])["sessionId"]
        doomed.kill()
    assert client.post(client.message("tools/call", name="sequential_thinking", arguments=TASK[1])).status_code == 202
    with client.connect(other_api, client.events.last_id):
        assert text_of(next(client.events)["result"])["thoughtHistoryLength"] == 2
        for thought in TASK[2:]:
            client.tool("sequential_thinking", **thought)
    assert_task_is_stored(api, session)


def test_a_client_that_reconnects_with_no_id_needs_no_new_handshake(api, other_api):
    with Sse(other_api).connect(api) as client:
        assert client.think("Straight in.")["thoughtHistoryLength"] == 1


def test_answers_go_to_the_latest_stream_while_a_dead_one_lingers(sse, api, other_api):
    with Sse(api).connect(other_api, sse.events.last_id) as again:
        for _ in range(20):
            assert again.result("ping") == {}


def test_the_streams_query_holds_for_its_messages(api, other_api):
    with Sse(other_api).connect(api, tools="recall", sessionId="sse & co", scope="sse", label=["a:1", "b:2"]) as client:
        assert [tool["name"] for tool in client.result("tools/list")["tools"]] == ["recall"]
        assert "label=a%3A1&label=b%3A2" in client.endpoint
        assert client.tool("recall", cue="anything")["metadata"]["session_id"] == "sse"
        assert client.think("Named.", 1)["sessionId"] == api.summary("sse & co")["sessionId"]


def test_a_message_for_a_stream_that_has_closed_is_refused_and_stores_nothing(api, other_api):
    session = api.start()
    with Sse(api).connect(other_api) as client:
        client.shake_hands()
    wait_until(lambda: client.post(client.message("ping")).status_code == 404, "the node to see the stream close")
    call = client.message("tools/call", name="sequential_thinking", arguments={**TASK[1], "sessionId": session})
    assert "stream has closed" in client.post(call).json()["error"]["message"]
    assert len(api.thoughts(session)) == 1


def test_a_bad_post_is_refused_at_once(sse, api):
    assert api.post(sse.endpoint, content="{").json()["error"]["code"] == -32700
    for endpoint in ("/messages", sse.endpoint[:-1]):
        assert api.post(endpoint, json=sse.message("ping")).status_code == 404


def test_under_encryption_no_text_waits_in_redis_in_the_clear_and_little_can_wait():
    key = base64.b64encode(os.urandom(32)).decode()
    with Redis() as redis, Node(redis.url, THOUGHTLINE_ENCRYPTION_KEYS=key) as node, Api(node.url) as api:
        with (
            Node(redis.url, THOUGHTLINE_ENCRYPTION_KEYS=key) as doomed,
            Api(doomed.url) as doomed_api,
            Sse(api).connect(doomed_api) as client,
        ):
            client.result("initialize", clientInfo={"name": "hush client"})
            client.result("resources/subscribe", uri="thoughtline://sessions/hush-name")
            client.think("A hush thought.")
            assert "hush" in client.tool("get_thought_sequence")["thoughts"][0]["thought"]
            doomed.kill()
        read = client.message("tools/call", name="get_thought_sequence")
        assert 250 < next(count for count in range(300) if client.post(read).status_code == 429) <= 256
        assert (
            client.post(client.message("tools/call", name="sequential_thinking", arguments=TASK[0])).status_code == 429
        )
        assert len(api.get("/api/sessions").json()["sessions"]) == 1
        written = b"".join(path.read_bytes() for path in redis.folder.rglob("*.aof"))
        assert b":mail:" in written
        assert b"hush" not in written


@pytest.mark.parametrize("lost", [rb'"id":77', rb"\A:1\r\n\Z"], ids=["collected", "posted"])
def test_an_answer_comes_once_though_a_reply_from_redis_is_lost(own_redis, lost):
    with (
        Relay(own_redis.port) as relay,
        Node(f"redis://127.0.0.1:{relay.port}") as node,
        Api(node.url) as api,
        Sse(api).connect(api) as client,
    ):
        assert client.result("ping") == {}
        losses = []

        def lose_one(reply):
            if losses or not re.search(lost, reply):
                return False
            losses.append(reply)
            relay.cut()
            return True

        relay.loses = lose_one
        assert client.exchange({"jsonrpc": "2.0", "id": 77, "method": "ping"})["id"] == 77
        assert client.result("ping") == {}
        assert losses


def test_answers_that_a_broken_stream_did_deliver_are_not_sent_again(api, other_api):
    with Sse(api).connect(other_api) as client:
        client.shake_hands()
    with client.connect(api, client.events.last_id):
        assert client.result("ping") == {}


def test_a_client_of_streamable_http_is_sent_to_its_route(api):
    refused = api.post("/sse", json={})
    assert refused.status_code == 405
    assert "/mcp" in refused.json()["errors"][0]["message"]


def test_an_open_stream_takes_its_connection_again_if_redis_loses_the_hold(redis, sse):
    with redis.client() as client:
        for key in client.scan_iter("tl:{default}:holder:*"):
            client.delete(key)
    assert sse.result("ping") == {}
