"""A worker's copy of the stored API keys and tenants' terms, for those that its requests have used.

The store's log of changes invalidates the copy, so its cost does not grow with the number of tenants. While
requests come, the log is read once a second. While there are only open streams, pub/sub says when to read it. With
neither, nothing is sent to Redis.
"""

import asyncio
import contextlib
import math
import time
from collections.abc import Callable

from thoughtline.access.recent import Recent
from thoughtline.errors import Code, Failure
from thoughtline.singleflight import SingleFlight
from thoughtline.store.access.api_keys import KeyRecord, StoredKeys
from thoughtline.store.access.changes import ChangeLog
from thoughtline.store.access.keys import CHANGES
from thoughtline.store.access.tenants import Tenants, Terms
from thoughtline.store.redis.pubsub import PubSub
from thoughtline.store.store import Store

FRESH_SECONDS = 1.0
"""A request is judged by a copy that is at most this old."""
RELOAD_SECONDS = 60.0
"""How often an entry that is in use is read again, in case a restore has changed it without an entry in the log."""
LISTEN_SECONDS = 30.0
"""How often the log is read for open streams, in case pub/sub has lost a message unnoticed."""


class Directory:
    def __init__(self, store: Store, pubsub: PubSub, on_change: Callable[[], None]) -> None:
        self._store = store
        self._pubsub = pubsub
        self._on_change = on_change
        self._log = ChangeLog(store)
        self._keys = Recent(StoredKeys(store).find, RELOAD_SECONDS)
        self._terms = Recent(Tenants(store).terms, RELOAD_SECONDS)
        self._is_closed: bool | None = None
        if store.settings.allow_anonymous or store.settings.api_keys or store.settings.oidc_issuer:
            self._is_closed = not store.settings.allow_anonymous

        self.fresh_until = -math.inf
        """Until then, `catch_up` has nothing to do."""
        self._reading = SingleFlight(self._read)
        self._read_at = self._tried_at = self._announced_at = -math.inf
        self._is_cut_off = False
        self._retry: asyncio.Task[None] | None = None
        self._listened_at: float | None = None

    async def key(self, id: str, *, any_age: bool = False) -> KeyRecord | None:
        return await self._keys.get(id, any_age=any_age or self._is_cut_off)

    async def terms(self, tenant: str, *, any_age: bool = False) -> Terms:
        return await self._terms.get(tenant, any_age=any_age)

    async def is_closed(self) -> bool:
        """Whether requests without credentials are refused."""
        if self._is_closed is None:
            await self._read_closed()
        return bool(self._is_closed)

    async def catch_up(self) -> None:
        """Call this before a request is judged."""
        if time.monotonic() < self.fresh_until:
            return
        if not self._is_cut_off:
            await self._reading.run(None)
            return
        # One shard of a Cluster is away. The tenants of the others go on as they were, and do not wait for it.
        self.fresh_until = time.monotonic() + FRESH_SECONDS
        if self._retry is None or self._retry.done():
            self._retry = asyncio.create_task(self._try_to_read())

    async def listen(self) -> None:
        """Call this every few seconds while a stream is open, before the stream is judged."""
        now = time.monotonic()
        if self._listened_at is None:
            self._pubsub.subscribe(CHANGES, self._hear)
            asyncio.get_running_loop().call_later(LISTEN_SECONDS, self._stop_listening)
        self._listened_at = now
        is_behind = self._read_at <= self._announced_at or self._read_at < now - LISTEN_SECONDS
        if is_behind and now > self._tried_at + FRESH_SECONDS:
            await self._try_to_read()

    async def close(self) -> None:
        if self._retry:
            self._retry.cancel()
            await asyncio.wait([self._retry])

    def _hear(self, _: bytes | None) -> None:
        self._announced_at = time.monotonic()

    def _stop_listening(self) -> None:
        if self._listened_at and self._listened_at > time.monotonic() - LISTEN_SECONDS / 2:
            asyncio.get_running_loop().call_later(LISTEN_SECONDS, self._stop_listening)
        else:
            self._pubsub.unsubscribe(CHANGES)
            self._listened_at = None

    async def _try_to_read(self) -> None:
        with contextlib.suppress(Failure):
            await self._reading.run(None)
        self._tried_at = time.monotonic()

    async def _read(self, _: None) -> None:
        began, settings = time.monotonic(), self._store.settings
        try:
            if not (self._is_closed or settings.allow_anonymous):
                await self._read_closed()
            changes = await self._log.read()
        except Failure as failure:
            self._is_cut_off = failure.code is Code.UNAVAILABLE and self._store.redis.topology.sharded
            if not self._is_cut_off:
                raise
            return
        if changes is None:
            self._keys.clear()
            self._terms.clear()
        for kind, name in changes or ():
            (self._keys if kind == "key" else self._terms).drop(name)
        if changes != []:
            self._on_change()
        self._is_cut_off, self._read_at, self.fresh_until = False, began, began + FRESH_SECONDS

    async def _read_closed(self) -> None:
        is_closed = await StoredKeys(self._store).is_closed()
        # A store that was closed stays closed, so that a Redis which loses its data does not let everyone in.
        if not self._is_closed:
            self._is_closed = is_closed
            if is_closed:
                self._on_change()
