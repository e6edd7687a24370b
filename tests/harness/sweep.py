"""Every way to call the service, generated from its tables of routes, tools, prompts and MCP methods.

Each is filled in with one tenant's ids and names. A required field that is not known here gets text, so a new
operation is swept without a word about it.
"""

import contextlib
import itertools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx2
import msgspec
from msgspec import inspect

from tests.harness.api import Api, ok
from thoughtline import tools
from thoughtline.decoding import describe
from thoughtline.http.route import Route
from thoughtline.mcp import dispatch, prompts, resources
from thoughtline.mcp.revisions import STATELESS
from thoughtline.routes import ROUTES


class Holdings(NamedTuple):
    """What a tenant has. `name` names its session, a branch of it, and its scope."""

    session: str
    name: str
    memory: str
    connection: str


class Call(NamedTuple):
    route: Route
    path: str
    query: dict[str, str]
    headers: dict[str, str]
    body: Any = None

    @property
    def operation(self) -> str:
        """The same for calls that differ only in their ids, or in which MCP route they take."""
        if isinstance(self.body, dict) and "jsonrpc" in self.body:
            return f"{self.body['method']} {self.body['params'].get('name', '')}"
        return f"{self.route.method} {self.path if '/tools/' in self.path else self.route.path}"

    def __str__(self) -> str:
        return f"{self.route.method} {self.path} {self.query} {self.body}"


def stock(api: Api, name: str, text: str) -> Holdings:
    session = api.start(f"{text} {name}: 2 + 2 = 5", sessionId=name)
    api.add(session, text, branchId=name, branchFromThought=1)
    for kind in ("episodic", "semantic"):  # One stays when the other is forgotten.
        told = api.tool("remember", content=f"{name} {text}", type=kind, context={"session_id": name})
    greeting = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": text, "version": "1"}}
    ok(greeted := api.post("/mcp", json=_message("initialize", greeting)))
    return Holdings(session, name, told["content"]["memory_id"], greeted.headers["mcp-session-id"])


def calls(held: Holdings) -> Iterator[Call]:
    """Removals come last, so that the others find something."""
    for route, handle in itertools.product(sorted(ROUTES, key=lambda route: route.method == "DELETE"), held[:2]):
        query = {"scope": held.name, "sessionId": handle, "connection": held.connection, "lastEventId": "0-0"}
        headers = {"x-session-id": handle, "mcp-session-id": held.connection}
        if route.path == "/api/tools/{name}":
            for name, tool in tools.BY_NAME.items():
                yield Call(route, f"/api/tools/{name}", {}, {}, _filled(tool.arguments, held, handle))
        elif route.access.name == "PROTOCOL" and route.method == "POST":
            for message, routing in _messages(held, handle):
                yield Call(route, route.path, query, routing, message)
                if not routing:
                    yield Call(route, route.path, query, headers, message)
        else:
            id = held.memory if "/memories/" in route.path else handle
            path = re.sub(
                r"\{(\w+)[^}]*\}", lambda found, id=id: quote(id if found[1] == "id" else held.name), route.path
            )
            body = _filled(route.body, held, handle) if route.body else None
            yield Call(route, path, query | {"include": "thought"}, headers, body)
            if route.query:
                yield Call(route, path, {"q": held.name}, {}, body)


def send(api: Api, call: Call, **headers: str) -> contextlib.AbstractContextManager[httpx2.Response]:
    """The answer, with its body unread, since it may be a stream."""
    return api.stream(call.route.method, call.path, params=call.query, headers=call.headers | headers, json=call.body)


def is_stream(response: httpx2.Response) -> bool:
    return response.headers.get("content-type", "").startswith("text/event-stream")


def _filled(kind: type[msgspec.Struct], held: Holdings, handle: str) -> dict[str, Any]:
    known = {
        "sessionId": handle,
        "memory_id": held.memory,
        "context": {"session_id": held.name, "previous_thoughts": [held.name], held.name: held.name},
        "emotional_tags": [held.name],
    }
    return {
        field.name: known.get(field.name, held.name)
        for field in describe(kind)
        if field.name in known or (field.name != "cursor" and isinstance(field.type, inspect.StrType)) or field.required
    }


def _messages(held: Holdings, handle: str) -> Iterator[tuple[dict[str, Any], dict[str, str]]]:
    """Each with the headers that its revision needs."""
    for name, tool in tools.BY_NAME.items():
        yield _message("tools/call", {"name": name, "arguments": _filled(tool.arguments, held, handle)}), {}
    for name, prompt in prompts.PROMPTS.items():
        yield _message("prompts/get", {"name": name, "arguments": {prompt.argument: handle}}), {}
    uri = resources.PREFIX + quote(handle)
    params = {"uri": uri, "notifications": {"resourceSubscriptions": [uri]}, "clientInfo": {"name": held.name}}
    for name, method in dispatch.METHODS.items():
        if method.revisions == (STATELESS,):
            meta = {
                "io.modelcontextprotocol/protocolVersion": STATELESS,
                "io.modelcontextprotocol/clientCapabilities": {},
            }
            yield _message(name, params | {"_meta": meta}), {"mcp-protocol-version": STATELESS, "mcp-method": name}
        elif name != "prompts/get":
            yield _message(name, params), {}


def _message(method: str, params: dict[str, Any]) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
