"""Fans a tenant's events out to this worker's subscribers.

A worker keeps one window of recent events for each tenant that is watched, and a subscriber is only a cursor. One that
falls out of the window reads the backlog in Redis, and one that falls out of that is told to read again. So a slow
subscriber costs no memory, and none ever has a silent gap.
"""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable, Iterable
from functools import partial

from thoughtline.caller import Identity
from thoughtline.errors import Failure
from thoughtline.singleflight import SingleFlight
from thoughtline.store import schema
from thoughtline.store.feed.backlog import Backlog, follow
from thoughtline.store.feed.delivery import MAX_EVENTS, Delivery, View
from thoughtline.store.feed.events import Event, EventId
from thoughtline.store.redis.pubsub import PubSub
from thoughtline.store.sessions import lists

WINDOW = 4096
MAX_UNREAD_RECORDS = 1024
CHECK_SECONDS = 2.0
MAX_CHECK_SECONDS = 900.0
"""The tip is compared with Redis's now and then, since the last message can be lost with none after it to show that.
The time between two checks backs off from the first figure to the second while nothing happens."""
HEARTBEAT_SECONDS = 15.0
REST_SECONDS_A_SUBSCRIBER = 30e-6
MAX_REST_SECONDS = 0.1
"""After reaching many subscribers the feed pauses, so that writers get their turn and a burst is coalesced."""

log = logging.getLogger(__name__)


class Subscription:
    __slots__ = ("_beats", "_feed", "cursor", "shortcut", "view", "woken")

    def __init__(self, feed: "_TenantFeed", cursor: EventId, view: View) -> None:
        self.cursor = cursor
        self.view = view
        self.shortcut: Callable[[Delivery], bool] | None = None
        """Offered new events while the subscriber waits for them. If it takes them, the subscriber is not woken."""
        self.woken: asyncio.Future[EventId] | None = None
        self._beats = feed.beats
        self._feed = feed

    def __aiter__(self) -> "Subscription":
        return self

    async def __anext__(self) -> Delivery:
        """The next events, a reset, or an empty delivery as a heartbeat."""
        feed = self._feed
        while True:
            if self.cursor == feed.tip:
                self.cursor = await feed.sleep(self)
            if self.cursor != feed.tip:
                delivery = feed.recent(self.cursor, self.view) or await self._from_backlog()
                self.cursor = delivery.cursor
                if delivery.events and self.view.with_text and not delivery.entries:
                    await feed.load_entries((delivery, self.view.viewer))
                if delivery.events or delivery.reset:
                    return delivery
            if self._beats < feed.beats:
                self._beats = feed.beats
                return Delivery([], self.cursor)

    async def _from_backlog(self) -> Delivery:
        feed = self._feed
        found = await feed.backlog_after(self.cursor)
        if found is None:
            return Delivery([], await feed.backlog.tip(feed.tenant), reset=True)
        if not found:
            # At Redis's tip, which this worker has not heard of yet.
            await feed.catch_up()
        return self.view.delivery(found, self.cursor)


