"""The rate limits that a request counts against: those of its address, its person and its tenant."""

from functools import partial

from thoughtline.access.grant import Admitted
from thoughtline.access.meter import Meter
from thoughtline.caller import Identity
from thoughtline.store.access import rate_limits
from thoughtline.store.store import Store

ADDRESS_SECONDS = 15 * 60


class Allowance:
    def __init__(self, store: Store) -> None:
        self._settings = store.settings
        self._tenants = Meter(
            store,
            rate_limits.of_tenant,
            60,
            "This tenant may make {} requests a minute (THOUGHTLINE_TENANT_REQUESTS_PER_MINUTE).",
        )
        self._people: Meter[tuple[str, str]] = Meter(
            store,
            lambda member: rate_limits.of_person(store, *member),
            60,
            "A person may make {} requests a minute (THOUGHTLINE_PERSON_REQUESTS_PER_MINUTE).",
            blocks=100,
        )
        self._addresses: Meter[str] = Meter(
            store,
            partial(rate_limits.of_address, store, "requests"),
            ADDRESS_SECONDS,
            "An address may make {} requests in 15 minutes (THOUGHTLINE_ADDRESS_REQUESTS).",
        )
        self._failures: Meter[str] = Meter(
            store,
            partial(rate_limits.of_address, store, "failures"),
            ADDRESS_SECONDS,
            "This credential is wrong, and an address may fail {} times in 15 minutes (THOUGHTLINE_ADDRESS_FAILURES).",
        )

    async def count(self, identity: Identity) -> None:
        """Counts one request. The tenant comes last, so that what a person is refused costs the team nothing."""
        limits = identity.limits
        if type(identity) is Admitted:
            if identity.address and (limit := self._settings.address_requests):
                await self._addresses.count(identity.address, limit)
            if (member := identity.member) and not self._people.spend(member, limits.person_requests_per_minute):
                await self._people.count(member, limits.person_requests_per_minute)
        if not self._tenants.spend(identity.tenant, limits.tenant_requests_per_minute):
            await self._tenants.count(identity.tenant, limits.tenant_requests_per_minute)

    async def count_failure(self, address: str) -> None:
        await self._failures.count(address, self._settings.address_failures)
