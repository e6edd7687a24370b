"""Redis servers and Thoughtline nodes as child processes, on loopback unless they are given a host of network.py."""

import contextlib
import os
import random
import signal
import socket
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import redis

from tests.harness.programs import THOUGHTLINE, conda

ENGINES = {
    "redis7": ("redis-server=7.0", "redis-server"),
    "redis8": ("redis-server=8", "redis-server"),
    "valkey": ("valkey-server", "valkey-server"),
}

_reservations: deque[socket.socket] = deque()


class Host(NamedTuple):
    address: str
    launcher: tuple[str, ...] = ()
    """Goes before a command to run it there."""


LOOPBACK = Host("127.0.0.1")


def free_port() -> int:
    """A port below the ephemeral range, so that no outgoing connection takes it while its server restarts."""
    while True:
        port = random.SystemRandom().randrange(10_000, 22_000)
        # Holding the UDP port of the same number keeps this and other test processes from choosing it again.
        reservation = socket.socket(type=socket.SOCK_DGRAM)
        with socket.socket() as probe, contextlib.suppress(OSError):
            reservation.bind(("127.0.0.1", port))
            probe.bind(("127.0.0.1", port))
            _reservations.append(reservation)
            if len(_reservations) > 64:
                _reservations.popleft().close()
            return port
        reservation.close()


def wait_until(condition: Callable[[], object], what: str, timeout: float = 60, pause: float = 0.02) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting for {what}")
        time.sleep(pause)


def clean_environment() -> dict[str, str]:
    """The environment without the developer's own Thoughtline settings."""
    settings = ("THOUGHTLINE_", "COGNITIVE_", "ALLOWED_ORIGINS", "PORT")
    return {name: value for name, value in os.environ.items() if not name.startswith(settings)}


class Server:
    """A child process that listens on `port`. It can be stopped and started again, and is a context manager."""

    def __init__(
        self,
        command: Sequence[object],
        port: int,
        env: Mapping[str, str] | None = None,
        cpu: int | None = None,
        host: Host = LOOPBACK,
    ) -> None:
        self.host = host
        self.command = [str(part) for part in (command if cpu is None else ["taskset", "-c", cpu, *command])]
        self.port = port
        self.env = {**clean_environment(), **(env or {})}
        self._scratch = tempfile.TemporaryDirectory(prefix="thoughtline-")
        self.folder = Path(self._scratch.name)

    @property
    def url(self) -> str:
        return f"http://{self.host.address}:{self.port}"

    @property
    def log(self) -> str:
        return (self.folder / "log").read_text(errors="replace")

    def start(self) -> Self:
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                [*self.host.launcher, *self.command],
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            wait_until(lambda: self.process.poll() is not None or self.is_up(), self.command[0])
        except BaseException:
            self.process.kill()
            raise
        if self.process.poll() is not None:
            raise RuntimeError(f"{self.command} ended with {self.process.returncode}:\n{self.log}")
        return self

    def is_up(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((self.host.address, self.port)) == 0

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        self.process.send_signal(how)
        try:
            self.process.wait(30)
        finally:
            self.process.kill()

    def kill(self) -> None:
        self.stop(signal.SIGKILL)

    def restart(self) -> None:
        self.stop()
        self.start()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._scratch.cleanup()


class Redis(Server):
    """One Redis or Valkey server with an append-only file. `options` are further command-line arguments."""

    def __init__(self, *options: object, engine: str = "redis8", cpu: int | None = None, host: Host = LOOPBACK) -> None:
        port = free_port()
        defaults = ["--port", port, "--bind", host.address, "--save", "", "--appendonly", "yes"]
        if host is not LOOPBACK:
            defaults += ["--protected-mode", "no"]
        super().__init__([conda(*ENGINES[engine]), *defaults, *options], port, cpu=cpu, host=host)

    @property
    def url(self) -> str:
        return f"redis://{self.host.address}:{self.port}"

    def client(self) -> redis.Redis:
        return redis.from_url(self.url)

    def is_up(self) -> bool:
        try:
            with self.client() as client:
                return bool(client.ping())
        except redis.AuthenticationError:
            return True
        except redis.RedisError:
            return False


class Node(Server):
    """`thoughtline serve` on a Redis URL. Keyword arguments are environment variables."""

    def __init__(
        self,
        redis_url: str,
        *flags: object,
        cpu: int | None = None,
        program: Path = THOUGHTLINE,
        host: Host = LOOPBACK,
        **env: str,
    ) -> None:
        port = free_port()
        command = [program, "serve", "--port", port, *flags]
        if host is not LOOPBACK:
            command += ["--host", host.address]
        defaults = {"THOUGHTLINE_REDIS_URL": redis_url, "THOUGHTLINE_EMBEDDING_MODEL": "off"}
        super().__init__(command, port, defaults | env, cpu, host)
