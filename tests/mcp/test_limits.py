"""What a client can make the service keep or do is bounded for its tenant."""

import json

import pytest

from tests.harness.api import Api
from tests.harness.mcp import Http, Sse
from tests.harness.servers import Node

PREFIX = "thoughtline://sessions/"
TENANTS = ("watcher", "other", "ender", "asker")
CHATTER = {
    "notification": ("/mcp", {"jsonrpc": "2.0", "method": "notifications/initialized"}),
    "response": ("/mcp", {"jsonrpc": "2.0", "id": 1, "result": {}}),
    "not-json": ("/mcp", "{"),
    "not-json-rpc": ("/mcp", {"hello": 1}),
    "empty-batch": ("/mcp", []),
    "bad-label": ("/mcp?label=none", {"jsonrpc": "2.0", "id": 1, "method": "ping"}),
    "no-connection": ("/messages", {"jsonrpc": "2.0", "id": 1, "method": "ping"}),
}


def key_of(tenant):
    return tenant.ljust(24, "k")


def keys(tenants):
    return ",".join(f"{tenant}:{key_of(tenant)}" for tenant in tenants)


@pytest.fixture(scope="module")
def small(store):
    with Node(store.url, THOUGHTLINE_API_KEYS=keys(TENANTS), THOUGHTLINE_TENANT_BYTES="20000") as node:
        yield lambda tenant: Api(node.url, key_of(tenant))


@pytest.fixture(scope="module")
def slow(store):
    with Node(store.url, THOUGHTLINE_API_KEYS=keys(CHATTER), THOUGHTLINE_TENANT_REQUESTS_PER_MINUTE="5") as node:
        yield lambda tenant: Api(node.url, key_of(tenant))


def stored(store, tenant):
    with store.client() as client:
        return sum(client.memory_usage(key, samples=0) or 0 for key in client.scan_iter(f"tl:{{{tenant}}}:*"))


def test_subscriptions_on_any_number_of_connections_are_capped_until_some_end(small, store):
    with small("watcher") as api, small("other") as other:
        clients, answers = [Http(api).shake_hands() for _ in range(40)], []
        for client in clients:
            for number in range(3):
                message = client.message("resources/subscribe", uri=f"{PREFIX}{number}{'x' * 2000}")
                answers.append(client.exchange(message))
        assert "result" in answers[0]
        assert answers[-1]["error"]["data"]["code"] == "QUOTA_EXCEEDED"
        assert stored(store, "watcher") < 64 * 2**10
        assert Http(other).shake_hands().result("resources/subscribe", uri=message["params"]["uri"]) == {}

        assert api.delete("/mcp", headers=clients[0].headers).status_code == 200
        assert clients[-1].exchange(message)["result"] == {}


def test_unsubscribing_gives_all_the_room_back(small, store):
    with small("other") as api, store.client() as redis:
        before, client = redis.hgetall("tl:{other}:connections:sizes"), Http(api).shake_hands()
        for method in ("subscribe", "subscribe", "unsubscribe", "unsubscribe"):
            client.result(f"resources/{method}", uri=PREFIX + "name")
        assert redis.hgetall("tl:{other}:connections:sizes") == before


def test_only_the_latest_endings_are_kept(small, store):
    with small("ender") as api:
        for _ in range(450):
            client = Http(api).shake_hands()
            api.delete("/mcp", headers=client.headers)
        assert client.post(client.message("ping")).status_code == 404
    with store.client() as redis:
        assert redis.zcard("tl:{ender}:ended") < 450


def test_answers_that_are_read_take_no_room_however_many_pass(small):
    with small("asker") as api, Sse(api).connect(api) as client:
        for _ in range(30):
            assert len(client.result("tools/list")["tools"]) == 13


@pytest.mark.parametrize("kind", CHATTER)
def test_every_message_counts_against_the_rate_limit(slow, kind):
    path, body = CHATTER[kind]
    with slow(kind) as api:
        answers = [api.post(path, content=body if isinstance(body, str) else json.dumps(body)) for _ in range(6)]
    assert [answer.status_code == 429 for answer in answers] == [False] * 5 + [True]
    assert answers[-1].json()["error"]["data"]["retryAfter"] > 0
