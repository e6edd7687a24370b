"""Checks OAuth access tokens against the keys that their issuer publishes, and says why one is refused."""

import logging
import time
from typing import Any

import jwt

from thoughtline.access.claims import ClaimRules, words
from thoughtline.access.grant import Expired, Grant, refused
from thoughtline.access.provider import Provider, is_secure
from thoughtline.access.site import origin_of
from thoughtline.cache import Cache
from thoughtline.errors import Code, Failure
from thoughtline.settings import Settings, misconfigured

ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
MAX_TOKEN_BYTES = 16_384
CLOCK_SKEW_SECONDS = 60
LOG_SECONDS = 60

log = logging.getLogger(__name__)


class Issuer:
    def __init__(self, url: str, settings: Settings) -> None:
        if not (origin_of(url) and is_secure(url)):
            raise misconfigured("THOUGHTLINE_OIDC_ISSUER must be an https URL, as https://login.example.com.")
        self.audiences = words(settings.oidc_audience)
        if not self.audiences:
            raise misconfigured(
                "THOUGHTLINE_OIDC_ISSUER needs THOUGHTLINE_OIDC_AUDIENCE, or tokens for other services would pass."
            )
        self.rules = ClaimRules(settings)
        self.provider = Provider(url)
        self.how_to_sign_in = f"Sign in at {url}, and send the access token as `Authorization: Bearer TOKEN`."
        self._typed_url = url
        self._quiet_until: Cache[str, float] = Cache(100)

    @property
    def url(self) -> str:
        """The URL as the issuer spells it, once it has answered, since clients need an exact match (RFC 8414)."""
        return self.provider.metadata.issuer if self.provider.metadata else self._typed_url

    async def check(self, token: bytes, chosen: str | None = None) -> Grant:
        """`chosen` is the tenant that the request has named."""
        header = self._header(token)
        try:
            return self.rules.grant(await self._claims(token, header), chosen)
        except (jwt.PyJWTError, ValueError, TypeError, OverflowError, RecursionError) as error:
            raise self._refusal(token, error) from None
        except Failure as failure:
            if failure.code is not Code.UNAVAILABLE and "tenants" not in failure.extra:
                self._log(failure)
            raise

    async def close(self) -> None:
        await self.provider.close()

    def _header(self, token: bytes) -> dict[str, Any]:
        if len(token) > MAX_TOKEN_BYTES:
            raise refused(f"This token is over {MAX_TOKEN_BYTES} bytes. Have the provider put fewer claims in it.")
        try:
            header = jwt.get_unverified_header(token) if token.count(b".") == 2 else None
        except (jwt.PyJWTError, ValueError, RecursionError):
            header = None
        if header is None:
            raise refused(
                "This credential is neither a known API key nor a signed JWT. A provider gives an opaque token to a "
                f"client that names no audience. {self.how_to_sign_in}"
            )
        if header.get("alg") not in ALGORITHMS:
            raise refused(f"A token must be signed with one of {', '.join(ALGORITHMS)}.")
        return header

    async def _claims(self, token: bytes, header: dict[str, Any]) -> dict[str, Any]:
        if claims := self._verified(token, header):
            return claims
        await self.provider.refresh()  # The key may be newer than any fetch so far.
        if claims := self._verified(token, header):
            return claims
        if self.provider.fault:
            raise Failure(Code.UNAVAILABLE, "The token's issuer cannot be reached. Try again shortly.", retry_after=2)
        raise jwt.InvalidSignatureError

    def _verified(self, token: bytes, header: dict[str, Any]) -> dict[str, Any] | None:
        """The claims, or `None` if no known key signed them."""
        algorithm, bare = header["alg"], self.url.rstrip("/")
        for key in self.provider.keys:
            if header.get("kid") not in (None, key.get("kid")) or key.get("alg", algorithm) != algorithm:
                continue
            try:
                return jwt.decode(
                    token,
                    jwt.PyJWK(key, algorithm),
                    [algorithm],
                    {"require": ["exp", self.rules.subject_claim]},
                    audience=self.audiences,
                    issuer=[bare, f"{bare}/"],
                    leeway=CLOCK_SKEW_SECONDS,  # For `nbf` and `iat`. The gate holds a grant to its exact expiry.
                )
            except (jwt.InvalidSignatureError, jwt.InvalidKeyError, jwt.PyJWKError):
                continue
        return None

    def _refusal(self, token: bytes, error: Exception) -> Failure:
        """Claims are checked only after the signature, so a claim that is quoted here is the issuer's own word."""
        audiences = f"{' or '.join(self.audiences)} (THOUGHTLINE_OIDC_AUDIENCE)"
        match error:
            case jwt.ExpiredSignatureError():
                return Expired()
            case jwt.InvalidSignatureError():
                return refused(f"This token is not signed by any key of {self.url}. {self.how_to_sign_in}")
            case jwt.InvalidAudienceError():
                message = f"This token's claim aud is {_quoted(token, 'aud')}, and this service takes {audiences}."
            case jwt.MissingRequiredClaimError(claim="aud"):
                message = f"This token lacks the claim aud, which must be {audiences}."
            case jwt.InvalidIssuerError():
                message = (
                    f"This token's claim iss is {_quoted(token, 'iss')}, and this service takes {self.url} "
                    "(THOUGHTLINE_OIDC_ISSUER)."
                )
            case jwt.MissingRequiredClaimError(claim=claim):
                setting = " (THOUGHTLINE_SUBJECT_CLAIM)" if claim == self.rules.subject_claim else ""
                message = f"This token lacks the claim {claim}{setting}."
            case jwt.ImmatureSignatureError():
                message = "This token is not valid yet. Check the clocks of the provider and of this service."
            case _:
                return refused("This token is malformed.")
        self._log(failure := refused(message))
        return failure

    def _log(self, failure: Failure) -> None:
        """Only the operator can mend the settings that refuse a genuine token, and they do not see the answer."""
        now = time.monotonic()
        if now >= (self._quiet_until.get(failure.message) or 0):
            self._quiet_until.put(failure.message, now + LOG_SECONDS, 1)
            log.warning("A token of the issuer was refused. %s", failure.message)


def _quoted(token: bytes, claim: str) -> str:
    return repr(jwt.decode(token, options={"verify_signature": False}).get(claim))[:300]
