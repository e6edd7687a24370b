"""Finds a session by its address, and changes it by compare-and-set.

A worker decides on a change from the head that it last saw, and Redis applies it only if that head is still current.
If it is not, the worker decides again. So the cached heads save a round trip, and are never the truth.
"""

import asyncio
import math
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

import msgspec

from thoughtline.cache import Cache
from thoughtline.caller import Caller, Identity
from thoughtline.errors import Code, Failure
from thoughtline.monitoring.tally import tally
from thoughtline.store import schema
from thoughtline.store.feed import events
from thoughtline.store.idempotency import receipts
from thoughtline.store.redis.client import Script, unavailable
from thoughtline.store.schema import TenantKeys
from thoughtline.store.sessions import codec
from thoughtline.store.sessions.writer import Rejection, Write, Writer
from thoughtline.store.store import Store
from thoughtline.store.vault import damaged
from thoughtline.thinking.address import Address
from thoughtline.thinking.head import Head
from thoughtline.thinking.thought import Entry

R = TypeVar("R")

MAX_IN_LINE = 1024
MAX_ATTEMPTS = 1000

_LOAD = Script("throttle", "load")


class Session(msgspec.Struct, gc=False):
    """A session as it was at one moment."""

    keys: TenantKeys
    head: Head
    version: str
    name: str
    """The digest of the name that it was started under, or ""."""
    places: tuple[str, str] = ("", "")
    """Its hash and its stream."""

    def __post_init__(self) -> None:
        self.places = (self.keys.session(self.head.id), self.keys.thoughts(self.head.id))


class Decision(msgspec.Struct, Generic[R], gc=False):
    """A decision. A head with a new id starts a session; no head changes nothing, but is still checked and counted."""

    result: R
    head: Head | None = None
    entry: Entry | None = None


