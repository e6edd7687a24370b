"""Seeded fuzzing of the decoder, of JSON-RPC messages and of the bytes of a request."""

import json
import socket

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import astuple

from thoughtline.decoding import decode
from thoughtline.errors import Failure
from thoughtline.thinking.thought import Thought

COUNTS = ["thoughtNumber", "totalThoughts", "revisesThought", "branchFromThought"]
FLAGS = ["nextThoughtNeeded", "isRevision", "needsMoreThoughts"]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)
ARGUMENTS = st.dictionaries(st.sampled_from(["thought", "branchId", "sessionId", *COUNTS, *FLAGS]), JSON)
BODY = b'{"thought": "The index is missing.", "thoughtNumber": 1}'
REQUESTS = [
    b"POST /think?sessionId=fuzz HTTP/1.1\r\nhost: localhost\r\ncontent-length: %d\r\n\r\n%b" % (len(BODY), BODY),
    b"POST /mcp HTTP/1.1\r\nhost: localhost\r\ntransfer-encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n",
    b"GET /api/sessions?q=a%20b&limit=1&cursor=1 HTTP/1.1\r\nhost: localhost\r\norigin: http://localhost\r\n\r\n",
    b"GET /api/sessions/a/thoughts/stream HTTP/1.1\r\nhost: localhost\r\nlast-event-id: 1-a\r\nx-session-id: a\r\n\r\n",
]


def spellings(value):
    if value is None:
        return [None, "", "null", "None"]
    if isinstance(value, bool):
        return [value, int(value), str(int(value)), f" {value} ", "YES" if value else "no"]
    return [value, str(value), f" {value} "]


@given(
    st.dictionaries(st.sampled_from(COUNTS), st.none() | st.integers(0, 10**6)),
    st.dictionaries(st.sampled_from(FLAGS), st.none() | st.booleans()),
    st.data(),
)
def test_every_spelling_of_a_thought_decodes_as_the_clean_one(counts, flags, data):
    written = {"Thought": " as sent "}
    for name, value in (counts | flags).items():
        snake = "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name)
        spelt = data.draw(st.sampled_from([name, name.upper(), snake, snake.replace("_", "-")]))
        written[spelt] = data.draw(st.sampled_from(spellings(value)))
    clean = {name: value for name, value in (counts | flags).items() if value is not None}
    expected = astuple(decode(Thought, {"thought": " as sent ", **clean}))
    assert astuple(decode(Thought, written)) == astuple(decode(Thought, json.dumps(written))) == expected


@given(ARGUMENTS)
@settings(max_examples=300)
def test_any_arguments_are_decoded_whole_or_refused_by_name(arguments):
    try:
        outcome = decode(Thought, arguments).thought
    except Failure as failure:
        outcome = {problem.path[0] for problem in failure.problems}
    assert outcome == arguments.get("thought") or set() < outcome <= {"thought", *arguments}


def test_no_json_rpc_message_makes_the_service_fail(api):
    parts = {
        "jsonrpc": st.just("2.0") | JSON,
        "id": st.just(1) | JSON,
        "method": st.sampled_from(["tools/call", "initialize", "ping", "notifications/cancelled"]) | JSON,
        "params": JSON | st.fixed_dictionaries({"name": st.just("sequential_thinking"), "arguments": ARGUMENTS | JSON}),
    }
    messages = st.fixed_dictionaries(parts) | st.fixed_dictionaries({}, optional=parts)

    @given(messages | st.lists(messages | JSON, max_size=3) | JSON)
    @settings(max_examples=200)
    def check(message):
        response = api.post("/mcp", content=json.dumps(message))
        assert response.status_code < 500
        assert "-32603" not in response.text

    check()


def test_no_garbled_request_makes_the_service_fail(node):
    logged = len(node.log)

    @given(
        st.sampled_from(REQUESTS),
        st.lists(st.tuples(st.integers(0, 130), st.integers(0, 3), st.binary(max_size=3)), min_size=1, max_size=3),
    )
    @settings(max_examples=500)
    def check(request, edits):
        for at, length, inserted in edits:
            request = request[:at] + inserted + request[at + length :]
        with socket.create_connection(("127.0.0.1", node.port), timeout=30) as wire:
            wire.sendall(request)
            wire.shutdown(socket.SHUT_WR)
            assert not wire.recv(12).startswith(b"HTTP/1.1 5")

    check()
    assert '"level":"error"' not in node.log[logged:]
