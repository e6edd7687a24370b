"""Turns the feed into notifications that resources have changed."""

import asyncio
import contextlib
import random
from collections.abc import AsyncGenerator, Mapping
from typing import Self

from thoughtline.caller import Identity
from thoughtline.errors import Failure
from thoughtline.mcp.jsonrpc import Id, encode, notification
from thoughtline.mcp.resources import address_of
from thoughtline.mcp.revisions import SUBSCRIPTION_KEY
from thoughtline.service import Service
from thoughtline.store.feed.events import START, EventId


class Watch:
    """The resources that one client follows. Changes to one of them are coalesced, so a slow client costs no memory."""

    def __init__(self, service: Service, identity: Identity, cursor: EventId = START) -> None:
        self.cursor = cursor
        """Every change up to here has been taken, or waits to be."""
        self.wakeup = asyncio.Event()
        self._service = service
        self.identity = identity
        self._resumed = cursor
        self._since: dict[str, EventId] = {}
        self._changed: dict[str, None] = {}
        self._task: asyncio.Task[None] | None = None

    def follow(self, watched: Mapping[str, EventId]) -> None:
        """From now on follows these URIs, each from the cursor in the feed where it was subscribed to."""
        if watched.keys() == self._since.keys():
            return
        self._since = {uri: self._since.get(uri) or max(since, self._resumed) for uri, since in watched.items()}
        self._changed = {uri: None for uri in self._changed if uri in watched}
        if self._task:
            self._task.cancel()
        self._task = asyncio.create_task(self._keep_up()) if watched else None

    async def wait(self, seconds: float | None = None) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.wakeup.wait()
        self.wakeup.clear()

    def take(self, **params: object) -> list[bytes]:
        changed, self._changed = self._changed, {}
        return [notification("notifications/resources/updated", {"uri": uri, **params}) for uri in changed]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.follow({})

    async def _keep_up(self) -> None:
        while True:
            with contextlib.suppress(Failure):
                await self._read_feed()
            await asyncio.sleep(1 + random.random())

    async def _read_feed(self) -> None:
        since, sessions = self._since, self._service.sessions
        topics = {uri: topic for uri in since if (topic := sessions.topic(self.identity, address_of(uri)))}
        tip = await self._service.feed.backlog.tip(self.identity.tenant)
        for uri in [uri for uri, cursor in since.items() if cursor > tip]:  # As after a failover that lost writes.
            since[uri] = self.cursor = tip
            self._mark(uri)
        only = next(iter(topics.values())) if len(topics) == 1 else None
        async with self._service.feed.subscribe(self.identity, min(since.values()), topic=only) as subscription:
            async for delivery in subscription:
                latest = {topic: event.id for event in delivery.events for topic in (event.session_id, event.name)}
                for uri, topic in topics.items():
                    if delivery.reset or latest.get(topic, START) > since[uri]:
                        self._mark(uri)
                    since[uri] = delivery.cursor if delivery.reset else max(since[uri], delivery.cursor)
                self.cursor = delivery.cursor

    def _mark(self, uri: str) -> None:
        self._changed[uri] = None
        self.wakeup.set()


async def listening(
    service: Service, identity: Identity, id: Id, watched: Mapping[str, EventId]
) -> AsyncGenerator[list[bytes], None]:
    """The messages of a `subscriptions/listen` stream."""
    meta = {SUBSCRIPTION_KEY: id}
    granted = {"resourceSubscriptions": list(watched)} if watched else {}
    with Watch(service, identity) as watch:
        watch.follow(watched)
        yield [notification("notifications/subscriptions/acknowledged", {"notifications": granted, "_meta": meta})]
        while True:
            await watch.wait()
            if changes := watch.take(_meta=meta):
                yield changes


def end_of_listening(id: Id) -> bytes:
    """The response by which a client knows that the server has ended its subscription, and that nothing broke."""
    return encode({"jsonrpc": "2.0", "id": id, "result": {"resultType": "complete", "_meta": {SUBSCRIPTION_KEY: id}}})
