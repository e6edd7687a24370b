"""Turns credentials into an identity, and says how long that identity holds."""

import contextlib
import getpass
import time
from typing import TYPE_CHECKING

from msgspec.structs import replace

from thoughtline.access import api_keys, tickets
from thoughtline.access.allowance import Allowance
from thoughtline.access.directory import RELOAD_SECONDS, Directory
from thoughtline.access.grant import (
    ANONYMOUS,
    COMMAND,
    GIVEN,
    ISSUER,
    STDIO,
    Admitted,
    Expired,
    Grant,
    checked_name,
    refused,
)
from thoughtline.access.recent import ENTRIES, Recent
from thoughtline.access.site import Site
from thoughtline.cache import Cache
from thoughtline.caller import DEFAULT_TENANT, Identity
from thoughtline.errors import Code, Failure
from thoughtline.settings import Settings, misconfigured, variables
from thoughtline.store.access.api_keys import StoredKeys
from thoughtline.store.redis.pubsub import PubSub
from thoughtline.store.store import Store

if TYPE_CHECKING:
    from thoughtline.access.oauth import Issuer

Credential = bytes | tuple[bytes, str]
"""A key or a token, alone or with the tenant that its request has chosen."""

_MAKE_A_KEY = (
    "Make an API key with `thoughtline keys create TENANT`, and send it as `Authorization: Bearer KEY` or `X-API-Key`."
)


