"""What a route is. The tables of routes drive the router, `/info` and the OpenAPI document alike."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import msgspec

from thoughtline.errors import Failure
from thoughtline.http.reply import Reply
from thoughtline.http.request import Request


class Access(Enum):
    OPEN = auto()
    """Needs no credentials, and must work without Redis."""
    READ = auto()
    WRITE = auto()
    STREAM = auto()
    """A read for `EventSource`: it takes a ticket, and answers a passing fault with 200."""
    PROTOCOL = auto()
    """Needs credentials, but counts its requests itself, since its protocol has its own form of refusal."""
    OPERATOR = auto()
    """Takes an operator's key, and no tenant's credential. The route does not exist until such a key is set."""


@dataclass(frozen=True, eq=False)
class Route:
    method: str
    path: str
    handler: Callable[[Request], Awaitable[Any]]
    """Returns a `Reply`, or a value to send as JSON. Its docstring describes the route to users."""
    access: Access
    query: type[msgspec.Struct] | None = None
    body: Any = None
    result: Any = None
    """The type of a JSON answer, or a mapping from each media type to its type."""
    unavailable: Callable[[Request, Failure], Awaitable[Reply]] | None = None
    """Answers in the handler's place when Redis is away, so that the request's credentials cannot be checked."""
    hint: str = ""
    """Added to the refusal of a method that the path lacks."""
