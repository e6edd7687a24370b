"""Makes, lists and revokes API keys."""

import asyncio
import contextlib
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from thoughtline.access import api_keys
from thoughtline.access.directory import FRESH_SECONDS
from thoughtline.access.grant import checked_name
from thoughtline.administration import amounts
from thoughtline.caller import DEFAULT_TENANT, Identity
from thoughtline.decoding import VERBATIM
from thoughtline.errors import Code, Failure
from thoughtline.service import Service
from thoughtline.store.access.api_keys import KeyRecord, StoredKeys
from thoughtline.store.access.tenants import Tenants


def _read_expiry(value: Any) -> datetime:
    return amounts.deadline(str(value))


class Options(msgspec.Struct, rename="camel"):
    """A blank `person` or `expires` is refused, since taking it as left out would make a wider key than was meant."""

    name: Annotated[str | None, Meta(description="What the key is for")] = None
    person: Annotated[str | None, Meta(description="Who holds the key"), VERBATIM] = None
    admin: Annotated[bool, Meta(description="Whether the key sees all of its tenant")] = False
    read_only: bool = False
    expires: Annotated[
        Any,
        Meta(description="A length of time, such as 90d, or a date", extra={"read": _read_expiry}),
        VERBATIM,
    ] = None


class MadeKey(msgspec.Struct, omit_defaults=True):
    id: str
    key: str
    warnings: list[str] = []


class KeyListing(msgspec.Struct, rename="camel"):
    id: str
    tenant: str
    name: str | None
    person: str | None
    admin: bool
    read_only: bool
    created_at: datetime
    expires_at: datetime | None
    last_used_at: datetime | None
    """To within a minute."""


async def create(service: Service, operator: Identity, tenant: str, options: Options) -> MadeKey:
    name = checked_name(options.name, "A key's name") if options.name else None
    person = None if options.person is None else checked_name(options.person, "A person's name")
    key, record = api_keys.mint(checked_name(tenant), name, options.expires, options.read_only, person, options.admin)
    stored = StoredKeys(service.store)
    others = await stored.all()
    tenants = await Tenants(service.store).names() | {other.tenant for other in others}
    warnings = _case_warnings("tenant", tenant, tenants)
    if person:
        warnings += _case_warnings(
            "person", person, {each.person for each in others if each.tenant == tenant and each.person}
        )
    if not await stored.is_closed():
        await stored.close()
        await asyncio.sleep(FRESH_SECONDS)  # By then every worker has learnt that the store is closed.
        warnings.append(_closing_notice(service))
    await stored.add(record)
    await service.audit.record(operator, "key.create", record.id, tenant=tenant)
    if person:
        await _count_people(service, tenant)
    return MadeKey(record.id, key, warnings)


async def of_tenant(service: Service, tenant: str | None) -> list[KeyRecord]:
    """Oldest first. `None` stands for every tenant."""
    return [record for record in await StoredKeys(service.store).all() if tenant in (None, record.tenant)]


async def listing(service: Service, tenant: str | None) -> list[KeyListing]:
    records = await of_tenant(service, tenant)
    used: dict[str, datetime] = {}
    for name in {record.tenant for record in records}:
        used |= await StoredKeys(service.store).last_used(name)
    return [
        KeyListing(
            key.id,
            key.tenant,
            key.name,
            key.person,
            key.admin,
            key.read_only,
            key.created,
            key.expires,
            used.get(key.id),
        )
        for key in records
    ]


async def revoke(service: Service, operator: Identity, id: str, tenant: str | None = None) -> str:
    """Takes a key's id or a whole key, and returns the id. With `tenant`, only a key of that tenant will do."""
    stored, id = StoredKeys(service.store), id.removeprefix("tlk_").partition("_")[0]
    try:
        record = await stored.find(id)
    except Failure as failure:
        if failure.code is not Code.DAMAGED:
            raise
        await stored.remove(id)  # Its tenant cannot be read, so there is no audit trail to record this in.
        return id
    if record is None or tenant not in (None, record.tenant):
        where = "GET /api/admin/tenants/{tenant}/keys" if tenant else "`thoughtline keys list`"
        raise Failure(Code.NOT_FOUND, f"There is no key with this id. {where} shows them.")
    await revoke_all(service, operator, [record])
    return record.id


async def revoke_all(service: Service, operator: Identity, records: Sequence[KeyRecord]) -> None:
    stored = StoredKeys(service.store)
    for record in records:
        await stored.remove(record.id)
        await service.audit.record(operator, "key.revoke", record.id, tenant=record.tenant)
    # The keys are revoked by now. The clean-up needs the tenant's shard, and must not fail the call if that is away.
    with contextlib.suppress(Failure):
        for record in records:
            await stored.forget_use(record.tenant, record.id)
        for tenant in {record.tenant for record in records if record.person}:
            await _count_people(service, tenant)


async def _count_people(service: Service, tenant: str) -> None:
    """A person's rate limit binds only in a team, so the workers must know whether the tenant is one."""
    tenants = Tenants(service.store)
    is_team = len({record.person for record in await of_tenant(service, tenant) if record.person}) > 1
    if is_team != (await tenants.terms(tenant)).team:
        await tenants.change(tenant, {"team": 1 if is_team else None})


def _case_warnings(what: str, name: str, known: set[str]) -> list[str]:
    return [
        f"The {what} `{other}` exists already, and differs from `{name}` only in letter case. They share nothing: "
        "if you meant that one, revoke this key."
        for other in sorted(known)
        if other != name and other.casefold() == name.casefold()
    ]


def _closing_notice(service: Service) -> str:
    if service.settings.allow_anonymous:
        return "This is the first key. Requests without one still pass where THOUGHTLINE_ALLOW_ANONYMOUS is set."
    return (
        "This is the first key: from now on, every node refuses HTTP requests without credentials. "
        f"What they stored belongs to the tenant `{DEFAULT_TENANT}`."
    )
