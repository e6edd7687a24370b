"""`thoughtline stdio --url`, which passes messages on to a remote service."""

import pytest

from tests.harness.api import Api
from tests.harness.mcp import LATEST_HANDSHAKE, STATELESS, TASK, assert_task_is_stored, stdio
from tests.harness.servers import Node, Redis, free_port

KEY = "k" * 24
PREFIX = "thoughtline://sessions/"


@pytest.fixture(scope="module")
def remote():
    with Redis() as redis, Node(redis.url, THOUGHTLINE_API_KEYS=f"team:{KEY}") as node, Api(node.url, KEY) as api:
        yield node, api


def bridge(url, revision=LATEST_HANDSHAKE, key=KEY):
    return stdio("--tools", "core", revision=revision, THOUGHTLINE_URL=url, THOUGHTLINE_KEY=key)


def test_a_connection_and_its_subscription_outlast_a_restart_of_the_service(remote):
    node, api = remote
    with bridge(node.url + "/mcp/") as client:
        assert len(client.shake_hands().result("tools/list")["tools"]) == 6
        session = client.tool("sequential_thinking", **TASK[0])["sessionId"]
        watched = api.start()
        client.result("resources/subscribe", uri=PREFIX + watched)
        node.stop()
        assert "Try again" in client.error("tools/list")["message"]
        node.start()
        for thought in TASK[1:]:
            client.tool("sequential_thinking", **thought)
        assert_task_is_stored(api, session)
        api.add(watched, "Seen.")
        assert client.receive()["params"]["uri"] == PREFIX + watched
        assert client.finish() == []


def test_the_stateless_revision_passes_with_its_headers(remote):
    node, api = remote
    with bridge(node.url, STATELESS) as client:
        (task,) = {client.tool("sequential_thinking", **thought)["sessionId"] for thought in TASK}
        assert_task_is_stored(api, task)
        session = client.think("Named in Greek.", sessionId="όνομα")["sessionId"]
        assert session in client.result("resources/read", uri=PREFIX + "όνομα")["contents"][0]["text"]
        client.exchange(
            client.message("subscriptions/listen", notifications={"resourceSubscriptions": [PREFIX + session]})
        )
        api.add(session, "Seen.")
        assert client.receive()["params"]["uri"] == PREFIX + session
        assert client.finish() == []


def test_a_key_and_a_url_may_be_copied_from_another_clients_settings(remote):
    node, _ = remote
    with bridge(f"{node.url}/sse", key=f"Bearer {KEY}") as client:
        assert client.shake_hands().result("ping") == {}


def test_a_request_that_the_service_refuses_unread_is_answered_under_its_own_id(remote):
    node, _ = remote
    with bridge(f"{node.url}?label=no-colon") as client:
        assert "KEY:VALUE" in client.error("initialize")["message"]


def test_a_wrong_key_or_address_is_named_in_the_answer(remote):
    node, _ = remote
    for url, key, cure in (
        (node.url, "wrong", "THOUGHTLINE_KEY"),
        (f"http://127.0.0.1:{free_port()}", KEY, "THOUGHTLINE_URL"),
    ):
        with bridge(url, key=key) as client:
            assert cure in client.error("initialize")["message"]
