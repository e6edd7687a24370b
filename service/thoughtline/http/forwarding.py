"""Where a request comes from, and the address at which its sender sees the service."""

import ipaddress
from functools import lru_cache
from urllib.parse import quote, urlsplit

from thoughtline.access.site import host_of, is_loopback, origin_of, parse_address
from thoughtline.http.request import Request

_FORWARDING = frozenset(
    {b"forwarded", b"via", b"x-real-ip", b"x-client-ip", b"true-client-ip", b"cf-connecting-ip"}
    | {b"x-forwarded-" + part for part in (b"for", b"host", b"port", b"proto", b"prefix", b"server")}
)


def is_direct(request: Request) -> bool:
    """Whether the request came from this machine, and not through a proxy on it."""
    return (
        request.worker.on_loopback
        and request.scope["http_version"] == "1.1"
        and _FORWARDING.isdisjoint(request.headers)
    )


def is_local(request: Request) -> bool:
    """Whether it is direct, and was also meant for this machine: a page of any site can point its own name here."""
    return is_direct(request) and names_loopback(b"//" + request.headers.get(b"host", b""))


def may_be_rebound(request: Request) -> bool:
    """Whether this may be a page of a foreign site that has pointed its name at the service (DNS rebinding).

    Such a page is on plain HTTP, since we hold no certificate for its name. There a browser sends no `Sec-Fetch-Mode`,
    nor lets a script add one, and it sends `Accept-Language` even with a GET, which has no `Origin`.
    """
    headers = request.headers
    if b"sec-fetch-mode" in headers or headers.get(b"origin", b"").startswith(b"https://"):
        return False
    if b"origin" not in headers and b"accept-language" not in headers:
        return False
    host = host_of("//" + _text(request, b"host"))
    return not (host == "localhost" or parse_address(host) or host in request.service.gate.site.hosts)


@lru_cache(maxsize=256)
def names_loopback(url: bytes) -> bool:
    return is_loopback(host_of(url.decode("latin-1")))


def client_address(request: Request) -> str:
    """The nearest sender that is not a trusted proxy. An IPv6 client counts as its /64, all of which it can use."""
    sender = _peer(request)
    lines = [value for name, value in request.scope["headers"] if name == b"x-forwarded-for"]
    hops = b",".join(lines).decode("latin-1").replace(",", " ").split()
    while hops and request.service.gate.site.is_proxy(sender):
        sender = hops.pop()[:100]
    address = parse_address(sender)
    if isinstance(address, ipaddress.IPv6Address):
        return str(ipaddress.IPv6Network((int(address), 64), strict=False))
    return str(address or "unknown")


def base_url(request: Request) -> str:
    site = request.service.gate.site
    if site.url:
        return site.url if urlsplit(site.url).path else site.url + prefix(request)
    scheme, host = request.scope["scheme"], _text(request, b"host")
    if site.is_proxy(_peer(request)):
        scheme = _text(request, b"x-forwarded-proto").partition(",")[0].strip() or scheme
        host = _text(request, b"x-forwarded-host").partition(",")[0].strip() or host
    return origin_of(f"{scheme}://{host}") + prefix(request)


def prefix(request: Request) -> str:
    """The path under which clients see the service: that of its public URL, or else the one that its host gives it."""
    public = urlsplit(request.service.settings.public_url or "").path.rstrip("/")
    return public or quote(request.scope.get("root_path", "").rstrip("/"))


def _peer(request: Request) -> str:
    return client[0] if (client := request.scope.get("client")) else ""


def _text(request: Request, header: bytes) -> str:
    return request.headers.get(header, b"").decode("latin-1")
