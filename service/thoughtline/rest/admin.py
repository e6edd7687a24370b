"""The operator's routes. They show and erase what tenants have, and read no thought or memory."""

from collections.abc import Iterable
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from thoughtline.administration import audit, keys, people, tenants
from thoughtline.administration.keys import KeyListing
from thoughtline.decoding import VERBATIM, BadValue, decode, describe, read_object
from thoughtline.errors import Code, Failure
from thoughtline.http.request import Request
from thoughtline.http.route import Access, Route
from thoughtline.rest.account import in_camel_case
from thoughtline.settings import Limits
from thoughtline.tools.paging import MAX_LIMIT, Cursor, Limit, position


class TenantListing(msgspec.Struct, rename="camel"):
    tenant: str
    sessions: int
    stored_bytes: int
    requests_this_minute: int
    keys: int
    shared: bool
    limits: dict[str, int]
    own_limits: dict[str, int]


class TenantList(msgspec.Struct):
    tenants: list[TenantListing]


class TenantChanges(msgspec.Struct):
    limits: Annotated[
        dict[str, int | str | None] | None,
        Meta(description="Named as in `limits` of the list. `null` puts one back to the nodes' setting."),
    ] = None
    shared: bool | None = None


class KeyList(msgspec.Struct):
    keys: list[KeyListing]


class Revoked(msgspec.Struct):
    id: str


class AuditQuery(msgspec.Struct):
    tenant: Annotated[str | None, VERBATIM] = None
    target: Annotated[str | None, VERBATIM] = None
    limit: Limit = None
    cursor: Cursor = None


async def list_tenants(request: Request) -> TenantList:
    """Each tenant's use and limits."""
    return TenantList([_listing(report) for report in await tenants.reports(request.service)])


async def set_tenant(request: Request) -> TenantListing:
    """Sets limits for one tenant, or whether it shares everything. Nodes follow within 2 seconds."""
    body = _object(await request.json())
    # A limit may also stand beside `shared`, and may be spelled as its command-line option.
    given = {**_object(body.pop("limits", None)), **body}
    shared = decode(TenantChanges, {"shared": given.pop("shared", None)}).shared
    names = {
        _folded(name): limit for limit in Limits.__struct_fields__ for name in (limit, limit.removeprefix("tenant_"))
    }
    _refuse_unknown(given, names, shown=["shared", *in_camel_case(msgspec.structs.asdict(Limits()))])
    limits = {}
    for name, value in given.items():
        try:
            limits[names[_folded(name)]] = tenants.read_limit(names[_folded(name)], value)
        except BadValue as bad:
            raise Failure(Code.INVALID_INPUT, f"{name} {bad.text}", field=name) from None
    if not limits and shared is None:
        raise Failure(Code.INVALID_INPUT, 'Give `shared` or a limit, as {"limits": {"tenantBytes": "5GiB"}}.')
    return _listing(await tenants.set_terms(request.service, request.identity, request.path["tenant"], limits, shared))


async def erase_tenant(request: Request) -> tenants.Erased:
    """Revokes a tenant's keys, and erases all that it has stored. It takes at least 5 seconds."""
    return await tenants.erase(request.service, request.identity, request.path["tenant"])


async def list_keys(request: Request) -> KeyList:
    """A tenant's stored keys, oldest first, with when each was last used."""
    return KeyList(await keys.listing(request.service, request.path["tenant"]))


async def create_key(request: Request) -> keys.MadeKey:
    """Makes a key. Only its hash is stored, so it cannot be shown again."""
    body, names = _object(await request.json()), [field.name for field in describe(keys.Options)]
    _refuse_unknown(body, map(_folded, names), shown=names)
    request.reply_headers.append((b"cache-control", b"no-store"))
    return await keys.create(request.service, request.identity, request.path["tenant"], decode(keys.Options, body))


async def revoke_key(request: Request) -> Revoked:
    """Revokes a key. Within 5 seconds it stops working on every node, and its streams and tickets end."""
    return Revoked(await keys.revoke(request.service, request.identity, request.path["id"], request.path["tenant"]))


async def erase_person(request: Request) -> people.ErasedPerson:
    """Erases all that a person wrote, and revokes their keys. Their tokens are for the provider to end."""
    return await people.erase(request.service, request.identity, request.path["tenant"], request.path["name"])


async def list_audit_events(request: Request) -> audit.AuditPage:
    """The audit trail, newest first."""
    query = request.decode_query(AuditQuery, strict=True)
    return await audit.page(
        request.service, query.tenant, query.target, query.limit or MAX_LIMIT, position(query.cursor)
    )


def _listing(report: tenants.Report) -> TenantListing:
    limits, own = in_camel_case(msgspec.structs.asdict(report.terms.limits)), in_camel_case(report.terms.own_limits)
    return TenantListing(report.tenant, *report.use, report.keys, report.terms.shared, limits, own)


def _object(value: Any) -> dict[str, Any]:
    try:
        return {} if value is None else read_object(value)
    except BadValue as bad:
        raise Failure(Code.INVALID_INPUT, f"The body, and `limits` in it, {bad.text}.") from None


def _folded(name: str) -> str:
    return name.replace("_", "").replace("-", "").lower()


def _refuse_unknown(given: Iterable[str], known: Iterable[str], shown: Iterable[str]) -> None:
    """Ignoring a misspelled `person` or `readOnly` would hand out more than the operator meant to."""
    known = set(known)
    for name in given:
        if _folded(name) not in known:
            raise Failure(
                Code.INVALID_INPUT, f"{name[:100]} is unknown. This takes {', '.join(shown)}.", field=name[:100]
            )


_TENANT = "/api/admin/tenants/{tenant}"

ROUTES = (
    Route("GET", "/api/admin/tenants", list_tenants, Access.OPERATOR, result=TenantList),
    Route("PATCH", _TENANT, set_tenant, Access.OPERATOR, body=TenantChanges, result=TenantListing),
    Route("DELETE", _TENANT, erase_tenant, Access.OPERATOR, result=tenants.Erased),
    Route("GET", f"{_TENANT}/keys", list_keys, Access.OPERATOR, result=KeyList),
    Route("POST", f"{_TENANT}/keys", create_key, Access.OPERATOR, body=keys.Options, result=keys.MadeKey),
    Route("DELETE", f"{_TENANT}/keys/{{id}}", revoke_key, Access.OPERATOR, result=Revoked),
    Route("DELETE", f"{_TENANT}/people/{{name}}", erase_person, Access.OPERATOR, result=people.ErasedPerson),
    Route("GET", "/api/admin/audit", list_audit_events, Access.OPERATOR, query=AuditQuery, result=audit.AuditPage),
)
