"""Reads the audit trail."""

import msgspec

from thoughtline.service import Service
from thoughtline.store.access.audit_trail import AuditTrail, Event


class AuditPage(msgspec.Struct, rename="camel", omit_defaults=True):
    events: list[Event]
    next_cursor: str | None = None


async def page(
    service: Service, tenant: str | None, target: str | None, limit: int, before: int | None = None
) -> AuditPage:
    """The newest events before a cursor, of one tenant and about one target where those are given."""
    events = await AuditTrail(service.store).latest(tenant, target, before, limit + 1)
    return AuditPage(events[:limit], str(events[limit - 1].micros) if len(events) > limit else None)
