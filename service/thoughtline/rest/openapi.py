"""The OpenAPI document, made from the tables of routes and tools, and so from the structs that the decoder reads."""

import inspect
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from thoughtline import __version__, tools
from thoughtline.http.reply import ErrorList
from thoughtline.http.route import Access, Route
from thoughtline.rest.openapi_schemas import Json, Schemas, of_query, reference

TOOL_PATH = "/api/tools/{name}"

_DESCRIPTION = (
    "A thinking service for AI agents. The schemas give the plain form of each request; the service also reads counts "
    "and flags in quotes, and field names in any case or with underscores. A token that fits several tenants chooses "
    "one with the header X-Tenant."
)
_REFUSALS = {
    400: "Bad input. Every bad field is listed.",
    401: "The credentials are missing or not valid.",
    403: "The origin is foreign, or the credential may not do this.",
    404: "There is no such session, branch, scope, memory or tool.",
    408: "The call took too long.",
    409: "The Idempotency-Key was used for another request.",
    413: "The body, or a text or list in the request, is too large.",
    429: "A rate limit is reached. Wait for Retry-After.",
    503: "Redis is away, or the node is stopping. Wait for Retry-After.",
    507: "A quota is reached, or Redis is full.",
}
_PATH_PARAMETERS = {
    "sessions": "A session's id or name",
    "scopes": "A scope's name",
    "memories": "A memory's id",
    "tools": "A tool's name",
    "tenants": "A tenant's name",
    "keys": "An API key's id",
    "people": "A person's name",
}
_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer", "description": "An API key or an OAuth access token."},
    "apiKey": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
    "ticket": {"type": "apiKey", "in": "query", "name": "ticket", "description": "From POST /api/tickets."},
    "operator": {"type": "http", "scheme": "bearer", "description": "One of THOUGHTLINE_OPERATOR_KEYS."},
}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "For 24 hours, the same key and body get the first answer again.",
    "schema": {"type": "string"},
}
_SCOPE = {"name": "scope", "in": "query", "description": "Pins the scope.", "schema": {"type": "string"}}
_SESSION_NAME = {
    "name": "x-session-id",
    "in": "header",
    "description": "A session's id, or a name of your own for one.",
    "schema": {"type": "string"},
}
_STREAM_EVENTS = {"/api/mcp/sse": "FeedEvent", "/api/sessions/{id}/thoughts/stream": "ThoughtStreamEvent"}

# An operation is named after its handler, and tagged after its module. These are the ones that need other words.
_NAMES = {
    "POST /mcp": "send_mcp_message",
    "GET /mcp": "follow_mcp_session",
    "DELETE /mcp": "end_mcp_session",
    "GET /sse": "open_sse_connection",
    "POST /messages": "send_sse_message",
    "GET /api/mcp/sse": "follow_feed",
    "GET /api/sessions/{id}/thoughts/stream": "follow_thoughts",
    "GET /api/sessions/{id}/export": "export_session",
    "POST /think": "think_by_name",
    "GET /sequence": "read_by_name",
    "POST /reset": "reset_by_name",
    "POST /api/tickets": "create_ticket",
    "GET /dashboard/{name:path}": "read_dashboard_file",
    "GET /openapi.json": "read_openapi",
}
_TAGS = {"http": "mcp", "http_sse": "mcp", "exports": "sessions", "brief": "sessions", "scopes": "memories"}


class _Operation(NamedTuple):
    route: Route
    name: str
    tag: str
    description: str


def document(routes: Sequence[Route]) -> Json:
    operations = list(_operations(routes))
    bodies = [each.route.body for each in operations if each.route.body]
    schemas = Schemas(bodies, [ErrorList, *(kind for each in operations for kind in _results(each.route).values())])
    paths: dict[str, Json] = {}
    for each in operations:
        paths.setdefault(each.route.path, {})[each.route.method.lower()] = _describe(each, schemas)
    errors = {"application/json": {"schema": schemas.of(ErrorList)}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Thoughtline", "version": __version__, "description": _DESCRIPTION},
        "tags": [{"name": tag} for tag in dict.fromkeys(each.tag for each in operations)],
        "paths": paths,
        "components": {
            "schemas": schemas.components,
            "responses": {str(status): {"description": why, "content": errors} for status, why in _REFUSALS.items()},
            "securitySchemes": _SCHEMES,
        },
    }


