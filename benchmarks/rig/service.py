"""Thoughtline as the benchmarks run it: one worker on a core of its own, and Redis on the core of the load."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import platformdirs

from tests.harness.programs import ROOT, THOUGHTLINE, conda
from tests.harness.servers import Node, Redis, Server, free_port

*_, LOAD_CPU, SERVER_CPU = sorted(os.sched_getaffinity(0))

TENANT = "bench"
KEY = "bench-key-0123456789abcdef"
SIGNED_IN = {"Authorization": f"Bearer {KEY}"}

# Counted on every request, but never reached.
LIMITS = {
    "THOUGHTLINE_TENANT_REQUESTS_PER_MINUTE": "1000000000",
    "THOUGHTLINE_PERSON_REQUESTS_PER_MINUTE": "1000000000",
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
    return {**LIMITS, **api_keys(1), "THOUGHTLINE_METRICS_PORT": str(free_port())}


def api_keys(count: int) -> dict[str, str]:
    """The setting for so many tenants, of which the first is `TENANT`."""
    return {"THOUGHTLINE_API_KEYS": ",".join(f"{TENANT}{at or ''}:{KEY}{at or ''}" for at in range(count))}


def tenants(count: int) -> list[dict[str, str]]:
    """The headers of each of those tenants."""
    return [{"Authorization": f"Bearer {KEY}{at or ''}"} for at in range(count)]


def store() -> Redis:
    # A rewrite of the log would take the load's core at a moment of its own choosing.
    return Redis("--appendfsync", "everysec", "--auto-aof-rewrite-percentage", 0, cpu=LOAD_CPU)


@contextmanager
def service(program: Path = THOUGHTLINE, **settings: str) -> Iterator[Service]:
    """A production node on a new Redis. Send `SIGNED_IN` with each request."""
    with store() as redis, Node(redis.url, cpu=SERVER_CPU, program=program, **production() | settings) as node:
        yield Service(node, redis)


@cache
def on_optimised_python() -> Path:
    """This checkout's command on a Python 3.13 that was built with profile-guided optimisation, as the image's is."""
    home, uv = platformdirs.user_cache_path("thoughtline") / "optimised", THOUGHTLINE.with_name("uv")
    subprocess.run([uv, "venv", "-q", "--clear", "--python", conda("python=3.13", "python"), home], check=True)
    for packages in (["-r", ROOT / "requirements.txt"], ["--no-deps", "-e", ROOT]):
        subprocess.run([uv, "pip", "install", "-q", "--python", home, *packages], check=True)
    return home / "bin" / "thoughtline"


def local_node(folder: str) -> Server:
    """A production node on the local store. Its Redis is its child, and so shares its core."""
    port = free_port()
    return Server(
        [THOUGHTLINE, "serve", "--port", port], port, production() | {"THOUGHTLINE_DATA_DIR": folder}, SERVER_CPU
    )
