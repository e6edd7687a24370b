"""What a subscriber wants of a feed, and what it gets at once."""

from collections.abc import Callable, Hashable
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar

from thoughtline.store.feed.events import Event, EventId
from thoughtline.store.sessions.lists import is_seen_by
from thoughtline.thinking.thought import Entry

T = TypeVar("T")

MAX_EVENTS = 1024
MAX_EVENTS_WITH_TEXT = 16
MAX_CHARACTERS = 2**17


class Delivery:
    """Subscribers with the same view and cursor share one, and so render it only once."""

    __slots__ = ("_rendered", "cursor", "entries", "events", "owners", "reset")

    def __init__(self, events: list[Event], cursor: EventId, *, reset: bool = False) -> None:
        self.events = events
        """Empty for a heartbeat."""
        self.cursor = cursor
        """Where to resume after this."""
        self.reset = reset
        """Events were missed, so the subscriber must read again."""
        self.entries: list[Entry | None] = []
        """For a subscription with text, the thought of each event."""
        self.owners: dict[str, str] = {}
        """The digest of the owner of each session that those thoughts are from, if it has one."""
        self._rendered: dict[Hashable, Any] = {}

    def rendered(self, render: Callable[["Delivery"], T]) -> T:
        if render not in self._rendered:
            self._rendered[render] = render(self)
        return self._rendered[render]  # type: ignore[no-any-return]


class View(NamedTuple):
    viewer: str
    """The widest audience that the subscriber belongs to."""
    topic: str | None
    """A session's id or a name's digest, to get only its events."""
    with_text: bool

    def delivery(self, found: list[Event], cursor: EventId) -> Delivery:
        """The first events of `found`, which follows `cursor`, that are for this view and fit in one delivery."""
        viewer, topic, with_text = self
        chosen = [
            event
            for event in found
            if is_seen_by(viewer, event.audience) and topic in (None, event.session_id, event.name)
        ]
        most = MAX_EVENTS
        if with_text:
            sizes = accumulate(event.characters for event in chosen[:MAX_EVENTS_WITH_TEXT])
            most = max(1, sum(size <= MAX_CHARACTERS for size in sizes))
        if len(chosen) > most:
            return Delivery(chosen[:most], chosen[most - 1].id)
        return Delivery(chosen, found[-1].id if found else cursor)