class Sessions:
    def __init__(self, store: Store) -> None:
        self.writer = Writer(store)
        self._store = store
        self._seen: Cache[tuple[str, Address], Session] = Cache(32 * 2**20)
        self._lines: dict[tuple[str, Address], deque[asyncio.Future[None]] | None] = {}

    def digest(self, tenant: str, address: Address) -> str:
        """What stands for a name or a connection in Redis; "" for a minted id."""
        return "" if address.kind == "id" else self._store.vault.digest(address.kind, f"{tenant}\0{address.text}")

    def topic(self, tenant: str, address: Address | None) -> str | None:
        """What picks the events of an address out of the feed."""
        return None if address is None else self.digest(tenant, address) or address.text

    async def resolve(self, tenant: str, address: Address) -> str | None:
        """The id that an address means now."""
        if address.kind == "id":
            return address.text
        found = await self._store.redis.call("HGET", schema.of(tenant).names, self.digest(tenant, address))
        return found.decode() if found else None

    async def find(self, identity: Identity, address: Address) -> Session | None:
        """The session as it is now, for a request that counts against its rate limit."""
        return await self.load(identity.tenant, address, identity.limits.session_requests_per_minute)

    async def load(self, tenant: str, address: Address, rate_limit: int = 0) -> Session | None:
        session_id = await self.resolve(tenant, address)
        if session_id is None:
            return None
        tenant_keys = schema.of(tenant)
        place = tenant_keys.session(session_id)
        match await self._store.redis.find(_LOAD, [place], [rate_limit]):
            case [version, sealed, name]:
                head = codec.open_head(self._store.vault, sealed, place)
                return Session(tenant_keys, head, version.decode(), name.decode())
            case [wait_ms]:
                raise _throttled(rate_limit, wait_ms)
        return None

    async def change(
        self, caller: Caller, address: Address | None, decide: Callable[[Session | None], Awaitable[Decision[R]]]
    ) -> R:
        """Stores what `decide` makes of the session at `address`. It may be asked several times."""
        tenant = caller.identity.tenant
        if address is None:
            return await self._start_unnamed(caller, await decide(None))
        where = (tenant, address)
        if where in self._lines:
            await self._wait_in_line(where)
        else:
            self._lines[where] = None
        try:
            session, fresh = self._seen.get(where), False
            for _ in range(MAX_ATTEMPTS):
                if session is None and not fresh:
                    session, fresh = await self.load(tenant, address), True
                try:
                    change = await decide(session)
                except Failure:
                    if fresh:
                        raise
                    session = None
                    continue
                head = change.head
                if session and (head is None or head.id == session.head.id):
                    target = session
                elif fresh and head:
                    target = Session(schema.of(tenant), head, "", self.digest(tenant, address))
                else:
                    session = None  # Leaving a session writes nothing to it, so no compare would show it stale.
                    continue
                named = "*" if address.kind == "id" else session.head.id if session else ""
                rejection = await self._commit(caller, target, change, named)
                if rejection is None:
                    if target is session or target.name:
                        self._seen.put(where, target, _weight(target.head))
                    return change.result
                match rejection:
                    case [b"stale", version, sealed]:
                        target.head = codec.open_head(self._store.vault, sealed or b"", target.places[0])
                        target.version, fresh = version.decode(), True
                    case [b"moved"]:
                        self._seen.drop(where)
                        session, fresh = None, False
                    case _:
                        raise self._failure(caller.identity, rejection)
            raise unavailable("Too many nodes are writing to this session at once.")
        finally:
            self._let_next_in(where)

    async def _start_unnamed(self, caller: Caller, change: Decision[R]) -> R:
        assert change.head
        session = Session(schema.of(caller.identity.tenant), change.head, "", "")
        if rejection := await self._commit(caller, session, change, "*"):
            raise self._failure(caller.identity, rejection)
        self._seen.put((caller.identity.tenant, Address("id", session.head.id)), session, _weight(session.head))
        return change.result

    async def _commit(self, caller: Caller, session: Session, change: Decision[R], named: str) -> Rejection | None:
        """Writes a change. If Redis takes it, `session` is brought up to date."""
        vault, places, head, entry = self._store.vault, session.places, change.head, change.entry
        write = Write(session.head.id, session.version, events.new_version(), session.name, named)
        if head:
            write.head = codec.seal_head(vault, head, places[0])
            write.status = head.status
            write.events = events.lines(session.head, head, entry)
            if entry:
                write.step = entry.step
                write.entry = codec.seal_entry(vault, entry, places[1])
                write.by_number, write.by_position = codec.index_fields(head, entry)
        if receipt := caller.receipt:
            write.answer = receipts.seal_answer(vault, receipt, change.result)
            with_receipt = (*places, receipt.key, session.keys.receipts(write.id))
            rejection = await self.writer.write(caller.identity, with_receipt, write)
            receipt.kept = not rejection
        else:
            rejection = await self.writer.write(caller.identity, places, write)
        if head and not rejection:
            session.head, session.version = head, write.version
            tally.thoughts += entry is not None
        return rejection

    async def _wait_in_line(self, where: tuple[str, Address]) -> None:
        """A worker's writes to one session take turns, so that they do not make each other stale."""
        line = self._lines[where] = self._lines[where] or deque()
        if len(line) >= MAX_IN_LINE:
            raise unavailable("This session has too many writes waiting.")
        turn = asyncio.get_running_loop().create_future()
        line.append(turn)
        try:
            async with asyncio.timeout(self._store.settings.redis_timeout):
                await turn
        except BaseException as error:
            if not turn.cancelled():
                self._let_next_in(where)
            if isinstance(error, TimeoutError):
                raise unavailable("Earlier writes to this session are still waiting for Redis.") from None
            raise

    def _let_next_in(self, where: tuple[str, Address]) -> None:
        line = self._lines[where]
        while line:
            if not (turn := line.popleft()).cancelled():
                return turn.set_result(None)
        del self._lines[where]
        return None

    def _failure(self, identity: Identity, rejection: Rejection) -> Exception:
        match rejection:
            case [b"throttled", wait_ms]:
                return _throttled(identity.limits.session_requests_per_minute, wait_ms)
            case [b"quota"]:
                return over_quota(identity)
            case [b"answered"]:
                return receipts.AlreadyAnswered()
        return damaged("this session's keys")


def over_quota(identity: Identity) -> Failure:
    limit = f"{identity.limits.tenant_bytes} bytes (THOUGHTLINE_TENANT_BYTES)"
    return Failure(Code.QUOTA_EXCEEDED, f"This tenant may store {limit}. Delete sessions or memories to make room.")


def _throttled(limit: int, wait_ms: int) -> Failure:
    seconds = math.ceil(wait_ms / 1000)
    message = f"A session takes {limit} requests a minute (THOUGHTLINE_SESSION_REQUESTS_PER_MINUTE). Wait {seconds} s."
    return Failure(Code.RATE_LIMITED, message, retry_after=seconds)


def _weight(head: Head) -> int:
    """Roughly the most that a cached session takes."""
    return 2500 + 600 * len(head.branches)
