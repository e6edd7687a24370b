"""How a command on a user's machine reaches a remote Thoughtline. It imports little, so that a hook starts fast."""

import json
import os
import re
from urllib.parse import parse_qsl, urlencode, urlsplit

from thoughtline.errors import Code, Failure


def url_of(service: str, path: str, **query: str | None) -> str:
    """`service` is the service's URL, or that of an MCP endpoint. Its own query, such as `?tenant=`, is kept."""
    try:
        parts = urlsplit(service.strip())
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username
    except ValueError:
        is_valid = False
    if not is_valid:
        message = "THOUGHTLINE_URL must look like https://think.example.com. The key goes in THOUGHTLINE_KEY."
        raise Failure(Code.MISCONFIGURED, message)
    pairs = parse_qsl(parts.query) + [(name, value) for name, value in query.items() if value]
    root = re.sub(r"((/api)?/mcp|/sse)$", "", parts.path.rstrip("/"))
    return parts._replace(path=root + path, query=urlencode(pairs), fragment="").geturl()


def credentials() -> dict[str, str]:
    """The key is never a flag, which every user of the machine could read."""
    key = os.environ.get("THOUGHTLINE_KEY", "").strip().removeprefix("Bearer ").lstrip()
    if not (key.isascii() and key.isprintable()):
        raise Failure(Code.MISCONFIGURED, "THOUGHTLINE_KEY holds a character that no key has. Copy it again.")
    return {"Authorization": f"Bearer {key}"} if key else {}


def refusal(status: int, body: bytes) -> str:
    """What to tell a user of an answer that is not the one asked for."""
    try:
        reason = json.loads(body)["errors"][0]["message"]
    except (ValueError, LookupError, TypeError):
        reason = "Check THOUGHTLINE_URL."
    return f"The service answered {status}. {reason}" + (" The key goes in THOUGHTLINE_KEY." if status == 401 else "")
