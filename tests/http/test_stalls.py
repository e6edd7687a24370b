"""Readers that stop reading."""

import contextlib
import socket
import sys

import pytest

from tests.harness.api import Api
from tests.harness.servers import Redis, Server, free_port, wait_until

IMPATIENT = """
from thoughtline.cli import main
from thoughtline.http import open_streams, stalls, worker

worker.CHECK_SECONDS, open_streams.HEARTBEAT_SECONDS, stalls.STALL_SECONDS = 0.1, 0.2, 2
main()
"""


@pytest.fixture(scope="module")
def impatient():
    port = free_port()
    command = [sys.executable, "-c", IMPATIENT, "serve", "--port", port]
    with Redis() as redis, Server(command, port, {"THOUGHTLINE_REDIS_URL": redis.url}) as node:
        yield node


@pytest.fixture(scope="module")
def session(impatient):
    """Far more than the sockets' buffers hold."""
    with Api(impatient.url) as api:
        id = api.start()
        for number in range(48):
            api.add(id, f"{number} " + "x" * 250_000)
        return id


def is_reset(connection):
    """Looks without reading, which would end the stall."""
    with contextlib.suppress(OSError):
        connection.send(b"\r\n")
        return False
    return True


@pytest.mark.parametrize("path", ["export", "thoughts/stream"])
def test_a_reader_that_stalls_is_cut_off_quietly(impatient, session, path):
    with socket.socket() as stalled:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        stalled.connect(("127.0.0.1", impatient.port))
        stalled.sendall(f"GET /api/sessions/{session}/{path} HTTP/1.1\r\nhost: localhost\r\n\r\n".encode())
        wait_until(lambda: is_reset(stalled), "the node to cut the reader off", 25)
    assert "broke off" not in impatient.log


def test_a_tenant_s_large_reads_go_on_once_its_crowd_of_stalled_readers_is_cut_off(impatient, session):
    with contextlib.ExitStack() as stack, Api(impatient.url) as api:
        for _ in range(16):
            stalled = stack.enter_context(socket.socket())
            stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            stalled.connect(("127.0.0.1", impatient.port))
            stalled.sendall(f"GET /api/sessions/{session}/thoughts HTTP/1.1\r\nhost: localhost\r\n\r\n".encode())
        assert len(api.thoughts(session)) == 49


def test_a_reader_that_keeps_up_gets_everything(impatient, session):
    with Api(impatient.url) as api:
        assert len(api.get(f"/api/sessions/{session}/export", params={"format": "json"}).json()["thoughts"]) == 49


def test_an_idle_mcp_stream_gets_heartbeats(impatient):
    with Api(impatient.url) as api, api.stream("GET", "/sse") as response:
        beats = (line for line in response.iter_lines() if line.startswith(":"))
        assert [next(beats), next(beats)] == [": keep-alive"] * 2
