"""Fans a tenant's events out to this worker's subscribers.

A worker keeps one window of recent events for each tenant that is watched, and a subscriber is only a cursor. One that
falls out of the window reads the backlog in Redis, and one that falls out of that is told to read again. So a slow
subscriber costs no memory, and none ever has a silent gap.
"""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator, Callable, Hashable
from functools import partial
from typing import Any, TypeVar

from thoughtline.errors import Failure
from thoughtline.singleflight import SingleFlight
from thoughtline.store import schema
from thoughtline.store.feed.backlog import Backlog, follow
from thoughtline.store.feed.events import Event, EventId
from thoughtline.store.redis.pubsub import PubSub
from thoughtline.thinking.thought import Entry

T = TypeVar("T")

WINDOW = 4096
MAX_DELIVERY = 1024
MAX_DELIVERY_WITH_TEXT = 16
MAX_UNREAD_RECORDS = 1024
CHECK_SECONDS = 2.0
"""How often the tip is compared with Redis's, since the last message can be lost with none after it to show that."""
HEARTBEAT_SECONDS = 15.0
REST_SECONDS_A_SUBSCRIBER = 30e-6
MAX_REST_SECONDS = 0.1
"""After reaching many subscribers the feed rests, so that writers get their turn and a burst goes out in few writes."""

log = logging.getLogger(__name__)


class Delivery:
    """What a subscriber gets at once. Subscribers at the same cursor share it, and so render it only once."""

    __slots__ = ("_rendered", "cursor", "entries", "events", "reset")

    def __init__(self, events: list[Event], cursor: EventId, *, reset: bool = False) -> None:
        self.events = events
        """Empty for a heartbeat."""
        self.cursor = cursor
        """Where to resume after this."""
        self.reset = reset
        """Events were missed, so the subscriber must read again."""
        self.entries: list[Entry | None] = []
        """For a subscription with text, the thought of each event."""
        self._rendered: dict[Hashable, Any] = {}

    def rendered(self, render: Callable[["Delivery"], T]) -> T:
        if render not in self._rendered:
            self._rendered[render] = render(self)
        return self._rendered[render]  # type: ignore[no-any-return]


class Subscription:
    __slots__ = ("_channel", "_topic", "_with_text", "beat_at", "cursor", "shortcut", "woken")

    def __init__(self, channel: "_Channel", cursor: EventId, topic: str | None, with_text: bool) -> None:
        self.cursor = cursor
        self.shortcut: Callable[[Delivery], bool] | None = None
        """Offered new events while the subscriber waits for them. If it takes them, the subscriber is not woken."""
        self.woken: asyncio.Future[EventId] | None = None
        self.beat_at = time.monotonic() + HEARTBEAT_SECONDS
        self._channel = channel
        self._topic = topic
        self._with_text = with_text

    def __aiter__(self) -> "Subscription":
        return self

    async def __anext__(self) -> Delivery:
        """The next events, a reset, or an empty delivery as a heartbeat."""
        channel = self._channel
        while True:
            if self.cursor == channel.tip:
                self.cursor = await channel.sleep(self, self._topic)
            if self.cursor != channel.tip:
                delivery = channel.recent(self.cursor, self._topic, self._with_text) or await self._from_backlog()
                self.cursor = delivery.cursor
                if delivery.events and self._with_text and not delivery.entries:
                    await channel.load_entries(delivery)
                if delivery.events or delivery.reset:
                    return delivery
            if (now := time.monotonic()) >= self.beat_at:
                self.beat_at = now + HEARTBEAT_SECONDS
                return Delivery([], self.cursor)

    async def _from_backlog(self) -> Delivery:
        channel = self._channel
        found = await channel.backlog_after(self.cursor)
        if found is None:
            return Delivery([], await channel.backlog.tip(channel.tenant), reset=True)
        if not found:
            # At Redis's tip, which this worker has not heard of yet.
            await channel.catch_up()
        return _deliver(found, self.cursor, self._topic, self._with_text)


