"""Records who did what in the audit trail. It names the actor, and merges repeated reads into one event."""

import logging
import time
from datetime import UTC, datetime
from typing import Literal

import msgspec

from thoughtline.access.grant import ANONYMOUS, COMMAND, GIVEN, ISSUER, OPERATOR, STDIO, Admitted
from thoughtline.access.recent import ENTRIES
from thoughtline.cache import Cache
from thoughtline.caller import Identity
from thoughtline.errors import Failure
from thoughtline.store.access.audit_trail import AuditTrail, Event, Kind
from thoughtline.store.store import Store

Action = Literal[
    "session.read",
    "session.export",
    "session.delete",
    "session.share",
    "session.unshare",
    "memory.share",
    "memory.unshare",
    "memory.delete",
    "scope.delete",
    "key.create",
    "key.revoke",
    "person.erase",
    "tenant.set",
    "tenant.share",
    "tenant.unshare",
    "tenant.erase",
    "tenant.prune",
    "tenant.export",
    "tenant.import",
]

MERGE_SECONDS = 60
"""A worker records an actor's reads of one session at most this often, since a page reads it again and again."""

_VIA = {ISSUER: "token", OPERATOR: "operator key", COMMAND: "command", STDIO: "stdio", ANONYMOUS: "no credential"}

log = logging.getLogger(__name__)


class Audit:
    def __init__(self, store: Store) -> None:
        self._trail = AuditTrail(store)
        self._merged_until: Cache[tuple[str, ...], float] = Cache(ENTRIES)

    async def record(self, identity: Identity, action: Action, target: str, *, tenant: str | None = None) -> None:
        """`target` is an id or a digest, and never users' text. An operator has no tenant, and so passes `tenant`.

        This never fails, since that would hide an act that has happened. If Redis refuses the event, it is logged.
        """
        source = identity.grant.source if isinstance(identity, Admitted) else COMMAND
        via = _VIA.get(source) or f"key {source[: len(GIVEN) + 12]}"
        actor = identity.person or identity.name or (source if source in _VIA else via)
        event = Event(datetime.now(UTC), tenant or identity.tenant, actor, action, target, via)
        read = (event.tenant, actor, via, target) if action == "session.read" else None
        if read and time.monotonic() < (self._merged_until.get(read) or 0):
            return
        if read:
            self._merged_until.put(read, time.monotonic() + MERGE_SECONDS, 1)
        try:
            await self._trail.add(_kind(source, action), event)
        except Failure:
            log.error("Redis did not confirm an audit event", extra={"fields": {"event": msgspec.to_builtins(event)}})
            if read:
                self._merged_until.drop(read)


def _kind(source: str, action: Action) -> Kind:
    if action in ("session.read", "session.export"):
        return "reads"
    return "operators" if source in (OPERATOR, COMMAND) else "changes"
