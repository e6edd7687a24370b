"""Reads a tenant's feed from its stream, which is the truth, and looks up what its events refer to."""

from thoughtline.store import damage, schema
from thoughtline.store.feed import events
from thoughtline.store.feed.delivery import Delivery
from thoughtline.store.feed.events import START, Event, EventId
from thoughtline.store.redis.client import Command
from thoughtline.store.sessions import codec
from thoughtline.store.sessions.catalog import Catalog
from thoughtline.store.sessions.lists import SHARED, is_seen_by
from thoughtline.store.store import Store

RECORDS_A_READ = 64


class Backlog:
    def __init__(self, store: Store, catalog: Catalog) -> None:
        self.store = store
        self._catalog = catalog

    async def tip(self, tenant: str) -> EventId:
        """The id of the latest event."""
        return _parse_tip(await self.store.redis.call("HGET", schema.of(tenant).state, "tip"))

    async def after(self, tenant: str, cursor: EventId) -> list[Event] | None:
        """Some of the events that follow `cursor`, or `None` if the feed cannot go on from there."""
        tenant_keys = schema.of(tenant)
        tip, rows = await self.store.redis.pipeline(
            tenant_keys.feed,
            [
                ("HGET", tenant_keys.state, "tip"),
                ("XRANGE", tenant_keys.feed, cursor.position + 1, "+", "COUNT", RECORDS_A_READ),
            ],
            skip_damaged=True,
        )
        if not rows:
            return [] if _parse_tip(tip) == cursor else None
        found: list[Event] = []
        for _, fields in rows:
            following = follow(fields[-1], found[-1].id if found else cursor)
            if not following:
                break
            found += following
        await self.name_branches(tenant, found)
        return found or None

    async def name_branches(self, tenant: str, found: list[Event]) -> None:
        unnamed = [event for event in found if event.branch is None]
        if unnamed:
            sessions = await self._catalog.read(tenant, list({event.session_id for event in unnamed}))
            branches = {session.head.id: session.head.branches for session in sessions}
            for event in unnamed:
                if event.branch_index < len(known := branches.get(event.session_id, ())):
                    event.branch = known[event.branch_index].name

    async def add_entries(self, tenant: str, delivery: Delivery, viewer: str) -> None:
        """Gives each event its thought; `None` where it has none, or that is deleted, damaged or no longer shared."""
        keys, vault = schema.of(tenant), self.store.vault
        wanted = [event for event in delivery.events if event.kind in ("thoughtProcessed", "findingsAdded")]
        commands: list[Command] = []
        for event in wanted:
            commands.append(("XRANGE", keys.thoughts(event.session_id), event.step, event.step))
            commands.append(("HMGET", keys.session(event.session_id), "audience", "review", "owner"))
        replies = await self.store.redis.pipeline(keys.feed, commands, skip_damaged=True)
        entries = {}
        for event, rows, fields in zip(wanted, replies[::2], replies[1::2], strict=True):
            if rows and fields and is_seen_by(viewer, fields[0].decode() if fields[0] else SHARED):
                with damage.skipped(event.session_id):
                    entry = codec.open_entry(vault, rows[0][1][-1], keys.thoughts(event.session_id))
                    reviewed = codec.open_review(vault, fields[1], keys.session(event.session_id))
                    entries[event.id] = codec.with_review(entry, reviewed)
                if fields[2]:
                    delivery.owners[event.session_id] = fields[2].decode()
        delivery.entries = [entries.get(event.id) for event in delivery.events]


def follow(record: bytes, cursor: EventId) -> list[Event] | None:
    """The events of `record` that come after `cursor`, or `None` if the record does not hold that id."""
    try:
        before, found = events.parse(record)
    except ValueError:
        return None
    known = cursor.position - before.position
    if 0 <= known <= len(found) and cursor == (found[known - 1].id if known else before):
        return found[known:]
    return None


def _parse_tip(stored: bytes | None) -> EventId:
    return (stored and EventId.parse(stored.decode())) or START
