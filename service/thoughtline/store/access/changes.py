"""The log of changes of access: which API keys were revoked, and which tenants got new terms.

One read of it tells a worker which of its cached keys and terms are out of date, however many it has.
"""

import secrets
from typing import Literal, NamedTuple, TypedDict

from thoughtline.store.access import scripts
from thoughtline.store.access.keys import CHANGES
from thoughtline.store.store import Store

KEPT = 200


class Change(NamedTuple):
    kind: str
    name: str
    """The id of a key, or the name of a tenant."""


class Announcement(TypedDict):
    changes: str
    change: str
    kept: int
    publish: str


def announcement(store: Store, kind: Literal["key", "tenant", "all"], name: str) -> Announcement:
    """The arguments of announce.lua."""
    publish = store.redis.topology.publish
    return Announcement(changes=CHANGES, change=f"{secrets.token_hex(8)} {kind} {name}", kept=KEPT, publish=publish)


async def announce_tenant(store: Store, tenant: str) -> None:
    await scripts.announce(store.redis, **announcement(store, "tenant", tenant))


async def clear(store: Store) -> None:
    """Empties the log, so that it names no erased tenant, and has the workers read everything again."""
    arguments = announcement(store, "all", "")
    arguments["kept"] = 1
    await scripts.announce(store.redis, **arguments)


class ChangeLog:
    """Reads the log from where this reader last stopped."""

    def __init__(self, store: Store) -> None:
        self._redis = store.redis
        self._latest: bytes | None = None

    async def read(self) -> list[Change] | None:
        """The changes since the last read. `None` means that the log no longer reaches back, so anything may be new."""
        if await self._redis.call("LINDEX", CHANGES, 0) == self._latest:
            return []
        entries: list[bytes] = await self._redis.call("LRANGE", CHANGES, 0, -1)
        seen, self._latest = self._latest, next(iter(entries), None)
        if seen in entries:
            entries = entries[: entries.index(seen)]
        elif seen or len(entries) >= KEPT:
            return None
        changes = [Change(*entry.decode().split(" ", 2)[1:]) for entry in entries]
        return None if any(change.kind == "all" for change in changes) else changes
