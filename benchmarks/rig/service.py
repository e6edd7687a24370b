"""Thoughtline as the benchmarks run it: one worker on a core of its own, and Redis on the core of the load."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.harness.programs import ROOT, THOUGHTLINE, conda
from tests.harness.servers import Node, Redis, Server, free_port

*_, LOAD_CPU, SERVER_CPU = sorted(os.sched_getaffinity(0))

TENANT = "bench"
KEY = "bench-key-0123456789abcdef"
SIGNED_IN = {"Authorization": f"Bearer {KEY}"}

# Counted on every request, but never reached.
LIMITS = {
    "THOUGHTLINE_TENANT_REQUESTS_PER_MINUTE": "1000000000",
    "THOUGHTLINE_SESSION_REQUESTS_PER_MINUTE": "1000000000",
    "THOUGHTLINE_TENANT_BYTES": "100000000000",
    "THOUGHTLINE_MAX_THOUGHTS": "1000000",
}


@dataclass(frozen=True)
class Service:
    node: Node
    redis: Redis

    def command(self, *arguments: object) -> str:
        """Runs a `thoughtline` command on this store, and returns what it printed."""
        command = on_server_core(THOUGHTLINE, *arguments)
        done = subprocess.run(command, env=self.node.env, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"thoughtline {arguments} failed: {done.stderr}")
        return done.stdout


@contextmanager
def on_load_core() -> Iterator[None]:
    """Keeps this process off the server's core while it is itself the load."""
    everywhere = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {LOAD_CPU})
    try:
        yield
    finally:
        os.sched_setaffinity(0, everywhere)


def on_server_core(*command: object) -> list[str]:
    return [str(part) for part in ("taskset", "-c", SERVER_CPU, *command)]


def production() -> dict[str, str]:
    """The settings of a node with a key, the limits and metrics on."""
    return {**LIMITS, "THOUGHTLINE_API_KEYS": f"{TENANT}:{KEY}", "THOUGHTLINE_METRICS_PORT": str(free_port())}


def store() -> Redis:
    # A rewrite of the log would take the load's core at a moment of its own choosing.
    return Redis("--appendfsync", "everysec", "--auto-aof-rewrite-percentage", 0, cpu=LOAD_CPU)


@contextmanager
def service(**settings: str) -> Iterator[Service]:
    """A production node on a new Redis. Send `SIGNED_IN` with each request."""
    with store() as redis, Node(redis.url, cpu=SERVER_CPU, **production() | settings) as node:
        yield Service(node, redis)


@contextmanager
def service_on(python: str) -> Iterator[Service]:
    """The same, installed for conda-forge's build of that Python."""
    uv = THOUGHTLINE.with_name("uv")
    with tempfile.TemporaryDirectory() as folder, store() as redis:
        subprocess.run([uv, "venv", "-q", "--python", conda(f"python={python}", "python"), folder], check=True)
        install = [uv, "pip", "install", "-q", "--python", folder]
        subprocess.run([*install, "-r", ROOT / "requirements.txt"], check=True)
        subprocess.run([*install, "--no-deps", "-e", ROOT], check=True)
        with Node(redis.url, cpu=SERVER_CPU, program=Path(folder, "bin", "thoughtline"), **production()) as node:
            yield Service(node, redis)


def local_node(folder: str) -> Server:
    """A production node on the local store. Its Redis is its child, and so shares its core."""
    port = free_port()
    return Server(
        [THOUGHTLINE, "serve", "--port", port], port, production() | {"THOUGHTLINE_DATA_DIR": folder}, SERVER_CPU
    )
