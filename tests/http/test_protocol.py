"""HTTP as it really arrives: in pieces, pipelined, from old clients, and broken."""

import http.client
import json
import socket
import sys
import time

import pytest

from tests.harness.servers import Server, free_port

BODY = b'{"thought": "Over the wire."}'


def post(*headers, body=BODY, line=b"POST /api/sessions HTTP/1.1"):
    return b"\r\n".join([line, b"host: localhost", b"content-length: %d" % len(body), *headers, b"", body])


class Wire:
    def __init__(self, connection):
        self.send = connection.sendall
        self.shutdown = connection.shutdown
        self.file = connection.makefile("rb")

    def answer(self):
        status = int(self.file.readline().split()[1])
        headers = http.client.parse_headers(self.file)
        body = self.file.read(int(headers.get("content-length", 0)))
        return status, body and json.loads(body)

    def is_closed(self):
        return self.file.read() == b""


@pytest.fixture
def wire(node):
    with socket.create_connection(("127.0.0.1", node.port), timeout=30) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield Wire(connection)


def test_a_request_may_come_a_byte_at_a_time(wire):
    for byte in post() * 2:
        wire.send(bytes([byte]))
    assert [wire.answer()[1]["processedThought"] for _ in range(2)] == ["Over the wire."] * 2


def test_pipelined_requests_are_answered_in_order_whatever_their_size(wire):
    texts = ["short", "long " * 20_000, "short again", "long " * 15_000]
    wire.send(b"".join(post(body=json.dumps({"thought": text}).encode()) for text in texts))
    assert [wire.answer()[1]["processedThought"] for _ in texts] == texts


def test_an_offer_to_upgrade_is_declined_and_the_body_is_read(wire):
    wire.send(post(b"connection: Upgrade, HTTP2-Settings", b"upgrade: h2c", b"http2-settings: AAMAAABk") + post())
    assert [wire.answer()[0] for _ in range(2)] == [200, 200]


def test_a_client_that_waits_for_100_continue_gets_it(wire):
    wire.send(post(b"expect: 100-continue").removesuffix(BODY))
    assert wire.answer()[0] == 100
    wire.send(BODY)
    assert wire.answer()[0] == 200


def test_a_chunked_body_is_read_and_its_trailers_reach_no_request(wire):
    head = b"POST /api/sessions HTTP/1.1\r\nhost: localhost\r\ntransfer-encoding: chunked\r\n\r\n"
    chunks = b"".join(b"%x\r\n%b\r\n" % (len(part), part) for part in (BODY[:5], BODY[5:]))
    wire.send(head + chunks + b"0\r\norigin: https://example.com\r\n\r\n" + post())
    assert [wire.answer()[0] for _ in range(2)] == [200, 200]


def test_an_absolute_target_is_understood(wire):
    wire.send(post(line=b"POST http://localhost/api/sessions HTTP/1.1"))
    assert wire.answer()[0] == 200


@pytest.mark.parametrize("request_", [b"GET /livez HTTP/1.0\r\n\r\n", post(b"connection: close")])
def test_a_connection_is_closed_when_its_client_asks(wire, request_):
    wire.send(request_)
    assert wire.answer()[0] == 200
    assert wire.is_closed()


def test_a_client_that_has_shut_its_side_still_gets_its_answer(wire):
    wire.send(post())
    wire.shutdown(socket.SHUT_WR)
    assert wire.answer()[0] == 200
    assert wire.is_closed()


def test_head_gets_no_body(wire):
    wire.send(b"HEAD /livez HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\r\n")
    assert wire.file.read().endswith(b"\r\n\r\n")


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        (b"\x16\x03\x01 a TLS greeting", 400),
        (post(b"transfer-encoding: chunked"), 400),
        (post(b"content-length: 3"), 400),
        (b"CONNECT localhost:1 HTTP/1.1\r\n\r\n", 400),
        (b"GET /livez HTTP/1.1\r\nlong: " + b"x" * 2**16, 431),
        (b"POST /think HTTP/1.1\r\nhost: localhost\r\ntransfer-encoding: chunked\r\n\r\n0\r\nt: " + b"x" * 2**18, 431),
        (post(*[b"h%d: %b" % (number, b"x" * 1000) for number in range(66)]), 431),
        (b"GET /livez HTTP/1.1\r\n\r\n", 400),
        (post(b"host: localhost"), 400),
        (b"GET /livez HTTP/1.1\r\nhost: a b/c\r\n\r\n", 400),
        (b"POST /think HTTP/1.1\r\nhost: localhost\r\ntransfer-encoding: gzip, chunked\r\n\r\n0\r\n\r\n", 501),
        (b"POST /think HTTP/1.0\r\ntransfer-encoding: chunked\r\n\r\n0\r\n\r\n", 400),
    ],
    ids=[
        "not HTTP",
        "two framings",
        "two lengths",
        "a tunnel",
        "an endless header",
        "an endless trailer",
        "many headers at once",
        "no host",
        "two hosts",
        "a bad host",
        "a compressed body",
        "chunks in HTTP/1.0",
    ],
)
def test_a_broken_request_gets_a_reason(wire, request_, status):
    wire.send(request_)
    got, body = wire.answer()
    assert got == status
    assert body["errors"][0]["message"]


def test_a_good_request_is_answered_before_a_broken_one_ends_the_connection(wire):
    wire.send(post() + b"nonsense\r\n\r\n")
    assert wire.answer()[0] == 200
    assert wire.is_closed()


HURRIED = """
from thoughtline.cli import main
from thoughtline.http import protocol

protocol.TICK_SECONDS, protocol.REQUEST_SECONDS = 0.1, 2
main()
"""


def test_a_request_has_a_limited_time_to_arrive_which_idling_does_not_use_up(redis):
    port = free_port()
    command = [sys.executable, "-c", HURRIED, "serve", "--port", port]
    with (
        Server(command, port, {"THOUGHTLINE_REDIS_URL": redis.url}),
        socket.create_connection(("127.0.0.1", port), timeout=30) as idle,
        socket.create_connection(("127.0.0.1", port), timeout=30) as stalled,
    ):
        stalled.sendall(post()[:-1])
        assert Wire(stalled).answer()[0] == 408
        idle.sendall(post()[:-1])
        time.sleep(0.3)
        idle.sendall(b"}")
        assert Wire(idle).answer()[0] == 200
