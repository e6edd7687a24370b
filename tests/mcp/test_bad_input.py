"""Each bad message gets its JSON-RPC error, over HTTP and on stdio alike, and the connection goes on."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.harness.api import Api
from tests.harness.mcp import STATELESS, Http, text_of
from thoughtline.mcp import dispatch

CALL = b'{"jsonrpc":"2.0","id":5,"method":"tools/call","params":{"name":"sequential_thinking","arguments":%b}}'
METHODS = ["tools/call", *(name for name in dispatch.METHODS if name != "subscriptions/listen")]
PARAMS = ["name", "arguments", "uri", "cursor", "protocolVersion", "clientInfo", "_meta"]
WORDS = st.sampled_from(["review_session", "sequential_thinking", "recall", "thoughtline://sessions/%ff", "sessionId"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5) | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS | st.just("name"), inner, max_size=2),
    max_leaves=3,
)


@pytest.fixture(params=["http", "stdio"])
def raw(request, api, pipe):
    """Sends bytes, and gives the answer."""

    def over_http(data):
        response = api.post("/mcp", content=data)
        assert response.status_code == (400 if "error" in response.json() else 200)
        return response.json()

    return over_http if request.param == "http" else lambda data: pipe.exchange(data + b"\n")


@pytest.mark.parametrize(
    ("sent", "code", "id"),
    [
        (b"{", -32700, None),
        (b"hello", -32700, None),
        (b"\xff\xfe", -32700, None),
        (b'{"jsonrpc":"2.0","id":5,"method":', -32700, None),
        (b'{"jsonrpc":"2.0","id":5,"method":"ping","params":{"x":"\\ud800"}}', -32700, 5),
        (CALL % (b"[" * 100_000 + b"]" * 100_000), -32700, 5),
        (b"7", -32600, None),
        (b"null", -32600, None),
        (b"{}", -32600, None),
        (b"[]", -32600, None),
        (b'{"id":5,"method":"ping"}', -32600, 5),
        (b'{"jsonrpc":"1.0","id":"a","method":"ping"}', -32600, "a"),
        (b'{"jsonrpc":"2.0","id":5}', -32600, 5),
        (b'{"jsonrpc":"2.0","id":5,"method":7}', -32600, 5),
        (b'{"jsonrpc":"2.0","id":5,"method":"ping","params":"x"}', -32600, 5),
        (b'{"jsonrpc":"2.0","id":null,"method":"ping"}', -32600, None),
        (b'{"jsonrpc":"2.0","id":true,"method":"ping"}', -32600, None),
        (b'{"jsonrpc":"2.0","id":[1],"method":"ping","error":1}', -32600, None),
    ],
    ids=lambda value: repr(value[:40]) if isinstance(value, bytes) else None,
)
def test_malformed_json_rpc_gets_its_error(raw, sent, code, id):
    answer = raw(sent)
    assert (answer["error"]["code"], answer["id"]) == (code, id)
    assert raw(b'\xef\xbb\xbf{"jsonrpc":"2.0","id":0,"method":"ping"}\r') == {"jsonrpc": "2.0", "id": 0, "result": {}}


@pytest.mark.parametrize(
    "arguments",
    [
        b'{"thought":"half an emoji \\ud83d"}',
        b'{"thought":"Latin-1: \xe9"}',
        b'{"thought":"x","totalThoughts":NaN}',
        b'{"thought":"x","totalThoughts":1e999}',
        b'{"thought":"x","more":%b}' % (b"[" * 70 + b"]" * 70),
        b'{"thought":"%b"}' % (b"x" * 300_000),
        b'["thought"]',
        b"null",
    ],
    ids=lambda value: repr(value[:40]),
)
def test_bad_arguments_are_a_tool_error_that_the_model_sees(raw, arguments):
    answer = raw(CALL % arguments)
    assert answer["id"] == 5
    assert text_of(answer["result"], failed=True)["code"] in ("INVALID_INPUT", "TOO_LARGE")


def test_an_unknown_method_tool_or_prompt_is_refused_with_the_choices(client):
    for method, params, code, choice in [
        ("tools/run", {}, -32601, "tools/call"),
        ("tools/call", {"name": "ponder"}, -32602, "sequential_thinking"),
        ("tools/call", {}, -32602, "sequential_thinking"),
        ("prompts/get", {"name": "ponder"}, -32602, "review_session"),
        ("prompts/get", {"name": "review_session"}, -32602, "sessionId"),
        ("resources/read", {}, -32602, "uri"),
        ("tools/list", {"cursor": "made up"}, -32602, "cursor"),
    ]:
        error = client.error(method, **params)
        assert error["code"] == code
        assert choice in error["message"]


def test_an_oversized_body_is_refused_by_name(api):
    response = api.post("/mcp", content=CALL % json.dumps({"thought": "x" * 2**20}).encode())
    assert response.status_code == 413
    assert "THOUGHTLINE_MAX_BODY_BYTES" in response.json()["error"]["message"]


def test_no_params_make_the_service_fail(node):
    @given(st.sampled_from(METHODS), st.dictionaries(st.sampled_from(PARAMS), VALUES, max_size=3))
    def check(method, params):
        for client in clients:
            message = client.message(method, **params)
            headers = {"mcp_name": "recall"} if client.revision == STATELESS else {}
            assert client.post(message, **headers).json().get("error", {}).get("code") != -32603

    with Api(node.url) as api:
        clients = [Http(api).shake_hands(), Http(api, revision=STATELESS)]
        check()
