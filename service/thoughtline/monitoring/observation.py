"""One request on its way through the service, as far as monitoring needs to know it."""

import re
import secrets
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import msgspec
from starlette.types import Scope

METHODS = frozenset(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"])
PROBES = ("/livez", "/readyz", "/startedz")
_SAFE_ID = re.compile(rb"[\w.:=+/-]{1,128}")


class McpCall(msgspec.Struct):
    """What a span may say of an MCP message. Each name is from a fixed set, and never the caller's own text."""

    method: str
    tool: str | None
    revision: str
    id: str | None
    trace_context: dict[str, str]


class Observation(msgspec.Struct):
    """Made for every request, so it does nothing that can wait until a log line asks for it."""

    scope: Scope
    route: str
    """The template and never the path, which can hold a session's name."""
    method: str
    started: float
    ended: bool = False
    tool: str | None = None
    failure: str | None = None
    id: str | None = None
    trace: Callable[["Observation"], str] | None = None
    """Where requests are traced, gives this one's trace id."""
    span: Any = None
    mcp_call: McpCall | None = None
    rpc_error: int | None = None

    def request_id(self) -> str:
        """The proxy's or the client's `X-Request-Id` if it is plain enough, else a new one."""
        if self.id is None:
            given = dict(self.scope["headers"]).get(b"x-request-id", b"")
            self.id = given.decode() if _SAFE_ID.fullmatch(given) else secrets.token_hex(16)
        return self.id


current: ContextVar[Observation | None] = ContextVar("observation", default=None)
