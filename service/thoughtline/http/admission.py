"""Decides whether a request may come in, and as whom."""

from collections.abc import Awaitable

import msgspec

from thoughtline.access.gate import Credential
from thoughtline.access.grant import ISSUER, MAX_NAME_CHARACTERS, Admitted, Expired, LacksScope
from thoughtline.access.site import origin_of
from thoughtline.errors import Code, Failure
from thoughtline.http import forwarding
from thoughtline.http.reply import Reply
from thoughtline.http.request import Request
from thoughtline.http.route import Access

METADATA_PATH = "/.well-known/oauth-protected-resource"
RESOURCES = ("/mcp", "/api/mcp", "/sse")
"""A client checks that the metadata names the URL that it called, so each MCP endpoint has a document of its own."""

_EXPOSED = b"Mcp-Session-Id, MCP-Protocol-Version, WWW-Authenticate, Retry-After, Content-Disposition, X-Request-Id"
# Looking a member up on its enum costs as much as a function call, and every request passes here.
_OPEN, _OPERATOR, _PROTOCOL = Access.OPEN, Access.OPERATOR, Access.PROTOCOL


async def admit(request: Request, access: Access) -> None:
    """Sets `request.identity`, or fails."""
    if b"origin" in request.headers:
        _check_origin(request)
    if access is _OPEN:
        return
    service = request.service
    gate, settings = service.gate, service.settings
    identity = gate.recognize(_credential(request) if settings.tenant_claim else _secret(request))
    try:
        if access is _OPERATOR:
            await _identify_operator(request)
            return
        if identity and service.store.is_open and not settings.address_requests:
            request.identity = identity
        else:
            await identify(request, takes_ticket=access is Access.STREAM)
        if request.identity.read_only and access is Access.WRITE:
            raise _read_only(request)
    except Failure as failure:
        if failure.code is Code.UNAUTHORIZED or isinstance(failure, LacksScope):
            request.reply_headers.append((b"www-authenticate", _challenge(request, failure)))
        raise
    if access is not _PROTOCOL:
        await gate.count(request.identity)


async def identify(request: Request, *, takes_ticket: bool = False) -> None:
    service = request.service
    if not service.store.is_open:
        await service.store.open()
    if _secret(request):
        identity = await _counting_failure(request, service.gate.sign_in(_credential(request)))
    elif takes_ticket and (ticket := request.query.get("ticket")):
        identity = await _counting_failure(request, service.gate.redeem(ticket.encode()))
    else:
        identity = await _anonymous(request)
    if service.settings.address_requests:
        identity = msgspec.structs.replace(identity, address=forwarding.client_address(request))
    request.identity = identity


def preflight(request: Request, methods: bytes) -> Reply:
    """The answer to OPTIONS, once the request's origin has been admitted."""
    headers = [(b"allow", methods), (b"access-control-allow-methods", methods), (b"access-control-max-age", b"7200")]
    if asked := request.headers.get(b"access-control-request-headers"):
        headers.append((b"access-control-allow-headers", asked))  # MCP's `Mcp-Param-*` cannot be listed ahead.
    return Reply(status=204, headers=headers)


def _secret(request: Request) -> bytes:
    """The key or token. `X-API-Key` comes first, since a gateway may use `Authorization` for itself."""
    if key := request.headers.get(b"x-api-key"):
        return key.strip()
    sent = request.headers.get(b"authorization", b"")
    return sent[7:].strip() if sent[:7].lower() == b"bearer " else b""


def _credential(request: Request) -> Credential:
    has_choice = b"x-tenant" in request.headers or request.scope["query_string"].find(b"tenant=") >= 0
    if has_choice and request.service.settings.tenant_claim:
        chosen = (request.query.get("tenant") or request.header(b"x-tenant") or "").strip()
        if chosen:
            return _secret(request), chosen[: MAX_NAME_CHARACTERS + 1]
    return _secret(request)


async def _identify_operator(request: Request) -> None:
    service, secret = request.service, _secret(request)
    if not service.settings.operator_keys:
        raise Failure(Code.NOT_FOUND, "There is no such route until THOUGHTLINE_OPERATOR_KEYS is set.")
    await service.store.open()
    signing_in = service.gate.sign_in_operator(secret)
    request.identity = await (_counting_failure(request, signing_in) if secret else signing_in)


async def _counting_failure(request: Request, signing_in: Awaitable[Admitted]) -> Admitted:
    try:
        return await signing_in
    except Failure as failure:
        if failure.code is Code.UNAUTHORIZED and not isinstance(failure, Expired):
            await request.service.gate.count_failure(forwarding.client_address(request))
        raise


def _read_only(request: Request) -> Failure:
    if isinstance(request.identity, Admitted) and request.identity.grant.source == ISSUER:
        scope = request.service.settings.oidc_write_scope
        return LacksScope(f"This token is read-only, since it lacks the scope {scope} (THOUGHTLINE_OIDC_WRITE_SCOPE).")
    return Failure(Code.FORBIDDEN, "This key is read-only. Use another key to write.")


async def _anonymous(request: Request) -> Admitted:
    gate = request.service.gate
    if forwarding.is_local(request):
        return await gate.anonymous(is_local=True)
    is_exposed = request.service.settings.allow_anonymous or (
        b"origin" in request.headers and forwarding.is_direct(request)
    )
    if is_exposed and forwarding.may_be_rebound(request):
        message = (
            "Without credentials, a browser must use an address that is in THOUGHTLINE_PUBLIC_URL or ALLOWED_ORIGINS."
        )
        raise Failure(Code.FORBIDDEN, message)
    return await gate.anonymous(is_local=False)


def _challenge(request: Request, failure: Failure) -> bytes:
    challenge = 'Bearer realm="thoughtline"'
    if isinstance(failure, LacksScope):
        challenge += ', error="insufficient_scope"'
    elif _secret(request):
        challenge += ', error="invalid_token"'
    if issuer := request.service.gate.issuer:
        scopes = " ".join(issuer.rules.scopes)
        challenge += f', scope="{scopes}", resource_metadata="{_metadata_url(request)}"'
    return challenge.encode()


def _metadata_url(request: Request) -> str:
    path = request.scope["route_path"]
    return forwarding.base_url(request) + METADATA_PATH + (path if path in RESOURCES else "")


def _check_origin(request: Request) -> None:
    origin = request.headers[b"origin"]
    text = origin.decode("latin-1")
    if text in request.service.gate.site.origins or (request.worker.on_loopback and forwarding.names_loopback(origin)):
        request.reply_headers += (
            (b"access-control-allow-origin", origin),
            (b"access-control-expose-headers", _EXPOSED),
            (b"vary", b"Origin"),
        )
    elif not _is_own(request, text):
        raise Failure(Code.FORBIDDEN, "This origin may not call the service. Add it to ALLOWED_ORIGINS.")


def _is_own(request: Request, origin: str) -> bool:
    """By the browser's own word, or by `Host`. A proxy may have ended TLS, so the scheme is taken from the origin."""
    if request.headers.get(b"sec-fetch-site") == b"same-origin":
        return True
    host = request.headers.get(b"host", b"").decode("latin-1")
    own = (origin_of(f"{origin.partition(':')[0]}://{host}"), origin_of(forwarding.base_url(request)))
    return bool(origin) and origin in own
