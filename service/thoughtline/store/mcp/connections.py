"""What nodes must share about an MCP connection: that it has ended, what it watches, and the answers on their way.

Most connections have none of these, and then take no room. None of it counts against the tenant's quota, since a full
tenant must still be able to read. Instead, each of the three is capped at a share of that quota.
"""

import asyncio
import contextlib
import os
from collections.abc import Callable
from typing import NamedTuple

from thoughtline.caller import Identity
from thoughtline.errors import Code, Failure
from thoughtline.store import scanning
from thoughtline.store.feed.events import EventId
from thoughtline.store.mcp import scripts
from thoughtline.store.mcp.announcements import Announcements
from thoughtline.store.mcp.keys import ConnectionKeys
from thoughtline.store.mcp.scripts import Answer
from thoughtline.store.redis.pubsub import PubSub
from thoughtline.store.store import Store
from thoughtline.store.vault import Vault

QUOTA_SHARE = 16
MIN_ROOM = 32 * 2**10
MAX_ENDED = 100_000
ENDING_BYTES = 80
MAX_WATCHED = 100
MAX_ANSWERS = 256
ANSWER_SECONDS = 60
COLLECTED_BYTES = 128 * 2**10
RENEW_SECONDS = 600
"""How often an open stream must renew its hold on a connection, which lasts half an hour."""
NO_ANSWER = "0-0"

_CLIENT = "client"


class Collected(NamedTuple):
    """What a stream finds. It is empty for one that a later stream has taken over from."""

    has_state: bool
    watched: dict[str, EventId]
    answers: list[Answer]


class RelayState(NamedTuple):
    """The state of an HTTP+SSE connection, as a message that is posted to it finds it."""

    is_held: bool
    has_room: bool
    client: str | None


