"""What the claims of a genuine token grant: a person, a tenant, and the right to write."""

from collections.abc import Mapping
from typing import Any

from thoughtline.access.grant import ISSUER, Grant, LacksScope, is_name, refused
from thoughtline.errors import Code, Failure
from thoughtline.settings import Settings, misconfigured

# These ask for an ID token, its claims or a refresh token. Providers leave them out of an access token for an API.
_ABOUT_SIGN_IN = frozenset({"openid", "profile", "email", "address", "phone", "offline_access"})
_LATEST = 2**53


class ClaimRules:
    def __init__(self, settings: Settings) -> None:
        self.subject_claim = settings.subject_claim
        self._tenant_claim = settings.tenant_claim
        self._tenants = frozenset(settings.oidc_tenants)
        if self._tenants and not self._tenant_claim:
            raise misconfigured("THOUGHTLINE_OIDC_TENANTS lists values of THOUGHTLINE_TENANT_CLAIM. Set that too.")
        scopes, write_scopes = words(settings.oidc_scopes or "openid"), words(settings.oidc_write_scope or "")
        self.scopes = list(dict.fromkeys(scopes + write_scopes))
        """What a client should ask for."""
        if not all(scope.isascii() and scope.isprintable() and not {'"', "\\"} & set(scope) for scope in self.scopes):
            raise misconfigured(
                "THOUGHTLINE_OIDC_SCOPES and THOUGHTLINE_OIDC_WRITE_SCOPE must name scopes in ASCII, without quotes."
            )
        self._to_read = [scope for scope in scopes if scope not in _ABOUT_SIGN_IN and scope not in write_scopes]
        self._to_write = write_scopes

    def lets_in(self, tenant: str) -> bool:
        return not self._tenants or tenant in self._tenants

    def grant(self, claims: Mapping[str, Any], chosen: str | None) -> Grant:
        """`chosen` is the tenant that the request has named."""
        person = _name(claims.get(self.subject_claim))
        if person is None:
            raise refused(f"This token's claim {self.subject_claim} must name a person (THOUGHTLINE_SUBJECT_CLAIM).")
        held = words(claims.get("scope")) + words(claims.get("scp"))
        if lacking := [scope for scope in self._to_read if not _has(held, scope)]:
            raise LacksScope(
                f"This token lacks the scope {', '.join(lacking)} (THOUGHTLINE_OIDC_SCOPES). Sign in again, and ask "
                f"for: {' '.join(self.scopes)}"
            )
        tenant = self._tenant(self._tenant_claim, claims, chosen) if self._tenant_claim else f"oauth:{person}"
        if not is_name(tenant):
            raise refused(f"This token's claim {self.subject_claim} is too long to name a tenant.")
        read_only = not all(_has(held, scope) for scope in self._to_write)
        return Grant(tenant, ISSUER, person, read_only, min(int(claims["exp"]), _LATEST), person)

    def _tenant(self, claim: str, claims: Mapping[str, Any], chosen: str | None) -> str:
        value = claims.get(claim)
        if not (type(value) is list or _name(value)):
            raise refused(
                f"This token's claim {claim} must name a tenant, or list several (THOUGHTLINE_TENANT_CLAIM). "
                f"The token has the claims {', '.join(sorted(claims))}."
            )
        named = {name for each in (value if type(value) is list else [value]) if (name := _name(each))}
        fitting = sorted(filter(self.lets_in, named))
        if not fitting:
            message = f"This token's claim {claim} names no tenant that is let in (THOUGHTLINE_OIDC_TENANTS)."
            raise Failure(Code.FORBIDDEN, message)
        if chosen is None and len(fitting) == 1:
            return fitting[0]
        if chosen in fitting:
            return chosen
        fault = "fits several tenants" if chosen is None else "does not fit the tenant that was chosen"
        message = f"This token {fault}. Choose with `?tenant=` or `X-Tenant` from: {', '.join(fitting)}."
        raise Failure(Code.FORBIDDEN, message, extra={"tenants": fitting})


def words(value: object) -> list[str]:
    """The items of a list, or of a text that parts them by spaces or commas."""
    if isinstance(value, list):
        return [each for each in value if isinstance(each, str)]
    return value.replace(",", " ").split() if isinstance(value, str) else []


def _name(value: object) -> str | None:
    return str(value) if type(value) in (str, int) and is_name(str(value)) else None


def _has(held: list[str], scope: str) -> bool:
    """At Entra, a client asks for `api://APPLICATION/NAME`, and the token has only `NAME`."""
    return scope in held or ("://" in scope and scope.rpartition("/")[2] in held)
