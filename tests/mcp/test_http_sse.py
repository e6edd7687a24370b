"""The HTTP+SSE transport, with the stream and the messages on different nodes."""

import base64
import os

from tests.harness.api import Api
from tests.harness.mcp import TASK, Sse, assert_task_is_stored, text_of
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
    with Sse(other_api).connect(api, tools="recall", sessionId="sse & co", scope="sse") as client:
        assert [tool["name"] for tool in client.result("tools/list")["tools"]] == ["recall"]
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
        statuses = [
            client.post(client.message("tools/call", name="get_thought_sequence")).status_code for _ in range(300)
        ]
        assert (statuses[0], statuses[-1]) == (202, 429)
        written = b"".join(path.read_bytes() for path in redis.folder.rglob("*.aof"))
        assert b":mail:" in written
        assert b"hush" not in written
