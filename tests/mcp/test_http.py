"""Streamable HTTP: handshakes, MCP sessions, batches and the stateless revision's headers."""

import base64
import json

import pytest

from tests.harness.api import Api
from tests.harness.mcp import LATEST_HANDSHAKE, REVISIONS, STATELESS, TASK, Http, Sse, assert_task_is_stored, text_of
from tests.harness.servers import Node, wait_until

KEYS = {"ann": "a" * 24, "bob": "b" * 24}
REVISION_KEY = "io.modelcontextprotocol/protocolVersion"


def refused(response):
    return response.status_code, response.json()["error"]["code"]


@pytest.mark.parametrize(
    ("asked", "given"),
    [
        *((each, each) for each in REVISIONS[:-1]),
        *((each, LATEST_HANDSHAKE) for each in ("1999-01-01", STATELESS, [1])),
    ],
)
def test_the_handshake_settles_on_a_revision(api, asked, given):
    assert Http(api).result("initialize", protocolVersion=asked)["protocolVersion"] == given


@pytest.mark.parametrize("path", ["/mcp", "/mcp/", "/api/mcp", "/api/mcp/"])
@pytest.mark.parametrize("accept", ["*/*", "text/html", "text/event-stream"])
def test_a_bare_request_from_curl_works(api, path, accept):
    def post(**message):
        body = json.dumps({"jsonrpc": "2.0", "id": 0, **message})
        return api.post(path, content=body, headers={"accept": accept, "content-type": "text/plain"}).json()["result"]

    assert post(method="initialize")["serverInfo"]["name"] == "thoughtline"
    result = post(method="tools/call", params={"name": "sequential_thinking", "arguments": {"thought": "Hello."}})
    assert text_of(result)["thoughtHistoryLength"] == 1


@pytest.mark.parametrize(
    "message",
    [
        {"method": "notifications/initialized"},
        {"method": "unheard/of"},
        {"id": 7, "result": {}},
        {"id": None, "error": {}},
    ],
)
def test_notifications_and_responses_are_accepted_with_no_answer(http, message):
    response = http.post({"jsonrpc": "2.0", **message})
    assert (response.status_code, response.content) == (202, b"")


def test_an_mcp_session_outlives_its_nodes(own_redis):
    with Node(own_redis.url) as node, Api(node.url) as api:
        client = Http(api).shake_hands()
        session = client.tool("sequential_thinking", **TASK[0])["sessionId"]
        node.kill()
        node.start()
        for thought in TASK[1:]:
            client.tool("sequential_thinking", **thought)
        assert_task_is_stored(api, session)
        assert api.summary(session)["author"] == "tests"


def test_delete_ends_an_mcp_session_on_every_node_and_keeps_its_thoughts(http, api, other_api):
    session = http.think("One.", 1)["sessionId"]
    http.think("Two.", 2)
    with http.stream(other_api) as stream:
        assert api.delete("/mcp", headers=http.headers).status_code == 200
        assert list(stream) == []
    for _ in (api, other_api):
        assert http.post(http.message("tools/call", name="get_thought_sequence")).status_code == 404
    assert http.post(http.message("ping")).status_code == 404
    assert [api.request(method, "/mcp", headers=http.headers).status_code for method in ("GET", "DELETE")] == [404, 404]
    assert len(api.thoughts(session)) == 2
    assert http.shake_hands().result("ping") == {}


def test_a_forged_session_id_is_not_found(http, api):
    token = http.headers["mcp-session-id"]
    other = Http(api).shake_hands().headers["mcp-session-id"]
    for forged in ("nonsense", ".", token[:-1], token[1:], f"{other.split('.')[0]}.{token.split('.')[1]}"):
        message = http.message("ping")
        response = http.post(message, mcp_session_id=forged)
        assert (response.status_code, response.json()["id"]) == (404, message["id"])


def test_a_session_id_is_of_no_use_to_another_tenant(own_redis):
    keys = ",".join(f"{tenant}:{key}" for tenant, key in KEYS.items())
    with (
        Node(own_redis.url, THOUGHTLINE_API_KEYS=keys) as node,
        Api(node.url, KEYS["ann"]) as ann,
        Api(node.url, KEYS["bob"]) as bob,
    ):
        client = Http(ann).shake_hands()
        uri = f"thoughtline://sessions/{client.think('Private.')['sessionId']}"
        for method in ("POST", "GET", "DELETE"):
            assert bob.request(method, "/mcp", json=client.message("ping"), headers=client.headers).status_code == 404
        with Sse(bob).connect(ann) as crossed:
            assert crossed.post(crossed.message("ping")).status_code == 404
        intruder = Http(bob).shake_hands()
        assert intruder.result("resources/list") == {"resources": []}
        assert [intruder.error(f"resources/{verb}", uri=uri)["code"] for verb in ("read", "subscribe")] == [-32002] * 2


def test_a_client_that_was_given_the_bare_address_is_told_where_mcp_is(api):
    response = Http(api, path="/").post({"jsonrpc": "2.0", "id": 1, "method": "initialize"})
    assert (response.status_code, "MCP is at /mcp." in response.text) == (405, True)


@pytest.mark.parametrize("method", ["GET", "DELETE"])
def test_only_post_works_without_an_mcp_session(api, method):
    response = api.request(method, "/mcp")
    assert (response.status_code, response.headers["allow"]) == (405, "POST")


def test_an_unknown_revision_is_refused_with_the_known_ones(http, stateless):
    message = stateless.message("tools/list")
    message["params"]["_meta"][REVISION_KEY] = "2099-01-01"
    for client, sent in ((http, http.message("tools/list")), (stateless, message)):
        response = client.post(sent, mcp_protocol_version="2099-01-01")
        assert refused(response) == (400, -32022)
        assert response.json()["error"]["data"] == {"supported": list(REVISIONS[::-1]), "requested": "2099-01-01"}


