import socket

import pytest

from tests.harness.api import Api, ok
from tests.harness.servers import Node


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b'{"thought": "cut off',
        b'{"thought": "\xff"}',
        b'{"thought": "\\ud800"}',
        b'{"thought": "x", "other": "\\udc00 y"}',
        b'{"thought": "x", "other": ' + b"[" * 64 + b"]" * 64 + b"}",
        b"[" * 100_000,
        b'{"thought": "x", "thoughtNumber": 1e999}',
        b'{"thought": "x", "thoughtNumber": ' + b"9" * 5000 + b"}",
        b'{"thought": "x", "thoughtNumber": NaN}',
        b'["thought"]',
        b'"not an object"',
    ],
    ids=lambda body: repr(body[:45]),
)
def test_a_bad_body_gets_400_and_stores_nothing(api, body):
    session = api.start()
    response = api.post(f"/api/sessions/{session}/thoughts", content=body)
    assert (response.status_code, response.json()["errors"][0]["code"]) == (400, "INVALID_INPUT")
    assert len(api.thoughts(session)) == 1


@pytest.mark.parametrize(
    "body",
    [
        b'\xef\xbb\xbf{"thought": "x"}',
        b'\r\n{\r\n"thought": "x"\r\n}\r\n\r\n',
        b'{"thought": "x", "other": ' + b"[" * 63 + b"]" * 63 + b"}",
    ],
)
def test_a_body_is_json_however_it_was_saved_and_labelled(api, body):
    response = api.post("/api/sessions/", content=body, headers={"content-type": "text/plain"})
    assert ok(response)["processedThought"] == "x"


def test_a_thought_is_measured_in_bytes(api):
    assert api.post("/api/sessions", json={"thought": "é" * 2**17}).status_code == 200
    response = api.post("/api/sessions", json={"thought": "é" * 2**17 + "x"})
    assert response.status_code == 413
    assert "THOUGHTLINE_MAX_TEXT_BYTES" in response.text


def test_an_oversized_body_gets_413(api):
    response = api.post("/api/sessions", content=b" " * 2**23)
    assert response.status_code == 413
    assert "THOUGHTLINE_MAX_BODY_BYTES" in response.text


def test_a_body_with_no_end_is_cut_off_at_the_limit(node):
    with socket.create_connection(("127.0.0.1", node.port), timeout=30) as client:
        client.sendall(b"POST /think HTTP/1.1\r\nhost: localhost\r\ntransfer-encoding: chunked\r\n\r\n")
        client.sendall(b"100001\r\n" + b" " * (2**20 + 1))
        assert client.makefile("rb").read().startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize("query", ["limit=0", "limit=1001", "cursor=soon", "status=done"])
def test_a_bad_query_is_named(api, query):
    response = api.get(f"/api/sessions?{query}")
    assert (response.status_code, response.json()["errors"][0]["path"]) == (400, [query.split("=")[0]])


def test_unknown_routes_methods_and_tools_get_error_documents(api):
    for response, status in [(api.get("/nowhere"), 404), (api.put("/think"), 405), (api.post("/api/tools/x"), 404)]:
        assert response.status_code == status
        assert response.json()["errors"][0]["message"]


def test_a_full_session_refuses_and_names_its_limit(own_redis):
    with Node(own_redis.url, THOUGHTLINE_MAX_THOUGHTS="3", THOUGHTLINE_MAX_BRANCHES="1") as node, Api(node.url) as api:
        session = api.start()
        path = f"/api/sessions/{session}/thoughts"
        api.add(session, "one branch", branchId="a")
        assert "THOUGHTLINE_MAX_BRANCHES" in api.post(path, json={"thought": "x", "branchId": "b"}).text
        api.add(session, "third")
        refused = api.post(path, json={"thought": "fourth"})
        assert refused.status_code == 507
        assert "THOUGHTLINE_MAX_THOUGHTS" in refused.text
        assert len(api.thoughts(session)) == 3
