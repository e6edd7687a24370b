"""Serves the dashboard. Its files are in static/ just as the browser gets them: there is no build step."""

import hashlib
from functools import cache
from pathlib import Path

from thoughtline.access.site import origin_of
from thoughtline.errors import Code, Failure
from thoughtline.http.reply import Reply
from thoughtline.http.request import Request
from thoughtline.http.route import Access, Route
from thoughtline.rest import account

_STATIC = Path(__file__).with_name("static")
_MEDIA_TYPES = {
    ".js": b"text/javascript; charset=utf-8",
    ".css": b"text/css; charset=utf-8",
    ".svg": b"image/svg+xml",
    ".woff2": b"font/woff2",
}
_LOADED_ON_DEMAND = "vendor/highlight.js"
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; connect-src 'self'"
)
# A browser must ask again each time, so that it never mixes the modules of two versions.
_HEADERS = ((b"cache-control", b"no-cache"), (b"x-content-type-options", b"nosniff"))


async def page(request: Request) -> Reply:
    headers = (
        (b"content-type", b"text/html; charset=utf-8"),
        (b"content-security-policy", (await _policy(request)).encode()),
        (b"referrer-policy", b"same-origin"),
    )
    return Reply(_html(), headers=(*headers, *_HEADERS))


async def _policy(request: Request) -> str:
    """The only other host that the page may call is the one that trades a sign-in for a token."""
    provider = await account.sign_in(request)
    origin = origin_of(provider.token_endpoint or provider.issuer or "") if provider.client_id else None
    return f"{_POLICY} {origin}" if origin else _POLICY


async def file(request: Request) -> Reply:
    found = _files().get(request.path["name"])
    if found is None:
        raise Failure(Code.NOT_FOUND, "The dashboard has no such file.")
    body, media_type, tag = found
    headers = ((b"content-type", media_type), (b"etag", tag), *_HEADERS)
    if tag in request.headers.get(b"if-none-match", b""):
        return Reply(status=304, headers=headers)
    return Reply(body, headers=headers)


@cache
def _files() -> dict[str, tuple[bytes, bytes, bytes]]:
    """Each file's body, media type and ETag. A request only ever picks from these, so it cannot name another path."""
    bodies = {path: path.read_bytes() for path in sorted(_STATIC.rglob("*")) if path.suffix in _MEDIA_TYPES}
    return {
        path.relative_to(_STATIC).as_posix(): (body, _MEDIA_TYPES[path.suffix], _tag(body))
        for path, body in bodies.items()
    }


def _tag(body: bytes) -> bytes:
    return f'"{hashlib.sha256(body).hexdigest()[:16]}"'.encode()


@cache
def _html() -> bytes:
    """Names the modules, so that the browser fetches them at once and not import by import."""
    modules = [name for name in _files() if name.endswith(".js") and name != _LOADED_ON_DEMAND]
    links = [f'<link rel="modulepreload" href="dashboard/{name}">' for name in modules]
    return (_STATIC / "index.html").read_bytes().replace(b"<!-- modules -->", "\n    ".join(links).encode())


FILES = Route("GET", "/dashboard/{name:path}", file, Access.OPEN)