class Connections:
    def __init__(self, store: Store, pubsub: PubSub) -> None:
        self._store = store
        self._announcements = Announcements(pubsub)
        self.live = self._announcements.live.keys()
        """The connections that are known to be open, so that `is_live` need not ask Redis."""

    async def is_live(self, identity: Identity, id: str) -> bool:
        keys, announced = self._keys(identity.tenant, id), asyncio.Event()
        with self._announcements.hearing(keys.channel, id, announced.set):
            if await self._store.redis.call("ZSCORE", keys.ended, id):
                self._announcements.forget(id)
                return False
            if not announced.is_set():
                self._announcements.note_live(keys.channel, id)
        return True

    def hearing(
        self, identity: Identity, id: str, listener: Callable[[], None]
    ) -> contextlib.AbstractContextManager[None]:
        """Calls `listener` whenever there may be news of a connection."""
        return self._announcements.hearing(self._keys(identity.tenant, id).channel, id, listener)

    async def end(self, identity: Identity, id: str) -> None:
        most = min(MAX_ENDED, _room(identity) // ENDING_BYTES)
        await scripts.end(self._store.redis, connection=self._keys(identity.tenant, id), most=most)
        self._announcements.forget(id)

    async def erase(self, tenant: str, person: str) -> None:
        """Deletes all that is kept of a person's connections."""
        keys, prefix = self._keys(tenant, ""), id_prefix(self._store.vault, person)
        async for page in scanning.pairs(self._store, "ZSCAN", keys.lapses):
            for id in {entry[1:].decode() for entry in page if entry[1:].startswith(prefix.encode())}:
                await scripts.end(self._store.redis, connection=self._keys(tenant, id), most=MAX_ENDED)
        async for page in scanning.pairs(self._store, "ZSCAN", keys.ended):
            if ids := [id for id in page if id.startswith(prefix.encode())]:
                await self._store.redis.call("ZREM", keys.ended, *ids, durable=True)

    async def name_client(self, identity: Identity, id: str, client: str) -> None:
        """A connection works without its client's name, so having no room for it is no failure."""
        await self._keep(identity, id, _CLIENT, client)

    async def watch(self, identity: Identity, id: str, uri: str, since: EventId | None) -> None:
        outcome = await self._keep(identity, id, self._store.vault.digest("uri", uri), since and f"{since} {uri}")
        if outcome == "connection":
            raise too_many_watched()
        if outcome == "tenant":
            message = (
                f"This tenant's subscriptions fill their {_room(identity)} bytes, a share of THOUGHTLINE_TENANT_BYTES. "
                "Unsubscribe from some, or end unused MCP sessions with DELETE."
            )
            raise Failure(Code.QUOTA_EXCEEDED, message)

    async def inspect(self, identity: Identity, id: str) -> RelayState:
        keys = self._keys(identity.tenant, id)
        found = await scripts.inspect(self._store.redis, connection=keys, most=MAX_ANSWERS, room=_room(identity))
        return RelayState(found.is_held, found.has_room, self._open(found.client, keys.state) if found.client else None)

    async def post(self, identity: Identity, id: str, answer: bytes) -> None:
        """Queues an answer. Its message has already run, so it may use twice the room that `inspect` allows."""
        keys = self._keys(identity.tenant, id)
        if not await scripts.post(
            self._store.redis,
            connection=keys,
            answer_id=os.urandom(8),
            answer=self._store.vault.seal(answer, keys.answers),
            room=2 * _room(identity),
            seconds=ANSWER_SECONDS,
        ):
            raise too_many_answers()

    async def collect(
        self, identity: Identity, id: str, stream: str, *, claim: bool, renews: bool, after: str | None
    ) -> Collected | None:
        """What there is for one stream, or `None` if the connection has ended.

        With `claim` it takes over from other streams. A stream that relays answers passes the last one that it has
        sent as `after`, and holds even a connection with no state.
        """
        keys = self._keys(identity.tenant, id)
        found = await scripts.collect(
            self._store.redis,
            connection=keys,
            stream=stream,
            claim=claim,
            renews=renews,
            relays=after is not None,
            after=after or NO_ANSWER,
            most_bytes=COLLECTED_BYTES,
        )
        if found is None:
            return None
        watched = {}
        for field, sealed in zip(found.fields[::2], found.fields[1::2], strict=True):
            cursor, _, uri = (self._open(sealed, keys.state) or "").partition(" ")
            if field != _CLIENT.encode() and (since := EventId.parse(cursor)):
                watched[uri] = since
        answers = [Answer(at, self._store.vault.open(sealed, keys.answers)) for at, sealed in found.answers]
        return Collected(found.has_state, watched, answers)

    async def release(self, identity: Identity, id: str, stream: str) -> None:
        await scripts.release(self._store.redis, connection=self._keys(identity.tenant, id), stream=stream)

    async def _keep(self, identity: Identity, id: str, field: str, text: str | None) -> str:
        keys = self._keys(identity.tenant, id)
        sealed = self._store.vault.seal(text.encode(), keys.state) if text else b""
        return await scripts.keep_field(
            self._store.redis, connection=keys, field=field, value=sealed, most=MAX_WATCHED, room=_room(identity)
        )

    def _keys(self, tenant: str, id: str) -> ConnectionKeys:
        return ConnectionKeys.of(tenant, id, self._store.redis.topology.publish)

    def _open(self, sealed: bytes, key: str) -> str | None:
        """`None` for a value under an encryption key that has since been dropped: the connection goes on without it."""
        try:
            return self._store.vault.open(sealed, key).decode()
        except Failure:
            return None


def id_prefix(vault: Vault, person: str | None) -> str:
    """What the ids of a person's connections begin with."""
    return f"{vault.digest('connection-owner', person)[:16]}-" if person else ""


def too_many_watched() -> Failure:
    return Failure(Code.INVALID_INPUT, f"A connection may subscribe to {MAX_WATCHED} resources. Unsubscribe from some.")


def too_many_answers() -> Failure:
    message = "Too many answers are waiting for HTTP+SSE streams. Read this connection's stream, or connect again."
    return Failure(Code.RATE_LIMITED, message, retry_after=1)


def _room(identity: Identity) -> int:
    return max(MIN_ROOM, identity.limits.tenant_bytes // QUOTA_SHARE)