class Gate:
    def __init__(self, store: Store, pubsub: PubSub) -> None:
        self._store = store
        self._settings = settings = store.settings
        self.site = Site(settings)
        self.issuer = _issuer(settings)
        self._given = api_keys.GivenKeys(settings, store.vault)
        self._signed_in = Recent(self._check_credential, RELOAD_SECONDS)
        self._judged: Cache[int, tuple[float, Identity]] = Cache(ENTRIES)
        """When each stream's identity that holds will expire. Judging 5,000 anew every time took over 1% of a core."""
        self._directory = Directory(store, pubsub, on_change=self._forget)
        # Where a claim names the tenant, the provider knows who else is in it, and we do not.
        self._tenants_are_teams = settings.tenant_claim not in (None, settings.subject_claim)
        allowance = Allowance(store)
        self.count, self.count_failure = allowance.count, allowance.count_failure

    def recognize(self, credential: Credential) -> Admitted | None:
        """What `sign_in` would give, if that is known without waiting. Nearly every request ends here."""
        identity = self._signed_in.peek(credential)
        if identity and time.monotonic() < self._directory.fresh_until and time.time() < identity.grant.expires:
            return identity
        return None

    async def sign_in(self, credential: Credential) -> Admitted:
        """The identity of an API key or an OAuth token."""
        await self._directory.catch_up()
        identity = await self._signed_in.get(credential)
        if time.time() >= identity.grant.expires:
            raise Expired
        return identity

    async def sign_in_operator(self, credential: bytes) -> Admitted:
        """The identity of an operator's key, which is of no tenant."""
        if grant := self._given.check_operator(credential):
            return self._without_tenant(grant)
        if credential and await self._is_of_a_tenant(credential):
            message = "This credential is a tenant's. The operator's routes take a key in THOUGHTLINE_OPERATOR_KEYS."
            raise Failure(Code.FORBIDDEN, message)
        raise refused("This route needs a key in THOUGHTLINE_OPERATOR_KEYS, as `Authorization: Bearer KEY`.")

    async def redeem(self, ticket: bytes) -> Admitted:
        grant = tickets.check(self._store.vault, ticket)
        if grant is None:
            raise refused("This ticket is wrong. Get one from POST /api/tickets.")
        await self._directory.catch_up()
        if grant.source.startswith(GIVEN):
            holds = self._given.has(grant.tenant, grant.source)
        elif grant.source == ISSUER:
            holds = self.issuer is not None and self.issuer.rules.lets_in(grant.tenant)
        elif grant.source == ANONYMOUS:
            holds = not await self._directory.is_closed()
        elif record := await self._directory.key(grant.source):
            holds, grant = True, replace(grant, name=record.name, admin=record.admin)
        else:
            holds = False
        if not holds or time.time() >= grant.expires:
            raise Expired
        return await self._admitted(grant)

    async def anonymous(self, *, is_local: bool) -> Admitted:
        """The identity of a request without credentials."""
        if is_local or self._settings.allow_anonymous:
            await self._directory.catch_up()
            if not await self._directory.is_closed():
                return await self._admitted(Grant(DEFAULT_TENANT, ANONYMOUS))
        raise refused(f"This needs credentials. {self.issuer.how_to_sign_in if self.issuer else _MAKE_A_KEY}")

    async def stdio(self, tenant: str) -> Admitted:
        """The identity of an editor's own process, which is neither a person nor an admin."""
        await self._directory.catch_up()
        return await self._admitted(Grant(checked_name(tenant), STDIO))

    async def operator(self, tenant: str) -> Admitted:
        """The identity of a command that acts in one tenant, of which it sees everything."""
        await self._directory.catch_up()
        return await self._admitted(replace(self.command().grant, tenant=checked_name(tenant)))

    def command(self) -> Admitted:
        """The identity of a command that acts on tenants from outside, as an operator's key does."""
        try:
            user = getpass.getuser()
        except (KeyError, OSError):  # A container may run under an id that has no name.
            user = None
        return self._without_tenant(Grant("", COMMAND, user, admin=True))

    async def is_still_valid(self, identity: Identity) -> bool:
        """Whether a stream that was opened with this identity may stay open. It may if Redis cannot say."""
        await self._directory.listen()
        judged = self._judged  # A change replaces it, which discards a verdict that was under way.
        if known := judged.get(id(identity)):
            return time.time() < known[0]
        if not isinstance(identity, Admitted):
            return True
        try:
            if not await self._holds(identity):
                return False
        except Failure as failure:
            return failure.code is Code.UNAVAILABLE
        judged.put(id(identity), (identity.grant.expires, identity), 1)  # Holding it keeps its id from being reused.
        return True

    async def close(self) -> None:
        await self._directory.close()
        if self.issuer:
            await self.issuer.close()

    def _forget(self) -> None:
        self._signed_in.clear()
        self._judged = Cache(ENTRIES)

    async def _holds(self, identity: Admitted) -> bool:
        grant, directory = identity.grant, self._directory
        if time.time() >= grant.expires or (grant.source == ANONYMOUS and await directory.is_closed()):
            return False
        if grant.is_of_stored_key and not await directory.key(grant.source, any_age=True):
            return False
        # A stream chose what to show when it was opened, so it must start again when that has changed.
        return (await directory.terms(grant.tenant, any_age=True)).shared == identity.shares

    async def _check_credential(self, credential: Credential) -> Admitted:
        secret, chosen = credential if isinstance(credential, tuple) else (credential, None)
        grant = await self._grant(secret, chosen)
        identity = await self._admitted(grant)
        if grant.is_of_stored_key and time.time() < grant.expires:
            with contextlib.suppress(Failure):  # A full Redis must still let keys in.
                await StoredKeys(self._store).note_use(grant.tenant, grant.source)
        return identity

    async def _grant(self, secret: bytes, chosen: str | None) -> Grant:
        if grant := self._given.check(secret):
            return grant
        if self._given.check_operator(secret):
            raise Failure(Code.FORBIDDEN, "An operator's key works only under /api/admin. Use a key of the tenant.")
        if id := api_keys.id_of(secret):
            record = await self._directory.key(id)
            if record and api_keys.matches(secret, record):
                return api_keys.grant_of(record)
        elif self.issuer:
            return await self.issuer.check(secret, chosen)
        raise refused(f"This credential is wrong, or has been revoked. {_MAKE_A_KEY}")

    async def _is_of_a_tenant(self, credential: bytes) -> bool:
        try:
            await self.sign_in(credential)
        except Failure as failure:
            if failure.code not in (Code.UNAUTHORIZED, Code.FORBIDDEN):
                raise
            return failure.code is Code.FORBIDDEN
        return True

    async def _admitted(self, grant: Grant) -> Admitted:
        terms = await self._directory.terms(grant.tenant)
        is_team = terms.team or self._tenants_are_teams
        return Admitted(
            grant.tenant,
            terms.limits,
            name=grant.name,
            read_only=grant.read_only,
            person=grant.person,
            admin=grant.admin,
            shares=terms.shared,
            grant=grant,
            member=(grant.tenant, grant.person) if grant.person and is_team else None,
        )

    def _without_tenant(self, grant: Grant) -> Admitted:
        return Admitted("", self._settings.limits, name=grant.name, grant=grant)


def _issuer(settings: Settings) -> "Issuer | None":
    if settings.oidc_issuer is None:
        for name, (variable, *_) in variables(Settings).items():
            is_about_tokens = name.startswith("oidc_") or name.endswith("_claim")
            if is_about_tokens and getattr(settings, name) != getattr(Settings(), name):
                raise misconfigured(f"{variable} does nothing without THOUGHTLINE_OIDC_ISSUER. Set both, or neither.")
        return None
    from thoughtline.access.oauth import Issuer  # Its libraries are slow to import, and most starts need none.

    return Issuer(settings.oidc_issuer, settings)
