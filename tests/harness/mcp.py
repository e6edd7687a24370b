"""Bare MCP clients, which show a test exactly what is on the wire."""

import contextlib
import itertools
import json
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import httpx2

from tests.harness.api import Api, Events
from tests.harness.programs import THOUGHTLINE
from tests.harness.servers import clean_environment

STATELESS, LATEST_HANDSHAKE = "2026-07-28", "2025-11-25"
REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", LATEST_HANDSHAKE, STATELESS)
CLIENT = {"name": "tests", "version": "1"}

_STEPS = (
    {"thought": "The report query is slow.", "thoughtNumber": 1},
    {"thought": "An index on the date should do.", "thoughtNumber": 2},
    {"thought": "The index must cover the customer too.", "thoughtNumber": 3, "isRevision": True, "revisesThought": 2},
    {"thought": "A cache could spare the query.", "thoughtNumber": 4, "branchFromThought": 1, "branchId": "cache"},
    {"thought": "The covering index wins.", "thoughtNumber": 5, "nextThoughtNeeded": False},
)
TASK = tuple({"totalThoughts": 5, "nextThoughtNeeded": True, **thought} for thought in _STEPS)


def assert_task_is_stored(api: Api, session: str) -> None:
    thoughts = api.thoughts(session)
    assert [each["thought"] for each in thoughts] == [each["thought"] for each in TASK]
    assert [each["branch"] for each in thoughts] == ["main", "main", "main", "cache", "main"]
    assert [each.get("revisesThought") for each in thoughts] == [None, None, 2, None, None]
    assert api.summary(session)["status"] == "completed"


def text_of(result: Any, *, failed: bool = False) -> Any:
    """The JSON in a tool's result."""
    assert result.get("isError", False) is failed, result
    (content,) = result["content"]
    return json.loads(content["text"])


class _Client:
    def __init__(self, revision: str) -> None:
        self.revision = revision
        self._ids = itertools.count(1)

    def exchange(self, message: Any) -> Any:
        raise NotImplementedError

    def message(self, method: str, /, **params: Any) -> dict[str, Any]:
        if self.revision == STATELESS:
            meta = {"protocolVersion": STATELESS, "clientCapabilities": {}, "clientInfo": CLIENT}
            params["_meta"] = {f"io.modelcontextprotocol/{name}": value for name, value in meta.items()}
        return {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}

    def shake_hands(self) -> Self:
        if self.revision != STATELESS:
            self.result("initialize", protocolVersion=self.revision, capabilities={}, clientInfo=CLIENT)
        return self

    def result(self, method: str, /, **params: Any) -> Any:
        return self._part("result", self.message(method, **params))

    def error(self, method: str, /, **params: Any) -> Any:
        return self._part("error", self.message(method, **params))

    def tool(self, name: str, /, **arguments: Any) -> Any:
        return text_of(self.result("tools/call", name=name, arguments=arguments))

    def refusal(self, name: str, /, **arguments: Any) -> Any:
        return text_of(self.result("tools/call", name=name, arguments=arguments), failed=True)

    def think(self, thought: str, number: int | None = None, **fields: Any) -> Any:
        return self.tool("sequential_thinking", thought=thought, thoughtNumber=number, **fields)

    def _part(self, part: str, message: dict[str, Any]) -> Any:
        answer = self.exchange(message)
        assert answer["id"] == message["id"], answer
        assert part in answer, answer
        return answer[part]


