"""Checks OAuth access tokens against the keys that their issuer publishes."""

import asyncio
import logging
import math
import time
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx2
import jwt
import msgspec

from thoughtline.access.grant import ISSUER, Expired, Grant, is_name, refused
from thoughtline.access.site import host_of, is_loopback, origin_of
from thoughtline.errors import Code, Failure
from thoughtline.settings import Settings, misconfigured
from thoughtline.singleflight import SingleFlight

ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
KEYS_SECONDS = 300
"""For so long after the issuer withdraws a key, it may still be accepted."""
RETRY_SECONDS = 10
FETCH_PAUSE_SECONDS = 1
"""Tokens that name unknown keys make a worker ask the issuer no more often than this."""
FETCH_TIMEOUT_SECONDS = 5
CLOCK_SKEW_SECONDS = 60
_LATEST = 2**53

_tls = cache(httpx2.create_ssl_context)  # Loading the certificates holds up the event loop.

log = logging.getLogger(__name__)


class Metadata(msgspec.Struct):
    issuer: str
    jwks_uri: str
    authorization_endpoint: str | None = None
    token_endpoint: str | None = None


class _KeySet(msgspec.Struct):
    keys: list[dict[str, Any]]


class Issuer:
    def __init__(self, url: str, settings: Settings) -> None:
        if not (origin_of(url) and _is_secure(url)):
            raise misconfigured("THOUGHTLINE_OIDC_ISSUER must be an https URL, as https://login.example.com.")
        self.url = url
        self.audiences = (settings.oidc_audience or "").replace(",", " ").split()
        if not self.audiences:
            raise misconfigured(
                "THOUGHTLINE_OIDC_ISSUER needs THOUGHTLINE_OIDC_AUDIENCE, or tokens for other services would pass."
            )
        self._claim = settings.tenant_claim
        self._metadata: Metadata | None = None
        self._keys: list[dict[str, Any]] = []
        self._keys_until = 0.0
        self._asked_at = -math.inf
        """When the last fetch that has ended began."""
        self._is_reachable = True
        self._refresh = SingleFlight(self._fetch)

    async def metadata(self) -> Metadata | None:
        """What the issuer says of itself; `None` until it has been reached."""
        if time.monotonic() >= self._keys_until:
            await self._refresh.run(self.url)
        return self._metadata

    async def check(self, token: bytes) -> Grant:
        try:
            claims = await self._claims(token)
        except jwt.ExpiredSignatureError:
            raise Expired from None
        except (jwt.InvalidAudienceError, jwt.InvalidIssuerError):
            raise refused("This token has another audience or issuer than this service takes.") from None
        except jwt.MissingRequiredClaimError as error:
            raise refused(f"This token lacks the claim {error.claim}.") from None
        except (jwt.PyJWTError, ValueError, TypeError, OverflowError, RecursionError):
            raise refused("This token is malformed, not valid yet, or not signed by the issuer.") from None
        tenant = claims.get(self._claim) if self._claim else claims["sub"] and f"oauth:{claims['sub']}"
        if type(tenant) not in (str, int) or not is_name(str(tenant)):
            raise refused(f"This token's claim {self._claim or 'sub'} must name one tenant (THOUGHTLINE_TENANT_CLAIM).")
        return Grant(str(tenant), ISSUER, claims["sub"], expires=min(int(claims["exp"]), _LATEST))

    async def _claims(self, token: bytes) -> dict[str, Any]:
        header = jwt.get_unverified_header(token)
        if header.get("alg") not in ALGORITHMS:
            raise refused(f"A token must be signed with one of {', '.join(ALGORITHMS)}.")
        now = time.monotonic()
        if now < self._keys_until and (claims := self._verified(token, header)):
            return claims
        # The key may be newer than any fetch so far. While the issuer is away, the keys that it last gave stay good.
        while self._asked_at < now:
            await self._refresh.run(self.url)
        if claims := self._verified(token, header):
            return claims
        if not self._is_reachable:
            raise Failure(Code.UNAVAILABLE, "The token's issuer cannot be reached. Try again shortly.", retry_after=2)
        raise jwt.InvalidSignatureError

    def _verified(self, token: bytes, header: dict[str, Any]) -> dict[str, Any] | None:
        """The claims, or `None` if no known key signed them."""
        algorithm, bare = header["alg"], self.url.rstrip("/")
        for key in self._keys:
            if header.get("kid") not in (None, key.get("kid")) or key.get("alg", algorithm) != algorithm:
                continue
            try:
                return jwt.decode(
                    token,
                    jwt.PyJWK(key, algorithm),
                    [algorithm],
                    {"require": ["exp", "sub"]},
                    audience=self.audiences,
                    issuer=[bare, f"{bare}/"],
                    leeway=CLOCK_SKEW_SECONDS,  # For `nbf` and `iat`. The gate holds a grant to its exact expiry.
                )
            except (jwt.InvalidSignatureError, jwt.InvalidKeyError, jwt.PyJWKError):
                continue
        return None

    async def _fetch(self, url: str) -> None:
        await asyncio.sleep(max(0, self._asked_at + FETCH_PAUSE_SECONDS - time.monotonic()))
        began = time.monotonic()
        try:
            self._metadata, keys = await _discover(url.rstrip("/"))
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
            if self._is_reachable:
                log.warning("Cannot read the keys of THOUGHTLINE_OIDC_ISSUER: %r", error)
            self._is_reachable = False
        else:
            self._keys = [key for key in keys if key.get("use", "sig") == "sig"]
            self._is_reachable = True
        self._asked_at = began
        self._keys_until = time.monotonic() + (KEYS_SECONDS if self._is_reachable else RETRY_SECONDS)


async def _discover(issuer: str) -> tuple[Metadata, list[dict[str, Any]]]:
    """The issuer's metadata and keys, by OpenID Connect Discovery, or else by RFC 8414."""
    async with httpx2.AsyncClient(timeout=FETCH_TIMEOUT_SECONDS, verify=_tls()) as client:
        found = await client.get(f"{issuer}/.well-known/openid-configuration")
        if found.is_client_error:
            found = await client.get(
                f"{origin_of(issuer)}/.well-known/oauth-authorization-server{urlsplit(issuer).path}"
            )
        metadata = msgspec.json.decode(found.raise_for_status().content, type=Metadata)
        if metadata.issuer.rstrip("/") != issuer or not _is_secure(metadata.jwks_uri):
            raise ValueError("Its metadata names another issuer, or keys that are not at an https URL")
        published = await client.get(metadata.jwks_uri)
    return metadata, msgspec.json.decode(published.raise_for_status().content, type=_KeySet).keys


def _is_secure(url: str) -> bool:
    return url.startswith("https://") or (url.startswith("http://") and is_loopback(host_of(url)))
