"""Runs `thoughtline` commands on a store, as its operator would."""

import subprocess
from typing import Any

from tests.harness.programs import THOUGHTLINE
from tests.harness.servers import clean_environment


class Operator:
    """Keyword arguments are environment variables."""

    def __init__(self, redis_url: str, **env: str) -> None:
        self.env = (
            clean_environment() | {"THOUGHTLINE_REDIS_URL": redis_url, "THOUGHTLINE_EMBEDDING_MODEL": "off"} | env
        )

    def attempt(self, *arguments: object, input: str = "") -> subprocess.CompletedProcess[Any]:
        command = [THOUGHTLINE, *map(str, arguments)]
        return subprocess.run(command, env=self.env, input=input, capture_output=True, encoding="utf-8", timeout=120)

    def run(self, *arguments: object, input: str = "") -> str:
        """What a command printed on standard output. It must succeed."""
        done = self.attempt(*arguments, input=input)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def refusal(self, *arguments: object, input: str = "") -> str:
        """What a command printed on standard error. It must fail, and without a traceback."""
        done = self.attempt(*arguments, input=input)
        assert done.returncode, done.stdout
        assert "Traceback" not in done.stderr, done.stderr
        return done.stderr

    def key(self, tenant: str, *options: object) -> str:
        return self.run("keys", "create", tenant, *options).strip()