class Http(_Client):
    """Streamable HTTP. Each request goes to the next of `nodes`."""

    def __init__(self, *nodes: Api, revision: str = LATEST_HANDSHAKE, path: str = "/mcp") -> None:
        super().__init__(revision)
        self.headers = {"accept": "application/json, text/event-stream"}
        self.path = path
        self._nodes = itertools.cycle(nodes)

    def headers_for(self, message: Any) -> dict[str, str]:
        headers = self.headers | ({"mcp-protocol-version": self.revision} if self.revision >= "2025-06-18" else {})
        if self.revision == STATELESS and isinstance(message, dict):
            name = message["params"].get("name") or message["params"].get("uri")
            headers |= {"mcp-method": message["method"]} | ({"mcp-name": name} if name else {})
        return headers

    def post(self, message: Any, **headers: str) -> httpx2.Response:
        """Further headers have underscores for hyphens."""
        more = {name.replace("_", "-"): value for name, value in headers.items()}
        return next(self._nodes).post(self.path, content=json.dumps(message), headers=self.headers_for(message) | more)

    def exchange(self, message: Any) -> Any:
        response = self.post(message)
        if token := response.headers.get("mcp-session-id"):
            self.headers["mcp-session-id"] = token
        return response.json()

    @contextlib.contextmanager
    def stream(self, node: Api, message: Any = None, last_id: str | None = None) -> Iterator[Events]:
        """The connection's GET stream, or the stream that answers `message`."""
        headers = self.headers_for(message) | ({"last-event-id": last_id} if last_id else {})
        with node.stream("POST" if message else "GET", self.path, json=message, headers=headers) as response:
            assert response.status_code == 200, response.read()
            yield Events(response)


class Sse(_Client):
    """HTTP+SSE, with the stream on one node and the messages posted to another."""

    def __init__(self, poster: Api) -> None:
        super().__init__("2024-11-05")
        self.poster = poster

    @contextlib.contextmanager
    def connect(self, node: Api, last_id: str | None = None, **query: str) -> Iterator[Self]:
        headers = {"last-event-id": last_id} if last_id else {}
        with node.stream("GET", "/sse", params=query, headers=headers) as response:
            self.events = Events(response)
            lines = self.events._lines
            assert next(lines) == "event: endpoint"
            opening = dict(line.split(": ", 1) for line in itertools.takewhile(bool, lines))
            self.endpoint, self.events.last_id = opening["data"], opening["id"]
            yield self

    def post(self, message: Any) -> httpx2.Response:
        return self.poster.post(self.endpoint, content=json.dumps(message))

    def exchange(self, message: Any) -> Any:
        response = self.post(message)
        assert response.status_code == 202, response.text
        return next(self.events)


class Pipe(_Client):
    """A child process that takes and gives JSON lines."""

    def __init__(
        self,
        command: Sequence[object],
        env: Mapping[str, str],
        revision: str = LATEST_HANDSHAKE,
        cwd: Path | None = None,
    ) -> None:
        super().__init__(revision)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [str(part) for part in command],
            cwd=cwd or tempfile.gettempdir(),
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
        )

    @property
    def log(self) -> str:
        self._log.seek(0)
        return self._log.read().decode(errors="replace")

    def send(self, *messages: Any) -> None:
        lines = (each if isinstance(each, bytes) else json.dumps(each).encode() + b"\n" for each in messages)
        self.process.stdin.writelines(lines)
        self.process.stdin.flush()

    def receive(self) -> Any:
        line = self.process.stdout.readline()
        assert line, self.log
        return json.loads(line)

    def exchange(self, message: Any) -> Any:
        self.send(message)
        return self.receive()

    def finish(self) -> list[Any]:
        """Ends the input, and returns the messages that still come. The process must end cleanly."""
        output, _ = self.process.communicate(timeout=60)
        assert self.process.returncode == 0, self.log
        return [json.loads(line) for line in output.splitlines()]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._log, self.process:
            self.process.kill()


def stdio(*flags: str, revision: str = LATEST_HANDSHAKE, cwd: Path | None = None, **env: str) -> Pipe:
    """`thoughtline stdio`, by default outside any repository. Further keyword arguments are environment variables."""
    settings = clean_environment() | {"THOUGHTLINE_EMBEDDING_MODEL": "off"} | env
    return Pipe([THOUGHTLINE, "stdio", *flags], settings, revision, cwd)