class _TenantFeed:
    """One tenant's window, and the task that keeps it in step with Redis."""

    def __init__(self, tenant: str, backlog: Backlog, tip: EventId) -> None:
        self.tenant = tenant
        self.backlog = backlog
        self.tip = tip
        self.subscribers = 0
        self.beats = 0
        self._before = tip
        self._window: list[Event] = []
        self._deliveries: dict[tuple[EventId, View], Delivery] = {}
        self.backlog_after = SingleFlight(partial(backlog.after, tenant)).run
        """A single flight, since the subscribers of a node that has stopped all reconnect with the same few ids."""
        self.load_entries = SingleFlight(self._load_entries).run
        self._reached = 0
        self._sleepers: dict[str | None, dict[str, set[Subscription]]] = {}
        """By topic, and then by viewer."""
        self._check_seconds = CHECK_SECONDS
        self._unread: list[bytes] = []
        self._resync: asyncio.Event | None = None
        """Present while the backlog must be read because a record may have been missed. It is set once that is done."""
        self._has_news = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        self.task = self._loop.create_task(self._keep_up())

    def hear(self, record: bytes | None) -> None:
        if record is None or len(self._unread) >= MAX_UNREAD_RECORDS:
            self._resync = self._resync or asyncio.Event()
        else:
            self._unread.append(record)
        self._has_news.set()

    async def catch_up(self) -> None:
        self.hear(None)
        assert self._resync
        await self._resync.wait()

    def sleep(self, subscription: Subscription) -> asyncio.Future[EventId]:
        """Waits for an event in the subscriber's view or a heartbeat, and gives the id up to which there was none."""
        subscription.woken = self._loop.create_future()
        viewer, topic, _ = subscription.view
        self._sleepers.setdefault(topic, {}).setdefault(viewer, set()).add(subscription)
        return subscription.woken

    def forget(self, subscription: Subscription) -> None:
        viewer, topic, _ = subscription.view
        by_viewer = self._sleepers.get(topic, {})
        if sleepers := by_viewer.get(viewer):
            sleepers.discard(subscription)
            if not sleepers:
                del by_viewer[viewer]
            if not by_viewer:
                del self._sleepers[topic]

    def recent(self, cursor: EventId, view: View) -> Delivery | None:
        delivery = self._deliveries.get((cursor, view))
        if delivery is None:
            known = cursor.position - self._before.position
            if not 0 <= known < len(self._window) or cursor != (self._window[known - 1].id if known else self._before):
                return None
            if len(self._deliveries) >= 64:
                self._deliveries.clear()
            delivery = self._deliveries[cursor, view] = view.delivery(self._window[known : known + MAX_EVENTS], cursor)
        return delivery

    async def _load_entries(self, wanted: tuple[Delivery, str]) -> None:
        await self.backlog.add_entries(self.tenant, *wanted)

    async def _keep_up(self) -> None:
        self._beat_timer = self._loop.call_later(HEARTBEAT_SECONDS, self._beat)
        self._check_timer = self._loop.call_later(CHECK_SECONDS, self._check)
        try:
            while True:
                await self._has_news.wait()
                self._has_news.clear()
                records, self._unread = self._unread, []
                resync, self._resync = self._resync, None
                try:
                    if not await self._take(records) or resync:
                        await self._read_backlog()
                except Failure:
                    self._check_soon()
                    await asyncio.sleep(CHECK_SECONDS / 4)  # Subscribers stay connected, and a later check catches up.
                except Exception:
                    log.exception("The feed could not catch up")
                finally:
                    if resync:
                        resync.set()
                rest, self._reached = min(self._reached * REST_SECONDS_A_SUBSCRIBER, MAX_REST_SECONDS), 0
                if rest > 0.001:
                    await asyncio.sleep(rest)
        finally:
            self._beat_timer.cancel()
            self._check_timer.cancel()

    def _beat(self) -> None:
        self._beat_timer = self._loop.call_later(HEARTBEAT_SECONDS, self._beat)
        self.beats += 1
        self._deliveries.clear()
        self._offer(self._all_sleepers(), Delivery([], self.tip))

    def _check(self) -> None:
        self._check_seconds = min(self._check_seconds * 4, MAX_CHECK_SECONDS)
        self._check_timer = self._loop.call_later(self._check_seconds, self._check)
        self.hear(None)

    def _check_soon(self) -> None:
        if self._check_seconds > CHECK_SECONDS:
            self._check_timer.cancel()
            self._check_seconds = CHECK_SECONDS
            self._check_timer = self._loop.call_later(CHECK_SECONDS, self._check)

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
            self._wake(self._all_sleepers())
            self._window, self._deliveries, self._before, self.tip = [], {}, tip, tip

    def _extend(self, found: list[Event]) -> None:
        if not found:
            return
        self._check_soon()
        for (topic, viewer), events in self._by_view(found).items():
            sleepers = self._sleepers[topic][viewer]
            self._reached += len(sleepers)
            if len(events) <= MAX_EVENTS:
                self._offer(sleepers, Delivery(events, found[-1].id))
            else:
                self._wake(list(sleepers))
        self._window += found
        self.tip = found[-1].id
        self._deliveries.clear()
        if len(self._window) > 2 * WINDOW:
            self._before = self._window[-WINDOW - 1].id
            del self._window[:-WINDOW]

    def _by_view(self, found: list[Event]) -> dict[tuple[str | None, str], list[Event]]:
        """The events for each topic and viewer that has sleepers. A private one costs the same in any team."""
        chosen: dict[tuple[str | None, str], list[Event]] = {}
        for event in found:
            for topic in (None, event.session_id, event.name):
                if by_viewer := self._sleepers.get(topic):
                    for viewer in by_viewer if event.audience == lists.SHARED else (event.audience, lists.ALL):
                        if viewer in by_viewer:
                            chosen.setdefault((topic, viewer), []).append(event)
        return chosen

    def _all_sleepers(self) -> list[Subscription]:
        return [each for by_viewer in self._sleepers.values() for sleepers in by_viewer.values() for each in sleepers]

    def _offer(self, sleepers: Iterable[Subscription], delivery: Delivery) -> None:
        self._wake([each for each in sleepers if not (each.shortcut and each.shortcut(delivery))])

    def _wake(self, subscriptions: list[Subscription]) -> None:
        for subscription in subscriptions:
            self.forget(subscription)
            if subscription.woken and not subscription.woken.done():
                subscription.woken.set_result(self.tip)


class Feed:
    def __init__(self, backlog: Backlog, pubsub: PubSub) -> None:
        self.backlog = backlog
        self._pubsub = pubsub
        self._feeds: dict[str, _TenantFeed] = {}

    @contextlib.asynccontextmanager
    async def subscribe(
        self, identity: Identity, after: EventId | None = None, *, topic: str | None = None, with_text: bool = False
    ) -> AsyncIterator[Subscription]:
        """The events that `identity` may see, after `after` or from now on.

        `topic` keeps those of one session id or one name's digest.
        """
        tenant, view = identity.tenant, View(lists.viewer(self.backlog.store, identity), topic, with_text)
        tip = await self.backlog.tip(tenant)
        feed = self._feeds.get(tenant)
        if feed is None:
            feed = self._feeds[tenant] = _TenantFeed(tenant, self.backlog, tip)
            self._pubsub.subscribe(schema.of(tenant).feed, feed.hear)
        feed.subscribers += 1
        subscription = Subscription(feed, after or tip, view)
        try:
            yield subscription
        finally:
            feed.forget(subscription)
            feed.subscribers -= 1
            if not feed.subscribers:
                del self._feeds[tenant]
                self._pubsub.unsubscribe(schema.of(tenant).feed)
                feed.task.cancel()
