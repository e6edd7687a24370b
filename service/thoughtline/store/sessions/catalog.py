"""A tenant's sessions as a whole: reads many at once, counts them, walks them and removes them."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from thoughtline.caller import Identity
from thoughtline.store import damage, schema
from thoughtline.store.sessions import codec, lists, scripts
from thoughtline.store.sessions.converter import Converter
from thoughtline.store.sessions.lists import Listed, Lists, scored
from thoughtline.store.sessions.session import Session
from thoughtline.store.store import Store
from thoughtline.store.tenant import tenant_of

REMOVE_BATCH = 100
WALK_PAGE = 1000
MAX_SCOPES = 1000


class ScopeSessions(NamedTuple):
    sessions: int
    written: int
    """When one of them was last written (µs)."""


class Catalog:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.converter = Converter(store)

    async def sessions(self, identity: Identity, ids: Sequence[str]) -> list[Session]:
        """Those of some listed sessions that still exist, and that `identity` may see."""
        found = await self.read(identity.tenant, ids)
        return [session for session in found if session.head.filing.is_visible_to(identity)]

    async def read(self, tenant: str, ids: Sequence[str], damaged: set[str] | None = None) -> list[Session]:
        """Whoever they belong to. A damaged one is left out, so that it spoils no list, and is added to `damaged`."""
        keys, vault = schema.of(tenant), self._store.vault
        commands = [("HMGET", keys.session(id), "version", "head", "name", "audience", "review") for id in ids]
        rows = await self._store.redis.pipeline(keys.state, commands, skip_damaged=True)
        if old := [id for id, row in zip(ids, rows, strict=True) if row and row[0] and not row[3]]:
            await self.converter.convert(tenant, old)
            rows = await self._store.redis.pipeline(keys.state, commands, skip_damaged=True)
        sessions = []
        for id, row in zip(ids, rows, strict=True):
            if row is None or any(row):
                with damage.skipped(id, damaged):
                    key = keys.session(id)
                    version, sealed, name, audience, review = (field or b"" for field in row or [None] * 5)
                    head, reviewed = codec.open_head(vault, sealed, key), codec.open_review(vault, review, key)
                    sessions.append(
                        Session(keys, head, version.decode(), name.decode(), audience.decode(), 0, reviewed)
                    )
        return sessions

    async def exists(self, identity: Identity, session_id: str) -> bool:
        """Whether there is such a session for `identity` to see, even if it is damaged."""
        return await self._owner(identity, session_id) is not None

    async def is_removable(self, identity: Identity, session_id: str) -> bool | None:
        """`None` if it does not exist for `identity`. The session is not opened, so a damaged one can be deleted."""
        owner = await self._owner(identity, session_id)
        return None if owner is None else identity.sees_all or owner in ("", lists.viewer(self._store, identity))

    async def count(self, identity: Identity, *, within_seconds: float | None = None) -> int:
        """How many sessions `identity` may see, or how many of those were written to lately."""
        names = Lists(self._store, identity.tenant)
        since = "-inf" if within_seconds is None else int((time.time() - within_seconds) * 1e6)
        keys = [*map(names.key, lists.audiences(self._store, identity)), *schema.of(identity.tenant).unconverted]
        return sum(await names.read([("ZCOUNT", key, since, "+inf") for key in keys]))

    async def stored_bytes(self, identity: Identity) -> int:
        """What the tenant stores, less what other people own."""
        own = f"owned:{self._store.vault.person(identity.tenant, identity.person)}"
        fields = await self._store.redis.call("HMGET", schema.of(identity.tenant).state, "bytes", "owned", own)
        stored, owned, owned_by_caller = (int(field or 0) for field in fields)
        return stored if identity.sees_all else stored - owned + owned_by_caller

    async def scopes(self, identity: Identity) -> dict[str, ScopeSessions]:
        """Up to `MAX_SCOPES` scopes in which `identity` may see sessions. A scope's name is read from its latest."""
        names, audiences = Lists(self._store, identity.tenant), lists.audiences(self._store, identity)
        (known,) = await names.read([("SMEMBERS", schema.of(identity.tenant).session_scopes)])
        seen = [name for name in sorted(map(bytes.decode, known)) if name.partition("/")[0] in audiences][:MAX_SCOPES]
        reads = [
            read for key in map(names.key, seen) for read in (("ZCARD", key), ("ZRANGE", key, -1, -1, "WITHSCORES"))
        ]
        replies = await names.read(reads)
        latest = {
            each.id: (size, each.written)
            for size, top in zip(replies[::2], replies[1::2], strict=True)
            for each in scored(top)
        }
        sizes, written = Counter[str](), dict[str, int]()
        for session in await self.sessions(identity, list(latest)):
            scope, (size, when) = session.head.filing.scope, latest[session.head.id]
            sizes[scope] += size
            written[scope] = max(when, written.get(scope, 0))
        return {scope: ScopeSessions(size, written[scope]) for scope, size in sizes.items()}

    async def written_after(self, tenant: str, name: str, after: int, count: int) -> tuple[list[Listed], int]:
        """Up to `count` sessions of a list that were last written after a time, earliest first; and the list's size."""
        names = Lists(self._store, tenant)
        key = names.key(name)
        found, size = await names.read(
            [("ZRANGEBYSCORE", key, f"({after}", "+inf", "WITHSCORES", "LIMIT", 0, count), ("ZCARD", key)]
        )
        return scored(found), size

    async def walk(self, tenant: str, name: str = lists.ALL) -> list[Listed]:
        """A whole list, earliest written first. A write only ever moves a session later, so this misses none."""
        await self.converter.convert_all(tenant)
        written: dict[str, int] = {}
        after = -1
        while True:
            page, _ = await self.written_after(tenant, name, after, WALK_PAGE)
            written.update((each.id, each.written) for each in page)
            if len(page) < WALK_PAGE:
                return sorted(Listed(when, id) for id, when in written.items())
            after = page[-1].written - 1  # The next page starts with any others of the same microsecond.

    async def remove(self, tenant: str, ids: Sequence[str], *, idle_seconds: float = 0) -> int:
        """Deletes those of up to `REMOVE_BATCH` sessions that have been idle so long, and returns how many."""
        redis, idle_ms = self._store.redis, int(idle_seconds * 1000)
        return await scripts.remove(
            redis, tenant=tenant_of(self._store, tenant), idle_ms=idle_ms, expired_by=None, ids=ids
        )

    async def _owner(self, identity: Identity, id: str) -> str | None:
        """The digest of a session's owner, or "" if it has none; `None` if `identity` cannot see it."""
        keys = schema.of(identity.tenant)
        reads = [
            ("EXISTS", keys.session(id), keys.thoughts(id)),
            ("HGET", keys.listed, id),
            ("HGET", keys.session(id), "owner"),
        ]
        exists, names, owner = await self._store.redis.pipeline(keys.state, reads, skip_damaged=True)
        audience = names.decode().partition(" ")[0] if names else lists.SHARED
        return (
            (owner or b"").decode()
            if exists and lists.is_seen_by(lists.viewer(self._store, identity), audience)
            else None
        )
