"""The list of tenants, which expiry and the operator's commands go through."""

import time

from thoughtline.store import schema
from thoughtline.store.store import Store

ENROLMENT_SECONDS = 5
"""For so long, a worker takes it that a tenant which it has enrolled is still on the list."""


class Registry:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._enrolled: set[str] = set()
        self._enrolled_until = 0.0

    async def enrol(self, tenant: str) -> None:
        """Puts a tenant on the list. Call it before any write."""
        if (now := time.monotonic()) > self._enrolled_until:
            self._enrolled.clear()
            self._enrolled_until = now + ENROLMENT_SECONDS
        if tenant not in self._enrolled:
            due = (time.time() + (self._store.settings.session_ttl or 86_400)) * 1000
            await self._store.redis.call("ZADD", schema.TENANTS, "LT", int(due), tenant)
            self._enrolled.add(tenant)
