"""Every way to call the service, generated from its tables of routes, tools, prompts and MCP methods.

Each is filled in with one tenant's ids and names. A required field that is not known here gets text, so a new
operation is swept without a word about it.
"""

import contextlib
import itertools
import re
from collections.abc import Iterable, Iterator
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
    """What someone has. `name` names their session, its branch and label, their scope and their Idempotency-Key."""

    session: str
    name: str
    memory: str
    connection: str
    tenant: str
    author: str
    draft: str
    """A memory to replace and to forget, since either uses up its id."""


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
        return f"{self.route.method} {self.path} {self.query} {list(self.headers)} {self.body}"


def stock(api: Api, name: str, text: str) -> Holdings:
    """Gives the caller one of everything, each holding `text`."""
    first = {"thought": f"{text} {name}: 2 + 2 = 5", "sessionId": name, "labels": {name: name}}
    started = api.post("/api/sessions", params={"scope": name}, headers={"idempotency-key": name}, json=first)
    session = ok(started)["sessionId"]
    api.add(session, text, branchId=name, branchFromThought=1)
    api.start(f"{name} {text}", nextThoughtNeeded=False)
    api.tool("remember", content=f"{name} {text}")
    for kind in ("episodic", "semantic"):  # One stays when the other is forgotten.
        told = api.tool("remember", content=f"{name} {text}", type=kind, tags=[name], context={"session_id": name})
    draft = api.tool("remember", content=f"{text} in draft", scope=name)["content"]["memory_id"]
    greeting = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": text, "version": "1"}}
    ok(greeted := api.post("/mcp", json=_message("initialize", greeting)))
    me = ok(api.get("/api/me"))
    memory, connection = told["content"]["memory_id"], greeted.headers["mcp-session-id"]
    return Holdings(session, name, memory, connection, me["tenant"], me["name"] or name, draft)


def calls(held: Holdings) -> Iterator[Call]:
    """Removals come last, so that the others find something."""
    for route, handle in itertools.product(sorted(ROUTES, key=lambda route: route.method == "DELETE"), held[:2]):
        query = {"scope": held.name, "sessionId": handle}
        headers = {"x-session-id": handle, "mcp-session-id": held.connection}
        if route.path == "/api/tools/{name}":
            for name, tool in tools.BY_NAME.items():
                for arguments in _variants(tool.arguments, held, handle):
                    yield Call(route, f"/api/tools/{name}", {}, {}, arguments)
        elif route.access.name == "PROTOCOL" and route.method == "POST":
            query["connection"] = held.connection
            for message, routing in _messages(held, handle):
                yield Call(route, route.path, query, routing, message)
                if not routing:
                    yield Call(route, route.path, query, headers, message)
        else:
            parts = {"id": held.memory if "/memories/" in route.path else handle, "tenant": held.tenant}
            parts["name"] = held.author if "/people/" in route.path else held.name
            path = re.sub(
                r"\{(\w+)[^}]*\}", lambda found, parts=parts: quote(parts.get(found[1], held.name)), route.path
            )
            body = _filled(route.body, held, handle) if route.body else None
            if route.access.name == "STREAM":
                query |= {"lastEventId": "0-0", "include": "thought"}
            yield Call(route, path, query, headers, body)
            if route.method == "POST":
                yield Call(route, path, {}, {"idempotency-key": held.name}, body)
            for each in _variants(route.query, held, handle) if route.query else [{}]:
                yield Call(route, path, each, {}, body)


def send(api: Api, call: Call, **headers: str) -> contextlib.AbstractContextManager[httpx2.Response]:
    """The answer, with its body unread, since it may be a stream."""
    return api.stream(call.route.method, call.path, params=call.query, headers=call.headers | headers, json=call.body)


def answers(api: Api, calls: Iterable[Call]) -> Iterator[tuple[Call, int, str]]:
    """Each call with its status and, unless it is a stream, its body."""
    for call in calls:
        with send(api, call) as response:
            yield call, response.status_code, "" if is_stream(response) else response.read().decode()


def open_streams(stack: contextlib.ExitStack, api: Api, held: Holdings) -> list[tuple[Call, httpx2.Response]]:
    """Every stream that the caller can open. They stay open, and unread, until `stack` closes."""
    streams = []
    for call in calls(held):
        if call.route.method == "GET" or call.operation.startswith("subscriptions/listen"):
            response = stack.enter_context(send(api, call))
            if is_stream(response):
                streams.append((call, response))
            else:
                response.close()
    return streams


def is_stream(response: httpx2.Response) -> bool:
    return response.headers.get("content-type", "").startswith("text/event-stream")


def _filled(kind: type[msgspec.Struct], held: Holdings, handle: str) -> dict[str, Any]:
    known = {
        "sessionId": handle,
        "memory_id": held.draft,
        "replaces": held.draft,
        "context": {"session_id": held.name, "previous_thoughts": [held.name], held.name: held.name},
        "emotional_tags": [held.name],
        "tags": [held.name],
        "labels": {held.name: held.name},
        "label": f"{held.name}:{held.name}",
        "author": held.author,
        "tenant": held.tenant,
        "since": "2000-01-01",
        "until": "2200-01-01",
        "hasFindings": "true",
        "temperature": 0,  # Or else `think` would answer the same call differently each time.
        "lastEventId": "0-0",
    }
    return {
        field.name: known.get(field.name, held.name)
        for field in describe(kind)
        if field.name in known or (field.name != "cursor" and isinstance(field.type, inspect.StrType)) or field.required
    }


def _variants(kind: type[msgspec.Struct], held: Holdings, handle: str) -> Iterator[dict[str, Any]]:
    """All fields at once, none but the required ones, and each other one alone, since one filter may hide another."""
    filled = _filled(kind, held, handle)
    required = {
        field.name: filled[field.name] for field in describe(kind) if field.required or field.name == "temperature"
    }
    variants = [filled, required, *(required | {name: value} for name, value in filled.items())]
    return iter({str(sorted(each)): each for each in variants}.values())


def _messages(held: Holdings, handle: str) -> Iterator[tuple[dict[str, Any], dict[str, str]]]:
    """Each with the headers that its revision needs."""
    for name, tool in tools.BY_NAME.items():
        yield _message("tools/call", {"name": name, "arguments": _filled(tool.arguments, held, handle)}), {}
    for name, prompt in prompts.PROMPTS.items():
        yield _message("prompts/get", {"name": name, "arguments": {prompt.argument: handle}}), {}
    uri = resources.PREFIX + quote(handle)
    params = {"uri": uri, "notifications": {"resourceSubscriptions": [uri]}, "clientInfo": {"name": held.name}}
    params |= {
        "ref": {"type": "ref/resource", "uri": resources.TEMPLATE["uriTemplate"]},
        "argument": {"name": "sessionId", "value": ""},
    }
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
