"""What nodes must share about an MCP connection: that it has ended, what it watches, and the answers on their way.

Most connections have none of these, and then take no room. After each change the connection's id is published.
"""

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from thoughtline.errors import Code, Failure
from thoughtline.store import schema
from thoughtline.store.feed.events import EventId
from thoughtline.store.mcp import scripts
from thoughtline.store.redis.client import Command
from thoughtline.store.redis.pubsub import PubSub
from thoughtline.store.store import Store

MAX_KNOWN = 32_768
MAX_ENDED = 100_000
MAX_WATCHED = 100
MAX_MAIL = 256
MAIL_BYTES = 8 * 2**20
ENDED_SECONDS = 30 * 86_400
STATE_SECONDS = 86_400
MAIL_SECONDS = 60
HOLD_SECONDS = 45

_CLIENT = "client"


class Collected(NamedTuple):
    """What a stream finds. It is empty for one that a later stream has taken over from."""

    has_state: bool
    watched: dict[str, EventId]
    mail: list[bytes]


class Connections:
    def __init__(self, store: Store, pubsub: PubSub) -> None:
        self.live: set[str] = set()
        """Connections that need no look in Redis. Pub/sub tells this worker when one of them ends."""
        self._store = store
        self._pubsub = pubsub
        self._streams: dict[str, set[Callable[[], None]]] = {}
        self._is_listening = False

    async def is_live(self, tenant: str, id: str) -> bool:
        announced = asyncio.Event()
        with self.hearing(id, announced.set):
            if await self._store.redis.call("ZSCORE", schema.of(tenant).ended, id):
                self.live.discard(id)
                return False
        if not announced.is_set():
            if len(self.live) >= MAX_KNOWN:
                self.live.pop()
            self.live.add(id)
        return True

    async def end(self, tenant: str, id: str) -> None:
        ended = schema.of(tenant).ended
        commands: list[Command] = [
            ("DEL", schema.of(tenant).connection(id), schema.of(tenant).holder(id), schema.of(tenant).mail(id)),
            ("ZADD", ended, time.time(), id),
            ("ZREMRANGEBYRANK", ended, 0, -MAX_ENDED - 1),
            ("EXPIRE", ended, ENDED_SECONDS),
        ]
        await self._store.redis.pipeline(ended, commands, durable=True)
        self._hear(id.encode())
        await self._announce(id)

    async def client(self, tenant: str, id: str) -> str | None:
        sealed = await self._store.redis.call("HGET", key := schema.of(tenant).connection(id), _CLIENT)
        return self._open(sealed, key) if sealed else None

    async def name_client(self, tenant: str, id: str, client: str) -> None:
        await self._keep(tenant, id, _CLIENT, client)

    async def watch(self, tenant: str, id: str, uri: str, since: EventId | None) -> None:
        field = self._store.vault.digest("uri", uri)
        if since is None:
            await self._store.redis.call("HDEL", schema.of(tenant).connection(id), field, durable=True)
        else:
            await self._keep(tenant, id, field, f"{since} {uri}")
        await self._announce(id)

    async def post(self, tenant: str, id: str, answer: bytes) -> None:
        key = schema.of(tenant).mail(id)
        most = min(MAX_MAIL, 1 + MAIL_BYTES // len(answer))  # Fewer large ones, since no quota counts them.
        sealed = self._store.vault.seal(answer, key)
        if not await scripts.post(self._store.redis, mail=key, answer=sealed, most=most, seconds=MAIL_SECONDS):
            message = "Too many answers are waiting for this connection's stream. Read it, or connect again."
            raise Failure(Code.RATE_LIMITED, message, retry_after=1)
        await self._announce(id)

    async def collect(self, tenant: str, id: str, stream: str, *, claim: bool, relays: bool) -> Collected | None:
        """What there is for one stream, or `None` if the connection has ended.

        With `claim` it takes over from other streams. One that `relays` answers holds even a connection with no state.
        """
        state, mail = schema.of(tenant).connection(id), schema.of(tenant).mail(id)
        found = await scripts.collect(
            self._store.redis,
            ended=schema.of(tenant).ended,
            state=state,
            holder=schema.of(tenant).holder(id),
            mail=mail,
            id=id,
            stream=stream,
            claim=claim,
            relays=relays,
            hold_seconds=HOLD_SECONDS,
            state_seconds=STATE_SECONDS,
        )
        if found is None:
            return None
        has_state, took_over, fields, letters = found
        if took_over:
            await self._announce(id)
        watched = {}
        for field, sealed in zip(fields[::2], fields[1::2], strict=True):
            cursor, _, uri = (self._open(sealed, state) or "").partition(" ")
            if field != _CLIENT.encode() and (since := EventId.parse(cursor)):
                watched[uri] = since
        return Collected(has_state, watched, [self._store.vault.open(letter, mail) for letter in letters])

    async def is_held(self, tenant: str, id: str) -> bool:
        return bool(await self._store.redis.call("EXISTS", schema.of(tenant).holder(id)))

    async def release(self, tenant: str, id: str, stream: str) -> None:
        if await scripts.release(self._store.redis, holder=schema.of(tenant).holder(id), stream=stream):
            await self._announce(id)

    @contextlib.contextmanager
    def hearing(self, id: str, listener: Callable[[], None]) -> Iterator[None]:
        """Calls `listener` whenever there may be news of a connection."""
        if not self._is_listening:
            self._is_listening = True
            self._pubsub.subscribe(schema.CONNECTIONS, self._hear)
        listeners = self._streams.setdefault(id, set())
        listeners.add(listener)
        try:
            yield
        finally:
            listeners.remove(listener)
            if not listeners:
                del self._streams[id]

    async def _keep(self, tenant: str, id: str, field: str, text: str) -> None:
        key = schema.of(tenant).connection(id)
        sealed = self._store.vault.seal(text.encode(), key)
        if not await scripts.keep_field(
            self._store.redis, state=key, field=field, value=sealed, most=MAX_WATCHED, seconds=STATE_SECONDS
        ):
            raise too_many_watched()

    def _open(self, sealed: bytes, key: str) -> str | None:
        """`None` for a value under an encryption key that has since been dropped: the connection goes on without it."""
        try:
            return self._store.vault.open(sealed, key).decode()
        except Failure:
            return None

    async def _announce(self, id: str) -> None:
        await self._pubsub.publish(schema.CONNECTIONS, id.encode())

    def _hear(self, message: bytes | None) -> None:
        if message is None:  # Messages may have been missed.
            self.live.clear()
        else:
            self.live.discard(message.decode())
        for id in self._streams if message is None else [message.decode()]:
            for listener in self._streams.get(id, ()):
                listener()


def too_many_watched() -> Failure:
    return Failure(Code.INVALID_INPUT, f"A connection may subscribe to {MAX_WATCHED} resources. Unsubscribe from some.")
