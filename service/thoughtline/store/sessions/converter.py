"""Converts sessions of format 1, one at a time and while the service runs.

The lists of format 1 are the record of what is left to do, so the work can stop anywhere, and it includes whatever an
old node writes in its last second. A session is converted when it is first read or listed, or else by the sweep. Its
thoughts stay as they are; only its head is made anew, from them.
"""

import asyncio
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from thoughtline.errors import Code, Failure
from thoughtline.store import damage, schema
from thoughtline.store.feed import events
from thoughtline.store.sessions import codec, scripts
from thoughtline.store.sessions.history import History
from thoughtline.store.sessions.lists import ALL, SHARED, Lists
from thoughtline.store.sessions.session import Session
from thoughtline.store.store import Store
from thoughtline.store.tenant import tenant_of
from thoughtline.thinking.head import Head
from thoughtline.thinking.replay import replayed

BATCH = 100
_AT_ONCE = 20


class Converter:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._history = History(store)

    async def convert(self, tenant: str, ids: Sequence[str]) -> None:
        """One that changes meanwhile stays unconverted, and is met again."""
        keys, redis = schema.of(tenant), self._store.redis
        for first in range(0, len(ids), _AT_ONCE):
            some = ids[first : first + _AT_ONCE]
            reads = [("HMGET", keys.session(id), "version", "head", "audience") for id in some]
            rows = await redis.pipeline(keys.state, reads, skip_damaged=True)
            made = [self._conversion(tenant, id, *(row or [None] * 3)) for id, row in zip(some, rows, strict=True)]
            conversions = await asyncio.gather(*made)
            await scripts.convert(
                redis, tenant=tenant_of(self._store, tenant), version=events.new_version(), conversions=conversions
            )

    async def convert_some(self, tenant: str) -> bool:
        """Converts the latest sessions that need it, and says whether there were any."""
        keys = schema.of(tenant)
        pages = await self._store.redis.pipeline(keys.state, [("ZRANGE", key, -BATCH, -1) for key in keys.unconverted])
        await self.convert(tenant, [id.decode() for page in pages for id in page])
        return any(pages)

    async def convert_all(self, tenant: str) -> None:
        while await self.convert_some(tenant):
            pass

    async def _conversion(
        self, tenant: str, id: str, version: bytes | None, sealed: bytes | None, audience: bytes | None
    ) -> scripts.Conversion:
        keys, vault = schema.of(tenant), self._store.vault
        conversion = scripts.Conversion(keys.session(id), id, (version or b"").decode(), b"", f"{SHARED} {ALL}")
        if sealed and not audience:
            with damage.skipped(id):
                old = vault.decode(_unpack_old_head, sealed, conversion.session)
                head = await self._completed(Session(keys, old, "", "", SHARED))
                conversion.head = codec.seal_head(vault, head, conversion.session)
                conversion.lists = Lists(self._store, tenant).of(head)
        return conversion

    async def _completed(self, old: Session) -> Head:
        """The old head, with the fields that format 2 adds. If a thought is damaged, those before it must do."""
        head, index_of = old.head, {name: index for index, name in enumerate(old.head.branch_names)}
        new = Head(head.id, head.author, head.created_at, head.created_at)
        try:
            async for entries in self._history.entries(old):
                for entry in entries:
                    new = replayed(new, entry, index_of[entry.branch], head.branches)
        except Failure as failure:
            if failure.code not in (Code.DAMAGED, Code.NOT_FOUND):
                raise
        return replace(
            head,
            default_title=new.default_title or head.default_title,
            numbers=new.numbers,
            last=head.steps,
            findings=new.findings,
            conclusion=new.conclusion if head.completed else "",
        )


def _unpack_old_head(packed: bytes) -> Head:
    """Format 1 has the same fields in the same order, but no tag and none of the last ones."""
    fields = msgspec.msgpack.decode(packed, type=list)
    return msgspec.convert([Head.__struct_config__.tag, *fields], Head)
