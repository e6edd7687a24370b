"""What readers that stall, and MCP streams that idle, cost a worker.

A session has 64 thoughts of 250,000 characters. Of each kind of long answer, 200 readers ask at once and then read
nothing, while the worker's memory is sampled. The feed's readers stall as those thoughts arrive.

Then 5,000 tenants each leave an HTTP+SSE stream open, and a window measures the CPU time of the worker and of Redis.
Each such stream also runs one script every five to ten minutes, and the window ends before the first of those.
"""

import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack

import psutil

from benchmarks.idle import commands, stored_keys
from benchmarks.rig.connection import Connection
from benchmarks.rig.figures import Figure
from benchmarks.rig.service import KEY, Service, service
from benchmarks.rig.texts import thought
from benchmarks.rig.usage import cpu_seconds

READERS = 200
PATHS = {
    "exports": "/api/sessions/{}/export",
    "thought streams": "/api/sessions/{}/thoughts/stream",
    "feeds with text": "/api/mcp/sse?include=thought",
    "pages of thoughts": "/api/sessions/{}/thoughts",
}


def ask(stack: ExitStack, product: Service, path: str, key: str = KEY) -> socket.socket:
    reader = stack.enter_context(socket.socket())
    reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    reader.connect(("127.0.0.1", product.node.port))
    reader.sendall(f"GET {path} HTTP/1.1\r\nhost: localhost\r\nx-api-key: {key}\r\n\r\n".encode())
    return reader


def expect_success(reader: socket.socket) -> None:
    if not reader.recv(1024).startswith(b"HTTP/1.1 200"):
        raise RuntimeError("A reader was refused")


def stalling(kind: str, seconds: float) -> Figure:
    with service() as product, Connection(product.node.port) as connection, ExitStack() as stack:
        session, is_feed = connection.post("/api/sessions", thought(1))["sessionId"], "feed" in kind
        readers = [ask(stack, product, PATHS[kind]) for _ in range(READERS if is_feed else 0)]
        worker, peak = psutil.Process(product.node.process.pid), 0
        for number in range(2, 66):
            connection.post(f"/api/sessions/{session}/thoughts", thought(number, f"{number} {'x' * 250_000}"))
            peak = max(peak, worker.memory_info().rss)
        readers = readers or [ask(stack, product, PATHS[kind].format(session)) for _ in range(READERS)]
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            peak = max(peak, worker.memory_info().rss)
            time.sleep(0.02)
        expect_success(readers[0])
    return Figure(f"The worker's most memory beside {READERS} stalled {kind}", peak / 1e6, "MB", at_most=500)


def idling(tenants: int, pause: float, window: float) -> Figure:
    with service() as product, ExitStack() as stack:
        for key in stored_keys(product, [(f"tenant-{number}", None) for number in range(tenants)]):
            expect_success(reader := ask(stack, product, "/sse", key))
        time.sleep(pause)
        used, sent = cpu_seconds(product.node) + cpu_seconds(product.redis), commands(product)
        time.sleep(window)
        used, sent = cpu_seconds(product.node) + cpu_seconds(product.redis) - used, commands(product) - sent
        if b"keep-alive" not in reader.recv(4096):
            raise RuntimeError("An idle stream got no heartbeat")
    name, note = f"CPU for {tenants:,} tenants with an idle MCP stream each", f"{sent / window:.1f} commands a second"
    return Figure(name, 100 * used / window, "% of a core", at_most=5, note=note)


def measure(quick: bool) -> Iterator[Figure]:
    for kind in PATHS:
        yield stalling(kind, 5 if quick else 12)
    yield idling(*((500, 5, 16) if quick else (5000, 20, 48)))
