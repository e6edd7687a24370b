"""Drives the memory tools and `related` as their callers do, for tests and for the benchmarks of quality."""

import base64
import contextlib
import json
import uuid
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, Self

import httpx2

from tests.harness.api import Api, ok
from tests.harness.servers import Node, Redis, wait_until


class Scope:
    """With no `name`, a new one, so that tests can share a node."""

    def __init__(self, api: Api, name: str | None = None) -> None:
        self.api = api
        self.name = name or uuid.uuid4().hex

    def post(self, tool: str, **arguments: Any) -> httpx2.Response:
        return self.api.post(f"/api/tools/{tool}", params={"scope": self.name}, json=arguments)

    def call(self, tool: str, **arguments: Any) -> Any:
        return ok(self.post(tool, **arguments))["content"]

    def remember(self, content: str, **arguments: Any) -> str:
        return self.call("remember", content=content, **arguments)["memory_id"]

    def recall(self, cue: str, **arguments: Any) -> list[Any]:
        return self.call("recall", cue=cue, **arguments)["memories"]

    def ids(self, cue: str, **arguments: Any) -> list[str]:
        return [memory["memory_id"] for memory in self.recall(cue, **arguments)]

    def path(self, id: str = "") -> str:
        return f"/api/scopes/{self.name}/memories" + (id and f"/{id}")

    def listed(self, **query: Any) -> list[Any]:
        response = self.api.get(self.path(), params=query)
        return [] if response.status_code == 404 else ok(response)["memories"]

    def wait_for_model(self) -> None:
        """Its download may outlast the patience of a call."""
        wait_until(lambda: self.call("recall", cue="ready")["ranked_by"] == "meaning", "the model", 280)

    def conclude(self, problem: str, conclusion: str | None = None) -> str:
        """Stores a session, which stays unfinished without a `conclusion`, and returns its id."""
        opening = {"thought": problem, "nextThoughtNeeded": True}
        id = ok(self.api.post("/api/sessions", params={"scope": self.name}, json=opening))["sessionId"]
        if conclusion:
            self.api.add(id, conclusion, nextThoughtNeeded=False)
        return id

    def related(self, cue: str) -> list[Any]:
        return self.call("recall", cue=cue).get("related", [])

    def offers(self, problem: str) -> list[Any]:
        """What a first thought over MCP is offered. Its session is deleted, so that it is never an offer itself."""
        arguments = {"thought": problem, "thoughtNumber": 1, "totalThoughts": 3, "nextThoughtNeeded": True}
        call = {"name": "sequential_thinking", "arguments": arguments}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        answer = ok(self.api.post("/mcp", params={"scope": self.name}, json=message))
        result = json.loads(answer["result"]["content"][0]["text"])
        ok(self.api.delete(f"/api/sessions/{result['sessionId']}"))
        return result.get("related", [])

    def wait_for_offer(self, problem: str, id: str) -> list[Any]:
        """A first thought does not wait for indexing, and gets nothing from a busy worker."""
        offers: list[Any] = []

        def is_offered() -> bool:
            offers[:] = self.offers(problem)
            return id in [each["sessionId"] for each in offers]

        wait_until(is_offered, "the offer")
        return offers


@contextlib.contextmanager
def node_with(model: str) -> Iterator[tuple[Node, Api]]:
    """A node on a new Redis, once it has loaded an embedding model. The model may be `off`."""
    with Redis() as redis, Node(redis.url, THOUGHTLINE_EMBEDDING_MODEL=model) as node, Api(node.url) as api:
        if model != "off":
            Scope(api).wait_for_model()
        yield node, api


class Team(contextlib.ExitStack):
    """An encrypted store with a node of its own, on which `members` makes a new tenant for each test."""

    def __enter__(self) -> Self:
        self.settings = {"THOUGHTLINE_ENCRYPTION_KEYS": base64.b64encode(bytes(32)).decode()}
        self.redis = self.enter_context(Redis())
        key = uuid.uuid4().hex
        self.node = self.enter_context(Node(self.redis.url, THOUGHTLINE_OPERATOR_KEYS=f"ops:{key}", **self.settings))
        self.ops = self.enter_context(Api(self.node.url, key))
        return self

    def members(self) -> SimpleNamespace:
        """The scope `work` as `ada` and `ben` see it, as a `bot` with no person does, and as an `admin` does."""
        tenant, scopes = uuid.uuid4().hex, {}
        keys = {"ada": {"person": "ada"}, "ben": {"person": "ben"}, "bot": {"name": "bot"}, "admin": {"admin": True}}
        for name, options in keys.items():
            key = ok(self.ops.post(f"/api/admin/tenants/{tenant}/keys", json=options))["key"]
            scopes[name] = Scope(self.enter_context(Api(self.node.url, key)), "work")
        return SimpleNamespace(tenant=tenant, **scopes)
