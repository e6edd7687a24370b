"""One memory scope, as a caller of the tools sees it."""

import uuid
from typing import Any

import httpx2

from tests.harness.api import Api, ok
from tests.harness.servers import wait_until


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

    def wait_for_model(self) -> None:
        """Its download may outlast the patience of a call."""
        wait_until(lambda: self.call("recall", cue="ready")["ranked_by"] == "meaning", "the model", 280)