def _operations(routes: Sequence[Route]) -> Iterator[_Operation]:
    """Each tool gets a path of its own, so that its arguments and result have their types."""
    first: dict[object, tuple[str, str]] = {}
    for route in routes:
        module = route.handler.__module__.rpartition(".")[2]
        tag, name = _TAGS.get(module, module), route.handler.__name__
        if route.path == TOOL_PATH:
            for tool in tools.TOOLS:
                access = Access.READ if tool.read_only else Access.WRITE
                path = TOOL_PATH.format(name=tool.name)
                own = replace(route, path=path, access=access, body=tool.arguments, result=tool.result)
                yield _Operation(own, tool.name, "tools", tool.description)
            route, tag = replace(route, body=dict[str, Any], result=dict[str, Any]), "tools"
        chosen = _NAMES.get(f"{route.method} {route.path}")
        # A second path of one handler is named after the first, and by the words in which it differs from that.
        path, name = first.setdefault(route.handler, (route.path, chosen or name))
        more = [word for word in route.path.split("/") if word not in path.split("/")]
        name = "_".join([name, "at", *more]) if more else name
        description = " ".join((inspect.getdoc(route.handler) or "").split())
        yield _Operation(replace(route, path=route.path.replace(":path}", "}")), name, tag, description)


def _results(route: Route) -> Mapping[str, Any]:
    if isinstance(route.result, Mapping):
        return route.result
    if route.access is Access.STREAM:
        return {"text/event-stream": str}
    return {"application/json": route.result} if route.result else {}


def _describe(operation: _Operation, schemas: Schemas) -> Json:
    route, (summary, _, rest) = operation.route, operation.description.partition(". ")
    first, *words = operation.name.split("_")
    described: Json = {
        "operationId": first + "".join(map(str.capitalize, words)),
        "tags": [operation.tag],
        "summary": summary.removesuffix("."),
        **({"description": rest} if rest else {}),
        "parameters": list({each["name"]: each for each in _parameters(route, operation.tag)}.values()),
        "responses": _responses(route, schemas),
        "security": _security(route.access),
    }
    if route.body:
        content = {"application/json": {"schema": schemas.of(route.body)}}
        described["requestBody"] = {"required": True, "content": content}
    return described


def _parameters(route: Route, tag: str) -> Iterator[Json]:
    for collection, name in re.findall(r"([^/]*)/\{(\w+)\}", route.path):
        about = {"description": _PATH_PARAMETERS[collection]} if collection in _PATH_PARAMETERS else {}
        yield {"name": name, "in": "path", "required": True, "schema": {"type": "string", "minLength": 1}, **about}
    if tag in ("sessions", "tools") and "{id}" not in route.path:
        yield _SCOPE
        if (route.method, route.path) != ("GET", "/api/sessions"):
            yield _SESSION_NAME
    if route.query:
        yield from of_query(route.query)
    if route.access is Access.WRITE:
        yield _IDEMPOTENCY_KEY


def _responses(route: Route, schemas: Schemas) -> Json:
    content = {media_type: {"schema": schemas.of(kind)} for media_type, kind in _results(route).items()}
    if route.access is Access.PROTOCOL:
        return {"default": {"description": "As the Model Context Protocol lays down."}}
    responses: Json = {"200": {"description": "Success.", **({"content": content} if content else {})}}
    if event := _STREAM_EVENTS.get(route.path):
        # OpenAPI 3.1 has no way to type a stream's items.
        responses["200"]["description"] = f"Server-sent events. The data of each is a {event}."
        content["text/event-stream"]["x-event-schema"] = reference(event)
    if route.access is Access.STREAM:
        responses["204"] = {"description": "The stream has ended, and has nothing new."}
    return responses | {str(status): {"$ref": f"#/components/responses/{status}"} for status in _refusals(route)}


def _refusals(route: Route) -> list[int]:
    if route.access is Access.OPEN:
        return [403, 404, 429, 503]
    return [400, 401, 403, 404, 413, 429, 503] if route.method == "GET" else list(_REFUSALS)


def _security(access: Access) -> list[Json]:
    """The empty choice stands for loopback, where a service without keys asks for none."""
    if access is Access.OPEN:
        return []
    if access is Access.OPERATOR:
        return [{"operator": []}]
    return [{"bearer": []}, {"apiKey": []}, *([{"ticket": []}] if access is Access.STREAM else []), {}]