class _Channel:
    """One tenant's window, and the task that keeps it in step with Redis."""

    def __init__(self, tenant: str, backlog: Backlog, tip: EventId) -> None:
        self.tenant = tenant
        self.backlog = backlog
        self.tip = tip
        self.subscribers = 0
        self._before = tip
        self._window: list[Event] = []
        self._deliveries: dict[tuple[EventId, str | None, bool], Delivery] = {}
        self.backlog_after = SingleFlight(partial(backlog.after, tenant)).run
        """The subscribers of a node that has stopped all come back with the same few ids, so they share a read."""
        self.load_entries = SingleFlight(self._load_entries).run
        self._reached = 0
        self._sleepers: dict[str | None, set[Subscription]] = {}
        self._unread: list[bytes] = []
        self._doubt: asyncio.Event | None = None
        self._has_news = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        self.task = self._loop.create_task(self._keep_up())

    def hear(self, record: bytes | None) -> None:
        if record is None or len(self._unread) >= MAX_UNREAD_RECORDS:
            self._doubt = self._doubt or asyncio.Event()
        else:
            self._unread.append(record)
        self._has_news.set()

    async def catch_up(self) -> None:
        self.hear(None)
        assert self._doubt
        await self._doubt.wait()

    def sleep(self, subscription: Subscription, topic: str | None) -> asyncio.Future[EventId]:
        """Waits for an event on `topic` or a heartbeat, and gives the id up to which there was no such event."""
        subscription.woken = self._loop.create_future()
        self._sleepers.setdefault(topic, set()).add(subscription)
        return subscription.woken

    def forget(self, subscription: Subscription, topic: str | None) -> None:
        if sleepers := self._sleepers.get(topic):
            sleepers.discard(subscription)
            if not sleepers:
                del self._sleepers[topic]

    def recent(self, cursor: EventId, topic: str | None, with_text: bool) -> Delivery | None:
        delivery = self._deliveries.get((cursor, topic, with_text))
        if delivery is None:
            known = cursor.position - self._before.position
            if not 0 <= known < len(self._window) or cursor != (self._window[known - 1].id if known else self._before):
                return None
            delivery = _deliver(self._window[known : known + MAX_DELIVERY], cursor, topic, with_text)
            if len(self._deliveries) >= 64:
                self._deliveries.clear()
            self._deliveries[cursor, topic, with_text] = delivery
        return delivery

    async def _load_entries(self, delivery: Delivery) -> None:
        delivery.entries = await self.backlog.entries(self.tenant, delivery.events)

    async def _keep_up(self) -> None:
        self._tick()
        try:
            while True:
                await self._has_news.wait()
                self._has_news.clear()
                records, self._unread = self._unread, []
                doubt, self._doubt = self._doubt, None
                try:
                    if not await self._take(records) or doubt:
                        await self._read_backlog()
                except Failure:
                    await asyncio.sleep(CHECK_SECONDS / 4)  # Subscribers stay connected, and a later check catches up.
                except Exception:
                    log.exception("The feed could not catch up")
                finally:
                    if doubt:
                        doubt.set()
                rest, self._reached = min(self._reached * REST_SECONDS_A_SUBSCRIBER, MAX_REST_SECONDS), 0
                if rest > 0.001:
                    await asyncio.sleep(rest)
        finally:
            self._timer.cancel()

    def _tick(self) -> None:
        self._timer = self._loop.call_later(CHECK_SECONDS, self._tick)
        self.hear(None)
        self._deliveries.clear()
        now = time.monotonic()
        for topic, sleepers in list(self._sleepers.items()):
            self._wake(topic, [each for each in sleepers if each.beat_at <= now])

    async def _take(self, records: list[bytes]) -> bool:
        """Adds published records to the window, and says whether they all followed on from it."""
        found: list[Event] = []
        complete = True
        for record in records:
            following = follow(record, found[-1].id if found else self.tip)
            complete = complete and following is not None
            found += following or ()
        await self.backlog.name_branches(self.tenant, found)
        self._extend(found)
        return complete

    async def _read_backlog(self) -> None:
        while found := await self.backlog.after(self.tenant, self.tip):
            self._extend(found)
            if self._unread:
                return  # They show whether anything is still missing.
        if found is None:
            # Trimmed or rewritten. Each subscriber finds out from its own cursor whether it has missed anything.
            tip = await self.backlog.tip(self.tenant)
            for topic, sleepers in list(self._sleepers.items()):
                self._wake(topic, list(sleepers))
            self._window, self._deliveries, self._before, self.tip = [], {}, tip, tip

    def _extend(self, found: list[Event]) -> None:
        if not found:
            return
        for topic, events in self._by_topic(found).items():
            sleepers, delivery = self._sleepers[topic], Delivery(events, found[-1].id)
            self._reached += len(sleepers)
            is_short = len(events) <= MAX_DELIVERY
            self._wake(
                topic, [each for each in sleepers if not (is_short and each.shortcut and each.shortcut(delivery))]
            )
        self._window += found
        self.tip = found[-1].id
        self._deliveries.clear()
        if len(self._window) > 2 * WINDOW:
            self._before = self._window[-WINDOW - 1].id
            del self._window[:-WINDOW]

    def _by_topic(self, found: list[Event]) -> dict[str | None, list[Event]]:
        """The events of each topic that has sleepers."""
        chosen: dict[str | None, list[Event]] = {None: found} if None in self._sleepers else {}
        if len(self._sleepers) > len(chosen):
            for event in found:
                for topic in (event.session_id, event.name):
                    if topic in self._sleepers:
                        chosen.setdefault(topic, []).append(event)
        return chosen

    def _wake(self, topic: str | None, subscriptions: list[Subscription]) -> None:
        for subscription in subscriptions:
            self.forget(subscription, topic)
            if subscription.woken and not subscription.woken.done():
                subscription.woken.set_result(self.tip)


class Feed:
    def __init__(self, backlog: Backlog, pubsub: PubSub) -> None:
        self.backlog = backlog
        self._pubsub = pubsub
        self._channels: dict[str, _Channel] = {}

    @contextlib.asynccontextmanager
    async def subscribe(
        self, tenant: str, after: EventId | None = None, *, topic: str | None = None, with_text: bool = False
    ) -> AsyncIterator[Subscription]:
        """The events after `after`, or from now on. `topic` keeps those of one session id or one name's digest."""
        tip = await self.backlog.tip(tenant)
        channel = self._channels.get(tenant)
        if channel is None:
            channel = self._channels[tenant] = _Channel(tenant, self.backlog, tip)
            self._pubsub.subscribe(schema.of(tenant).feed, channel.hear)
        channel.subscribers += 1
        subscription = Subscription(channel, after or tip, topic, with_text)
        try:
            yield subscription
        finally:
            channel.forget(subscription, topic)
            channel.subscribers -= 1
            if not channel.subscribers:
                del self._channels[tenant]
                self._pubsub.unsubscribe(schema.of(tenant).feed)
                channel.task.cancel()


def _deliver(found: list[Event], cursor: EventId, topic: str | None, with_text: bool) -> Delivery:
    chosen = found if topic is None else [event for event in found if topic in (event.session_id, event.name)]
    most = MAX_DELIVERY_WITH_TEXT if with_text else MAX_DELIVERY
    if len(chosen) > most:
        return Delivery(chosen[:most], chosen[most - 1].id)
    return Delivery(chosen, found[-1].id if found else cursor)
