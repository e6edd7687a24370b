"""Puts the parts of the service together, for every transport alike."""

import asyncio
import logging
import time
from typing import Self

from thoughtline.access.audit import Audit
from thoughtline.access.gate import Gate
from thoughtline.errors import Code, Failure
from thoughtline.recall import Recall
from thoughtline.related import RelatedSessions
from thoughtline.review.reviewer import Reviewer
from thoughtline.settings import Settings
from thoughtline.store.admin.sweep import Sweep
from thoughtline.store.feed.backlog import Backlog
from thoughtline.store.feed.fanout import Feed
from thoughtline.store.idempotency.receipts import Receipts
from thoughtline.store.mcp.connections import Connections
from thoughtline.store.memories.memories import Memories
from thoughtline.store.redis.pubsub import PubSub
from thoughtline.store.registry import Registry
from thoughtline.store.sessions.attachments import Attachments
from thoughtline.store.sessions.catalog import Catalog
from thoughtline.store.sessions.history import History
from thoughtline.store.sessions.pages import Pages
from thoughtline.store.sessions.search import Search
from thoughtline.store.sessions.sessions import Sessions
from thoughtline.store.store import Store
from thoughtline.turns import FairQueue, Turns

UPKEEP_SECONDS = 1.0

log = logging.getLogger(__name__)


class Service:
    """Belongs to the event loop that it was made in. As a context manager, it opens the store and closes it."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings)
        self.pubsub = PubSub(self.store.redis)
        self.gate = Gate(self.store, self.pubsub)
        self.audit = Audit(self.store)
        self.registry = Registry(self.store)
        self.sessions = Sessions(self.store, self.registry)
        self.history = History(self.store)
        self.catalog = Catalog(self.store)
        self.pages = Pages(self.store, self.registry)
        self.search = Search(self.store, self.catalog, self.pages)
        self.attachments = Attachments(self.store)
        self.memories = Memories(self.store, self.registry)
        self.recall = Recall(self.memories, settings)
        self.related = RelatedSessions(self.recall, self.store, self.catalog, self.history, self.attachments)
        self.receipts = Receipts(self.store)
        self.connections = Connections(self.store, self.pubsub)
        self.feed = Feed(Backlog(self.store, self.catalog), self.pubsub)
        self.reviewer = Reviewer(settings, self.store)
        self.turns = Turns()
        self.analyses = FairQueue(2)
        self.large_reads = FairQueue(1)
        self.slices = FairQueue(1)

    async def keep_up(self) -> None:
        """Runs for as long as a server does."""
        complaint, sweep = None, Sweep(self.store, self.registry)
        while True:
            try:
                until = time.monotonic() + UPKEEP_SECONDS * 5
                while await sweep.run() and time.monotonic() < until:
                    pass
                complaint = None
            except Failure as failure:
                if failure.code is not Code.UNAVAILABLE and failure.message != complaint:
                    log.error(complaint := failure.message)
            except Exception:
                log.exception("Upkeep failed")
            await asyncio.sleep(UPKEEP_SECONDS)

    async def close(self) -> None:
        self.receipts.close()
        await self.reviewer.close()
        await self.gate.close()
        await self.recall.close()
        await self.pubsub.close()
        await self.store.close()

    async def __aenter__(self) -> Self:
        await self.store.open()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
