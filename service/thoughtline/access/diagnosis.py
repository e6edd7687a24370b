"""Examines the sign-in for `thoughtline doctor`: asks the issuer, and explains what a given token would get."""

import time
from collections.abc import AsyncIterator, Iterator
from typing import TYPE_CHECKING

from thoughtline.access.grant import Expired
from thoughtline.access.site import host_of
from thoughtline.errors import Failure
from thoughtline.settings import Settings
from thoughtline.store.admin.doctor import Check

if TYPE_CHECKING:
    from thoughtline.access.oauth import Issuer

_OKTA = (".okta.com", ".okta-emea.com", ".oktapreview.com")


async def examine_sign_in(issuer: "Issuer | None", settings: Settings, token: str | None) -> AsyncIterator[Check]:
    if issuer is None:
        if token is not None:
            yield Check("fault", "token", "No token is accepted, since THOUGHTLINE_OIDC_ISSUER is not set.")
        return
    await issuer.provider.refresh()
    if fault := issuer.provider.fault:
        advice = "Check THOUGHTLINE_OIDC_ISSUER, and that this machine can reach it."
        yield Check("fault", "sign-in", f"Cannot read the metadata and keys of {issuer.url}: {fault}. {advice}")
        return
    if not issuer.provider.keys:
        yield Check("fault", "sign-in", f"{issuer.url} publishes no signing key. Have it sign tokens with RS256.")
        return
    yield Check("ok", "sign-in", f"{issuer.url} answers; clients will ask it for: {' '.join(issuer.rules.scopes)}")
    for advice in _advice(issuer, settings):
        yield Check("warning", "sign-in", advice)
    if token is not None:
        yield await _explain(issuer, token)


def _advice(issuer: "Issuer", settings: Settings) -> Iterator[str]:
    metadata, host = issuer.provider.metadata, host_of(issuer.url)
    if metadata and not (metadata.registration_endpoint or metadata.client_id_metadata_document_supported):
        yield "The issuer lets no client register itself. Register each MCP client there, and give it its client id."
    if host.endswith(_OKTA) and settings.subject_claim == "sub":
        yield "Okta's sub is the login name, which can pass to someone else. Set THOUGHTLINE_SUBJECT_CLAIM=uid."
    if host == "login.microsoftonline.com" and not any("://" in scope for scope in issuer.rules.scopes):
        yield "Entra gives a token for an API only if its scope is asked for. Set THOUGHTLINE_OIDC_SCOPES."


async def _explain(issuer: "Issuer", token: str) -> Check:
    try:
        grant = await issuer.check(token.strip().removeprefix("Bearer ").encode(errors="replace"))
        if time.time() >= grant.expires:
            raise Expired
    except Failure as failure:
        return Check("warning" if "tenants" in failure.extra else "fault", "token", failure.message)
    rights = "read only" if grant.read_only else "read and write"
    return Check("ok", "token", f"accepted: the person {grant.person} may {rights} in the tenant {grant.tenant}")
