"""Erases a person."""

import asyncio

import msgspec

from thoughtline.access.directory import FRESH_SECONDS
from thoughtline.access.grant import checked_name
from thoughtline.administration import keys, tenants
from thoughtline.caller import Identity
from thoughtline.errors import Code, Failure
from thoughtline.service import Service
from thoughtline.store.access import rate_limits


class ErasedPerson(msgspec.Struct):
    sessions: int
    thoughts: int
    """Those in sessions that others wrote to as well. Their steps remain, without their text."""
    memories: int
    keys: int


async def erase(service: Service, operator: Identity, tenant: str, person: str) -> ErasedPerson:
    """Revokes a person's keys, and erases all that they wrote. The audit trail keeps their name."""
    checked_name(person, "A person's name")
    records = [record for record in await keys.of_tenant(service, checked_name(tenant)) if record.person == person]
    # The event comes first, so that an erasure that is interrupted is on record too.
    await service.audit.record(operator, "person.erase", person, tenant=tenant)
    if records:
        await keys.revoke_all(service, operator, records)
        await asyncio.sleep(2 * FRESH_SECONDS)  # Until every worker refuses the keys, and their last writes are in.
    erased = await tenants.erasure(service).erase_person(tenant, person)
    await service.connections.erase(tenant, person)
    await rate_limits.forget(service.store, rate_limits.of_person(service.store, tenant, person))
    if not (records or erased):
        raise Failure(
            Code.NOT_FOUND,
            "This tenant has nothing of such a person. The name must be exactly that of `--person`, or the token's "
            "subject, which `author` shows.",
        )
    return ErasedPerson(*erased or (0, 0, 0), keys=len(records))
