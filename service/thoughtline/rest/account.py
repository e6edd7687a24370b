"""Who the caller is, tickets, usage, and what a client must know to sign in."""

from datetime import UTC, datetime

import msgspec

from thoughtline.access import tickets
from thoughtline.access.grant import Admitted
from thoughtline.administration import tenants
from thoughtline.errors import Code, Failure
from thoughtline.http import forwarding
from thoughtline.http.admission import METADATA_PATH, RESOURCES
from thoughtline.http.request import Request
from thoughtline.http.route import Access, Route


class Me(msgspec.Struct, rename="camel"):
    tenant: str
    person: str | None
    name: str | None
    """The author of what the caller writes."""
    read_only: bool
    admin: bool


class Ticket(msgspec.Struct, rename="camel"):
    ticket: str
    expires_at: datetime


class Usage(msgspec.Struct, rename="camel"):
    tenant: str
    name: str | None
    read_only: bool
    sessions: int
    stored_bytes: int
    requests_this_minute: int
    open_streams: int
    limits: dict[str, int]


class SignIn(msgspec.Struct, rename="camel"):
    issuer: str | None = None
    client_id: str | None = None
    audience: str | None = None
    authorization_endpoint: str | None = None
    token_endpoint: str | None = None
    scopes: list[str] = []


class ProtectedResource(msgspec.Struct):
    resource: str
    authorization_servers: list[str]
    scopes_supported: list[str]
    bearer_methods_supported: list[str]
    resource_name: str


async def me(request: Request) -> Me:
    """Who the caller is. `person` is null for a key that is nobody's own."""
    who = request.identity
    return Me(who.tenant, who.person, who.person or who.name, who.read_only, who.admin)


async def ticket(request: Request) -> Ticket:
    """A read-only `?ticket=` for the event streams. It lasts 24 hours, or until the key or token that asked ends."""
    assert isinstance(request.identity, Admitted)
    text, expires = tickets.issue(request.service.store.vault, request.identity.grant)
    request.reply_headers.append((b"cache-control", b"no-store"))
    return Ticket(text, datetime.fromtimestamp(expires, UTC))


async def usage(request: Request) -> Usage:
    """Use and limits. Sessions and bytes leave out other people's own. `openStreams` is of the worker that answers."""
    identity = request.identity
    use = await tenants.use_of(request.service, identity)
    streams = request.worker.streams.of_tenant(identity.tenant)
    limits = in_camel_case(msgspec.structs.asdict(identity.limits))
    return Usage(
        identity.tenant, identity.name, identity.read_only, use.sessions, use.bytes, use.requests, streams, limits
    )


async def sign_in(request: Request) -> SignIn:
    """The OpenID provider with which the dashboard signs in, if any. Its endpoints are null until it answers."""
    issuer = request.service.gate.issuer
    if issuer is None:
        return SignIn()
    await issuer.provider.load()
    found = SignIn(issuer.url, request.service.settings.oidc_client_id, issuer.audiences[0], scopes=issuer.rules.scopes)
    if metadata := issuer.provider.metadata:
        found.authorization_endpoint, found.token_endpoint = metadata.authorization_endpoint, metadata.token_endpoint
    return found


async def protected_resource(request: Request) -> ProtectedResource:
    """OAuth protected-resource metadata (RFC 9728)."""
    issuer = request.service.gate.issuer
    if issuer is None:
        raise Failure(Code.NOT_FOUND, "This service takes API keys, and no OAuth tokens (THOUGHTLINE_OIDC_ISSUER).")
    resource = forwarding.base_url(request) + request.scope["route_path"].removeprefix(METADATA_PATH)
    await issuer.provider.load()
    return ProtectedResource(resource, [issuer.url], issuer.rules.scopes, ["header"], "Thoughtline")


def in_camel_case(limits: dict[str, int]) -> dict[str, int]:
    return {name[0] + name.title().replace("_", "")[1:]: value for name, value in limits.items()}


ROUTES = (
    Route("GET", "/api/me", me, Access.READ, result=Me),
    # A ticket changes nothing, so a read-only key may ask for one.
    Route("POST", "/api/tickets", ticket, Access.READ, result=Ticket),
    Route("GET", "/api/usage", usage, Access.READ, result=Usage),
    Route("GET", "/api/sign-in", sign_in, Access.OPEN, result=SignIn),
    *(
        Route("GET", METADATA_PATH + path, protected_resource, Access.OPEN, result=ProtectedResource)
        for path in ("", *RESOURCES)
    ),
)
