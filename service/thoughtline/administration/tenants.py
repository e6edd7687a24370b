"""Shows what tenants use, sets their terms, and erases their data."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from typing import NamedTuple

import msgspec

from thoughtline.access.grant import checked_name
from thoughtline.administration import amounts, keys
from thoughtline.caller import Identity
from thoughtline.decoding import BadValue, decode, is_absent
from thoughtline.errors import Code, Failure
from thoughtline.service import Service
from thoughtline.settings import Limits
from thoughtline.store.access import changes, rate_limits
from thoughtline.store.access.tenants import Tenants, Terms
from thoughtline.store.admin.erasure import Erasure

AT_ONCE = 50

Advance = Callable[[int], None]
"""A progress callback, which is told how many more sessions have been dealt with."""


class Use(NamedTuple):
    sessions: int
    bytes: int
    requests: int
    """The whole tenant's requests in the current minute, including those that workers have leased ahead."""


class Report(NamedTuple):
    tenant: str
    use: Use
    terms: Terms
    keys: int


class Erased(msgspec.Struct):
    sessions: int
    keys: int


def read_limit(limit: str, value: object) -> int | None:
    """A value for a field of `Limits`. `None` and `default` both stand for the nodes' setting."""
    text = str(value).strip()
    if value is None or text.lower() == "default":
        return None
    if is_absent(text):
        raise BadValue("must be a number, or `default`")
    try:
        number: int = getattr(decode(Limits, {limit: amounts.size(text) if "bytes" in limit else text}), limit)
    except Failure as failure:
        raise BadValue(failure.message.removeprefix(f"{limit} ")) from None
    return number


async def use_of(service: Service, identity: Identity) -> Use:
    """The sessions and bytes that an identity may know of, and its tenant's requests."""
    requests = await rate_limits.used(service.store, rate_limits.of_tenant(identity.tenant))
    return Use(await service.catalog.count(identity), await service.catalog.stored_bytes(identity), requests)


async def reports(service: Service, only: str | None = None) -> list[Report]:
    """A report on every tenant, in the order of their names, or on `only` one."""
    stored = Tenants(service.store)
    holders = Counter(record.tenant for record in await keys.of_tenant(service, only))
    names = [only] if only else sorted(await stored.names() | set(holders))

    async def report(name: str) -> Report:
        return Report(name, await _whole_use(service, name), await stored.terms(name), holders[name])

    found: list[Report] = []
    for first in range(0, len(names), AT_ONCE):
        found += await asyncio.gather(*map(report, names[first : first + AT_ONCE]))
    return found


async def set_terms(
    service: Service, operator: Identity, tenant: str, limits: Mapping[str, int | None], shared: bool | None
) -> Report:
    """Changes the limits that are given, and `shared` unless it is `None`."""
    await service.registry.enrol(checked_name(tenant))
    sharing = {} if shared is None else {"shared": 1 if shared else None}
    await Tenants(service.store).change(tenant, {**limits, **sharing})
    if limits:
        await service.audit.record(operator, "tenant.set", tenant, tenant=tenant)
    if sharing:
        await service.audit.record(operator, "tenant.share" if shared else "tenant.unshare", tenant, tenant=tenant)
    return (await reports(service, tenant))[0]


async def erase(service: Service, operator: Identity, tenant: str, advance: Advance = lambda _: None) -> Erased:
    """Revokes the tenant's stored keys, and erases its sessions, memories and terms. Its audit trail stays."""
    records, use = await keys.of_tenant(service, checked_name(tenant)), await _whole_use(service, tenant)
    if not (records or any(use) or tenant in await Tenants(service.store).names()):
        raise Failure(Code.NOT_FOUND, "There is no such tenant. `thoughtline tenants list` shows them.")
    # The event comes first, so that an erasure that is interrupted is on record too.
    await service.audit.record(operator, "tenant.erase", tenant, tenant=tenant)
    await keys.revoke_all(service, operator, records)
    async for removed in erasure(service).erase(tenant):
        advance(removed)
    await changes.clear(service.store)
    return Erased(use.sessions, len(records))


async def prune(
    service: Service, operator: Identity, tenants: Iterable[str], idle: timedelta, dry_run: bool, advance: Advance
) -> int:
    """Deletes the sessions that have been idle for so long, and returns their number."""
    total, seconds = 0, idle.total_seconds()
    for tenant in map(checked_name, tenants):
        found = (len(ids) async for ids in erasure(service).idle(tenant, seconds))
        before = total
        async for count in found if dry_run else erasure(service).prune(tenant, seconds):
            if count and total == before and not dry_run:
                await service.audit.record(operator, "tenant.prune", tenant, tenant=tenant)
            total += count
            advance(count)
    return total


def erasure(service: Service) -> Erasure:
    return Erasure(service.store, service.catalog, service.memories)


async def _whole_use(service: Service, tenant: str) -> Use:
    return await use_of(service, Identity(tenant, service.settings.limits, admin=True))