def test_a_batch_is_answered_in_order_and_a_bad_member_spoils_no_other(api, other_api):
    client = Http(api, other_api, revision="2025-03-26").shake_hands()
    calls = [client.message("tools/call", name="sequential_thinking", arguments=thought) for thought in TASK]
    notification = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    *answers, junk, again = client.exchange([notification, *calls, 7, client.message("initialize")])
    assert [answer["id"] for answer in answers] == [call["id"] for call in calls]
    assert (junk["id"], junk["error"]["code"], again["error"]["code"]) == (None, -32600, -32600)
    assert_task_is_stored(api, text_of(answers[0]["result"])["sessionId"])
    assert client.post([notification]).status_code == 202
    assert len(client.exchange([client.message("ping")] * 100)) == 100
    for size in (0, 101):
        assert refused(client.post([client.message("ping")] * size)) == (400, -32600)


def test_a_batch_stops_running_once_its_answers_are_large(api):
    client, session = Http(api, revision="2025-03-26"), api.start("word " * 50_000)
    read = [
        client.message("tools/call", name="get_thought_sequence", arguments={"sessionId": session}) for _ in range(99)
    ]
    write = client.message("tools/call", name="sequential_thinking", arguments={**TASK[1], "sessionId": session})
    response = client.post([*read, write])
    assert len(response.content) < 9 * 2**20
    answers = response.json()
    assert "result" in answers[0]
    assert (len(answers), answers[-1]["id"], answers[-1]["error"]["code"]) == (100, write["id"], -32600)
    assert len(api.thoughts(session)) == 1


@pytest.mark.parametrize("revision", REVISIONS[2:])
def test_later_revisions_have_no_batches(api, revision):
    client = Http(api, revision=revision).shake_hands()
    assert refused(client.post([client.message("tools/list")])) == (400, -32600)


@pytest.mark.parametrize(
    "header",
    [
        {"mcp_method": "tools/list"},
        {"mcp_name": "recall"},
        {"mcp_name": "=?base64?!?="},
        {"mcp_protocol_version": LATEST_HANDSHAKE},
        {"Mcp_Name": "sequential_thinking"},
    ],
    ids=["method", "name", "bad base64", "revision", "twice"],
)
def test_headers_that_disagree_with_the_body_are_refused(stateless, api, header):
    session = api.start()
    message = stateless.message("tools/call", name="sequential_thinking", arguments={**TASK[1], "sessionId": session})
    assert refused(stateless.post(message, **header)) == (400, -32020)
    assert len(api.thoughts(session)) == 1


def test_a_name_may_come_in_base64(stateless):
    stateless.think("Olá.", 1, sessionId="ação")
    uri = "thoughtline://sessions/ação"
    wrapped = f"=?base64?{base64.b64encode(uri.encode()).decode()}?="
    assert "result" in stateless.post(stateless.message("resources/read", uri=uri), mcp_name=wrapped).json()


@pytest.mark.parametrize("method", ["initialize", "ping", "resources/subscribe", "unheard/of"])
def test_the_stateless_revision_has_no_handshake_and_no_session(stateless, method):
    response = stateless.post(stateless.message(method))
    assert refused(response) == (404, -32601)
    assert "mcp-session-id" not in response.headers


def test_a_limit_is_a_tool_error_that_says_how_long_to_wait(own_redis):
    with Node(own_redis.url, THOUGHTLINE_TENANT_REQUESTS_PER_MINUTE="3") as node, Api(node.url) as api:
        client = Http(api)
        results = [client.result("tools/call", name="list_thinking_sessions") for _ in range(8)]
        failure = text_of(next(result for result in results if result.get("isError")), failed=True)
        assert failure["code"] == "RATE_LIMITED"
        assert 0 < failure["retryAfter"] <= 60
        errors = [client.exchange(client.message("tools/list")).get("error") for _ in range(8)]
        assert next(filter(None, errors))["data"]["code"] == "RATE_LIMITED"


def test_an_away_redis_is_a_tool_error_and_the_connection_goes_on(own_redis):
    with Node(own_redis.url) as node, Api(node.url) as api:
        client = Http(api).shake_hands()
        session = client.think("Before.", 1)["sessionId"]
        client.result("resources/subscribe", uri=f"thoughtline://sessions/{session}")
        with client.stream(api) as stream:
            own_redis.stop()
            wait_until(lambda: api.get("/readyz").status_code == 503, "the node to miss Redis")
            wait_until(lambda: client.post(client.message("ping")).status_code == 503, "credentials to go stale")
            assert client.refusal("recall", cue="anything")["error"]["code"] == "MEMORY_ERROR"
            failure = client.refusal("sequential_thinking", thought="During.", thoughtNumber=2)
            assert (failure["code"], failure["retryAfter"]) == ("UNAVAILABLE", 1)
            own_redis.start()
            wait_until(lambda: api.get("/readyz").status_code == 200, "the node to find Redis")
            assert client.think("After.", 2)["sessionId"] == session
            assert next(stream)["params"]["uri"].endswith(session)


@pytest.mark.parametrize("named", ["2099-01-01", "1.0", STATELESS])
def test_initialize_negotiates_whatever_revision_its_header_names(api, named):
    client = Http(api)
    message = client.message("initialize", protocolVersion=named, capabilities={})
    assert client.post(message, mcp_protocol_version=named).json()["result"]["protocolVersion"] == "2025-11-25"
