"""Turns credentials into an identity, and counts an identity's requests."""

import time
from functools import partial
from typing import TYPE_CHECKING

from thoughtline.access import tickets
from thoughtline.access.api_keys import ApiKeys
from thoughtline.access.grant import ANONYMOUS, ISSUER, Expired, Grant, checked_name, refused
from thoughtline.access.meter import Meter
from thoughtline.access.recent import Recent
from thoughtline.access.site import Site
from thoughtline.caller import DEFAULT_TENANT, Identity
from thoughtline.errors import Code, Failure
from thoughtline.settings import Settings, misconfigured
from thoughtline.store.access import rate_limits
from thoughtline.store.access.api_keys import StoredKeys
from thoughtline.store.access.tenants import Tenants
from thoughtline.store.store import Store

if TYPE_CHECKING:
    from thoughtline.access.oauth import Issuer

FRESH_SECONDS = 1.0
"""How long a worker goes by what it has read. An identity is made of such reads, so a change takes twice as long."""
ADDRESS_SECONDS = 15 * 60
MAX_CREDENTIAL_BYTES = 16_384

_HOW_TO_GET_IN = (
    "Make an API key with `thoughtline keys create TENANT`, and send it as `Authorization: Bearer KEY` or `X-API-Key`."
)


class Admitted(Identity, frozen=True, kw_only=True):
    """The identity of an HTTP request."""

    grant: Grant
    address: str | None = None
    """The client's, where requests are counted by address."""


class Gate:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._settings = settings = store.settings
        self.site = Site(settings)
        self.issuer = _issuer(settings)
        self._keys = ApiKeys(store, FRESH_SECONDS)
        self._limits = Recent(Tenants(store).limits, FRESH_SECONDS)
        self._signed_in = Recent(self._check_credential, FRESH_SECONDS)
        self._anonymous = Recent(self._check_anonymous, FRESH_SECONDS)
        self._is_closed = bool(settings.api_keys or self.issuer)
        self._tenant_requests = Meter(
            store,
            rate_limits.of_tenant,
            60,
            "This tenant may make {} requests a minute (THOUGHTLINE_TENANT_REQUESTS_PER_MINUTE).",
        )
        self._address_requests = Meter(
            store,
            partial(rate_limits.of_address, store, "requests"),
            ADDRESS_SECONDS,
            "An address may make {} requests in 15 minutes (THOUGHTLINE_ADDRESS_REQUESTS).",
        )
        self._address_failures = Meter(
            store,
            partial(rate_limits.of_address, store, "failures"),
            ADDRESS_SECONDS,
            "This credential is wrong, and an address may fail {} times in 15 minutes (THOUGHTLINE_ADDRESS_FAILURES).",
        )

    def recognize(self, credential: bytes) -> Admitted | None:
        """What `sign_in` would give, if that is known without waiting. Nearly every request ends here."""
        identity = self._signed_in.peek(credential)
        return identity if identity and time.time() < identity.grant.expires else None

    async def sign_in(self, credential: bytes) -> Admitted:
        """The identity of an API key or an OAuth token."""
        identity = await self._signed_in.get(credential)
        if time.time() >= identity.grant.expires:
            raise Expired
        return identity

    async def redeem(self, ticket: bytes) -> Admitted:
        grant = tickets.check(self._store.vault, ticket)
        if grant is None:
            raise refused("This ticket is wrong. Get one from POST /api/tickets.")
        if not await self._holds(grant):
            raise Expired
        return await self._admitted(grant)

    async def anonymous(self, *, is_local: bool) -> Admitted:
        """The identity of a request without credentials."""
        if (is_local or self._settings.allow_anonymous) and (identity := await self._anonymous.get(DEFAULT_TENANT)):
            return identity
        raise refused(f"This needs credentials. {_HOW_TO_GET_IN}")

    async def operator(self, tenant: str) -> Identity:
        """The identity of stdio and the commands, which reach Redis themselves."""
        return Identity(tenant, await self._limits.get(checked_name(tenant)))

    async def count(self, identity: Identity) -> None:
        """Counts one request against the rate limits of its address and its tenant."""
        if (limit := self._settings.address_requests) and isinstance(identity, Admitted) and identity.address:
            await self._address_requests.count(identity.address, limit)
        tenant, limit = identity.tenant, identity.limits.tenant_requests_per_minute
        if not self._tenant_requests.spend(tenant, limit):
            await self._tenant_requests.count(tenant, limit)

    async def count_failure(self, address: str) -> None:
        await self._address_failures.count(address, self._settings.address_failures)

    async def is_still_valid(self, identity: Identity) -> bool:
        """Whether a stream that was opened with this identity may stay open."""
        try:
            return not isinstance(identity, Admitted) or await self._holds(identity.grant)
        except Failure as failure:
            if failure.code is Code.UNAVAILABLE:
                raise
            return False

    async def _holds(self, grant: Grant) -> bool:
        if time.time() >= grant.expires:
            return False
        if grant.source == ANONYMOUS:
            return await self._anonymous.get(DEFAULT_TENANT) is not None
        return self.issuer is not None if grant.source == ISSUER else await self._keys.exists(grant.source)

    async def _check_credential(self, credential: bytes) -> Admitted:
        grant = await self._keys.check(credential)
        if grant is None and self.issuer and credential.count(b".") == 2 and len(credential) <= MAX_CREDENTIAL_BYTES:
            grant = await self.issuer.check(credential)
        if grant is None:
            raise refused(f"This credential is wrong, or has been revoked. {_HOW_TO_GET_IN}")
        return await self._admitted(grant)

    async def _check_anonymous(self, tenant: str) -> Admitted | None:
        if not self._settings.allow_anonymous:
            # Closed is for good, so that a Redis that loses its data does not open the door.
            self._is_closed = self._is_closed or await StoredKeys(self._store).is_closed()
            if self._is_closed:
                return None
        return await self._admitted(Grant(tenant, ANONYMOUS))

    async def _admitted(self, grant: Grant) -> Admitted:
        return Admitted(grant.tenant, await self._limits.get(grant.tenant), grant.name, grant.read_only, grant=grant)


def _issuer(settings: Settings) -> "Issuer | None":
    if settings.oidc_issuer is None:
        if settings.oidc_audience or settings.oidc_client_id or settings.tenant_claim:
            raise misconfigured(
                "THOUGHTLINE_OIDC_AUDIENCE, THOUGHTLINE_OIDC_CLIENT_ID and THOUGHTLINE_TENANT_CLAIM do nothing without "
                "THOUGHTLINE_OIDC_ISSUER. Set it too, or none of them."
            )
        return None
    from thoughtline.access.oauth import Issuer  # Its libraries are slow to import, and most starts need none.

    return Issuer(settings.oidc_issuer, settings)
