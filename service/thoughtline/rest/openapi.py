"""The OpenAPI document, made from the tables of routes and tools, and so from the structs that the decoder reads."""

import inspect
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from thoughtline import __version__, tools
from thoughtline.decoding import describe
from thoughtline.http.reply import Errors
from thoughtline.http.route import Access, Route

Json = dict[str, Any]

TOOL_PATH = "/api/tools/{name}"

_DESCRIPTION = (
    "A thinking service for AI agents. The schemas give the plain form of each request; the service also reads counts "
    "and flags in quotes, and field names in any case or with underscores."
)
_REFUSALS = {
    400: "Bad input. Every bad field is listed.",
    401: "The credentials are missing or not valid.",
    403: "The origin is foreign, or the key is read-only.",
    404: "There is no such session, branch, scope, memory or tool.",
    408: "The call took too long.",
    409: "The Idempotency-Key was used for another request.",
    413: "The body or a text in it is too large.",
    429: "A rate limit is reached. Wait for Retry-After.",
    503: "Redis is away, or the node is stopping. Wait for Retry-After.",
    507: "A quota is reached, or Redis is full.",
}
_PATH_PARAMETERS = {
    "sessions": "A session's id or name",
    "scopes": "A scope's name",
    "memories": "A memory's id",
    "tools": "A tool's name",
}
_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer", "description": "An API key or an OAuth access token."},
    "apiKey": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
    "ticket": {"type": "apiKey", "in": "query", "name": "ticket", "description": "From POST /api/tickets."},
}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "For 24 hours, the same key and body get the first answer again.",
    "schema": {"type": "string"},
}


def document(routes: Sequence[Route]) -> Json:
    described = list(_described(routes))
    schemas = _Schemas([route for route, _ in described])
    paths: dict[str, Json] = {}
    for route, description in described:
        paths.setdefault(route.path, {})[route.method.lower()] = _operation(route, description, schemas)
    errors = {"application/json": {"schema": schemas.of(Errors)}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Thoughtline", "version": __version__, "description": _DESCRIPTION},
        "paths": paths,
        "components": {
            "schemas": schemas.components,
            "responses": {str(status): {"description": why, "content": errors} for status, why in _REFUSALS.items()},
            "securitySchemes": _SCHEMES,
        },
    }


def _described(routes: Sequence[Route]) -> Iterator[tuple[Route, str]]:
    """Each tool gets a path of its own, so that its arguments and result have their types."""
    for route in routes:
        if route.path == TOOL_PATH:
            for tool in tools.TOOLS:
                access = Access.READ if tool.read_only else Access.WRITE
                path = TOOL_PATH.format(name=tool.name)
                yield (
                    replace(route, path=path, access=access, body=tool.arguments, result=tool.result),
                    tool.description,
                )
            route = replace(route, body=dict[str, Any], result=dict[str, Any])
        yield route, " ".join((inspect.getdoc(route.handler) or "").split())


class _Schemas:
    """The schema of every type that some routes name. They are made together, so that they share components."""

    def __init__(self, routes: Sequence[Route]) -> None:
        named = (kind for route in routes for kind in (route.body, *_results(route).values()) if kind)
        kinds = list(dict.fromkeys([Errors, *named]))
        schemas, self.components = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
        self._schemas = dict(zip(kinds, schemas, strict=True))
        for component in self.components.values():
            component.pop("description", None)  # A struct's docstring is written for its maintainers.

    def of(self, kind: Any) -> Json:
        return self._schemas[kind]


def _results(route: Route) -> Mapping[str, Any]:
    if isinstance(route.result, Mapping):
        return route.result
    if route.access is Access.STREAM:
        return {"text/event-stream": str}
    return {"application/json": route.result} if route.result else {}


def _operation(route: Route, description: str, schemas: _Schemas) -> Json:
    summary, _, rest = description.partition(". ")
    operation: Json = {
        "operationId": "_".join([route.method.lower(), *re.findall(r"[^\W_]+", route.path.removeprefix("/"))]),
        "summary": summary.removesuffix("."),
        **({"description": rest} if rest else {}),
        "parameters": list(_parameters(route)),
        "responses": _responses(route, schemas),
        "security": _security(route.access),
    }
    if route.body:
        operation["requestBody"] = {
            "required": True,
            "content": {"application/json": {"schema": schemas.of(route.body)}},
        }
    return operation


def _parameters(route: Route) -> Iterator[Json]:
    for collection, name in re.findall(r"([^/]*)/\{(\w+)\}", route.path):
        about = {"description": _PATH_PARAMETERS[collection]} if collection in _PATH_PARAMETERS else {}
        yield {"name": name, "in": "path", "required": True, "schema": {"type": "string", "minLength": 1}, **about}
    if route.query:
        (properties,) = (each["properties"] for each in msgspec.json.schema(route.query)["$defs"].values())
        for field in describe(route.query):
            schema = _without_null(properties[field.name])
            yield {"name": field.name, "in": "query", "required": field.required, "schema": schema}
    if route.access is Access.WRITE:
        yield _IDEMPOTENCY_KEY


def _without_null(schema: Json) -> Json:
    """A query has no way to say null."""
    only: Json = next((choice for choice in schema.get("anyOf", ()) if choice != {"type": "null"}), {})
    return {key: value for key, value in schema.items() if key != "anyOf" and value is not None} | only


def _responses(route: Route, schemas: _Schemas) -> Json:
    content = {media_type: {"schema": schemas.of(kind)} for media_type, kind in _results(route).items()}
    if route.access is Access.PROTOCOL:
        return {"default": {"description": "As the Model Context Protocol lays down."}}
    responses: Json = {"200": {"description": "Success.", **({"content": content} if content else {})}}
    if route.access is Access.STREAM:
        responses["204"] = {"description": "The stream has ended, and has nothing new."}
    return responses | {str(status): {"$ref": f"#/components/responses/{status}"} for status in _refusals(route)}


def _refusals(route: Route) -> list[int]:
    if route.access is Access.OPEN:
        return [403, 404, 429, 503]
    return [400, 401, 403, 404, 429, 503] if route.method == "GET" else list(_REFUSALS)


def _security(access: Access) -> list[Json]:
    """The empty choice stands for loopback, where a service without keys asks for none."""
    if access is Access.OPEN:
        return []
    return [*({name: []} for name in _SCHEMES if name != "ticket" or access is Access.STREAM), {}]
