"""What stands between programs: haproxy in round robin over some nodes, and a relay that loses data on demand."""

import contextlib
import socket
from collections.abc import Callable, Sequence
from threading import Thread
from typing import Self

from tests.harness.programs import debian
from tests.harness.servers import Server, free_port

CONFIGURATION = """
defaults
  mode http
  timeout connect 1s
  timeout client 60s
  timeout server 60s
  retries 3
  option redispatch 1
listen nodes
  bind 127.0.0.1:{port}
  balance roundrobin
  option httpchk GET /readyz
  default-server check inter 200ms fall 2 rise 1
"""


class Haproxy(Server):
    def __init__(self, nodes: Sequence[Server]) -> None:
        port = free_port()
        super().__init__([debian("haproxy"), "-db", "-f", "haproxy.cfg"], port)
        servers = "".join(f"  server node{node.port} {node.host.address}:{node.port}\n" for node in nodes)
        (self.folder / "haproxy.cfg").write_text(CONFIGURATION.format(port=port) + servers)


class Relay:
    """Passes TCP through to `port`, and can lose what passes. A context manager."""

    def __init__(self, port: int) -> None:
        self.port = free_port()
        self.loses: Callable[[bytes], object] = lambda _: False
        """Asked about each read from the server."""
        self._target = ("127.0.0.1", port)
        self._sockets: list[socket.socket] = []

    def cut(self) -> None:
        """Breaks every connection that is open."""
        while self._sockets:
            _close(self._sockets.pop())

    def __enter__(self) -> Self:
        self._listener = socket.create_server(("127.0.0.1", self.port))
        Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        _close(self._listener)
        self.cut()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                client, server = self._listener.accept()[0], socket.create_connection(self._target)
                self._sockets += (client, server)
                Thread(target=_pass_on, args=(client, server, lambda _: False), daemon=True).start()
                Thread(target=_pass_on, args=(server, client, lambda data: self.loses(data)), daemon=True).start()


def _pass_on(source: socket.socket, sink: socket.socket, loses: Callable[[bytes], object]) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(2**16):
            if not loses(data):
                sink.sendall(data)
    _close(sink)


def _close(connection: socket.socket) -> None:
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)  # Closing alone does not wake a thread that reads.
    connection.close()
