"""The routes by which the service describes itself, to programs and to people."""

from collections.abc import Awaitable, Callable, Sequence
from functools import cache
from typing import Any

import msgspec

from thoughtline import __version__, tools
from thoughtline.http import forwarding
from thoughtline.http.reply import Reply, encode
from thoughtline.http.request import Request
from thoughtline.http.route import Access, Route
from thoughtline.rest import openapi


class Info(msgspec.Struct):
    name: str
    version: str
    tools: list[str]
    routes: list[str]


_HOME = {"application/json": Info, "text/html": str}


def routes(others: Sequence[Route], page: Callable[[Request], Awaitable[Reply]]) -> tuple[Route, ...]:
    """`page` gives the dashboard, which shares the root with /info."""

    async def info(request: Request) -> Info:
        """The service's name, version, tools and routes."""
        listed = [f"{route.method} {route.path}" for route in served(_has_operators(request))]
        return Info("thoughtline", __version__, list(tools.select(None)), listed)

    async def home(request: Request) -> Info | Reply:
        """The dashboard for a browser, and otherwise the same as /info."""
        request.reply_headers.append((b"vary", b"accept"))
        is_browser = b"text/html" in request.headers.get(b"accept", b"")
        if is_browser and forwarding.prefix(request) and not request.scope["path"].endswith("/"):
            # Under a prefix, the page's relative links need the slash.
            return Reply(status=308, headers=[(b"location", f"{forwarding.prefix(request)}/".encode())])
        return await (page(request) if is_browser else info(request))

    async def description(request: Request) -> Reply:
        """This document."""
        return Reply(document(_has_operators(request)))

    @cache
    def document(has_operators: bool) -> bytes:
        return encode(openapi.document(served(has_operators)))

    def served(has_operators: bool) -> list[Route]:
        return [route for route in (*others, *own) if has_operators or route.access is not Access.OPERATOR]

    own = (
        Route("GET", "/", home, Access.OPEN, result=_HOME, hint="MCP is at /mcp."),
        Route("GET", "/info", info, Access.OPEN, result=Info),
        Route("GET", "/openapi.json", description, Access.OPEN, result=dict[str, Any]),
    )
    return own


def _has_operators(request: Request) -> bool:
    return bool(request.service.settings.operator_keys)
