"""Follows a tenant's feed, or one session's part of it, and prints what happens."""

import asyncio
from collections.abc import Iterable
from typing import Any

import click
import msgspec

from thoughtline.caller import Identity
from thoughtline.cli.screen import Screen
from thoughtline.errors import Code, Failure
from thoughtline.exports import terminal
from thoughtline.service import Service
from thoughtline.store.feed.delivery import Delivery
from thoughtline.store.feed.events import Event, EventId, describe
from thoughtline.thinking.address import Address
from thoughtline.thinking.thought import Entry
from thoughtline.tools.reading import no_session, record_reads

RETRY_SECONDS = 1

_NOTICES = {
    "sessionCompleted": "is completed",
    "sessionUpdated": "was updated",
    "findingsAdded": "has new findings",
    "sessionDeleted": "was deleted",
    "sessionExpired": "has expired",
    "branchSwitched": "switched to",
}


class Tail:
    def __init__(self, service: Service, identity: Identity, address: Address | None, as_json: bool) -> None:
        self._service = service
        self._identity = identity
        self._address = address
        self._as_json = as_json
        self._screen = Screen()
        self._shown: dict[str, int] = {}
        """The last step that was printed before the feed took over. The feed may repeat some."""
        self._is_away = False

    async def follow(self, latest: int) -> None:
        """Prints a session's `latest` thoughts first. Ends only when a session that was given by its id is gone."""
        self._cursor: EventId = await self._service.feed.backlog.tip(self._identity.tenant)
        if self._address:
            await self._look_back(self._address, latest)
        click.echo("Waiting for thoughts. Press Ctrl+C to stop.", err=True)
        while True:
            try:
                return await self._listen()
            except Failure as failure:
                if failure.code is not Code.UNAVAILABLE:
                    raise
                if not self._is_away:
                    click.echo("Redis is away. Trying again until it is back.", err=True)
                self._is_away = True
                await asyncio.sleep(RETRY_SECONDS)

    async def _look_back(self, address: Address, latest: int) -> None:
        session = await self._service.sessions.load(self._identity, address)
        if session:
            head = session.head
            async for entries in self._service.history.entries(session, skip=max(0, head.steps - latest)):
                self._print_thoughts(head.id, entries)
            self._shown[head.id] = head.steps
        elif address.kind == "id":
            raise no_session(address)

    async def _listen(self) -> None:
        topic = self._service.sessions.topic(self._identity, self._address)
        async with self._service.feed.subscribe(
            self._identity, self._cursor, topic=topic, with_text=True
        ) as deliveries:
            self._is_away = False
            async for delivery in deliveries:
                await record_reads(self._service, self._identity, delivery)
                self._print(delivery)
                self._cursor = delivery.cursor
                gone = [
                    each.session_id for each in delivery.events if each.kind in ("sessionDeleted", "sessionExpired")
                ]
                if topic in gone:
                    return

    def _print(self, delivery: Delivery) -> None:
        if delivery.reset:
            self._shown.clear()
            self._print_notice(
                {"event": "reset"}, "Some events were missed. `thoughtline show` prints a whole session."
            )
        for event, entry in zip(delivery.events, delivery.entries, strict=True):
            if event.kind in _NOTICES:
                self._print_event(event, entry)
            elif entry and entry.step > self._shown.get(event.session_id, 0):
                self._print_thoughts(event.session_id, [entry])

    def _print_thoughts(self, session_id: str, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if self._as_json:
                self._screen.json({"event": "thoughtProcessed", "sessionId": session_id, **msgspec.to_builtins(entry)})
            else:
                self._screen.draw(terminal.arrival(session_id, entry, self._screen.width))

    def _print_event(self, event: Event, entry: Entry | None) -> None:
        fields = msgspec.to_builtins(describe(event, entry))
        self._print_notice(fields, f"{event.session_id} {_NOTICES[event.kind]} {fields.get('branch') or ''}".strip())
        if not self._as_json:
            for finding in fields.get("findings", ()):
                self._screen.draw([terminal.notice(f"step {event.step}, {finding['kind']}: {finding['message']}")])

    def _print_notice(self, fields: dict[str, Any], words: str) -> None:
        if self._as_json:
            self._screen.json(fields)
        else:
            self._screen.draw([terminal.notice(words)])
