"""Finds a session by its address, and changes it by compare-and-set.

A worker decides on a change from the head that it last saw, and Redis applies it only if that head is still current.
If it is not, the worker decides again. So the cached heads save a round trip, and are never the truth.
"""

import math
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

import msgspec

from thoughtline.cache import Cache
from thoughtline.caller import Caller, Identity
from thoughtline.errors import Code, Failure
from thoughtline.monitoring.tally import tally
from thoughtline.store import schema
from thoughtline.store.damage import damaged
from thoughtline.store.feed import events
from thoughtline.store.idempotency import receipts
from thoughtline.store.redis.client import unavailable
from thoughtline.store.registry import Registry
from thoughtline.store.schema import TenantKeys
from thoughtline.store.sessions import codec, scripts
from thoughtline.store.sessions.locks import Locks
from thoughtline.store.sessions.scripts import Answer, Rejection, Write
from thoughtline.store.sessions.writer import Writer
from thoughtline.store.store import Store
from thoughtline.thinking.address import Address
from thoughtline.thinking.head import Head
from thoughtline.thinking.thought import Entry

R = TypeVar("R")

MAX_ATTEMPTS = 1000


class Session(msgspec.Struct, gc=False):
    """A session as it was at one moment."""

    keys: TenantKeys
    head: Head
    version: str
    name: str
    """The digest of the name that it was started under, or ""."""
    hash: str = ""
    stream: str = ""

    def __post_init__(self) -> None:
        self.hash, self.stream = self.keys.session(self.head.id), self.keys.thoughts(self.head.id)


class Decision(msgspec.Struct, Generic[R], gc=False):
    """What to answer, and what to store.

    A head with a new id starts a session. Without a head nothing changes, but the call still counts against the limits.
    """

    result: R
    head: Head | None = None
    entry: Entry | None = None

    def stays_in(self, session: Session) -> bool:
        return self.head is None or self.head.id == session.head.id


Decide = Callable[[Session | None], Awaitable[Decision[R]]]


class Sessions:
    def __init__(self, store: Store, registry: Registry) -> None:
        self._writer = Writer(store, registry)
        self._store = store
        self._seen: Cache[tuple[str, Address], Session] = Cache(32 * 2**20)
        self._locks = Locks(store.settings.redis_timeout)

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
        key = tenant_keys.session(session_id)
        found = await scripts.load(self._store.redis, session=key, limit=rate_limit)
        if found is None:
            return None
        if found.wait_ms:
            raise _throttled(rate_limit, found.wait_ms)
        return Session(tenant_keys, codec.open_head(self._store.vault, found.head, key), found.version, found.name)

    async def change(self, caller: Caller, address: Address | None, decide: Decide[R]) -> R:
        """Stores what `decide` makes of the session at `address`. It may be asked several times."""
        tenant = caller.identity.tenant
        if address is None:
            return await self._start_unnamed(caller, await decide(None))
        where = (tenant, address)
        if not self._locks.try_acquire(where):
            await self._locks.wait(where)
        try:
            # First try the cached session, which takes one round trip.
            if cached := self._seen.get(where):
                try:
                    decision = await decide(cached)
                except Failure:
                    decision = None
                # A refusal, or a move to a new session, writes nothing that would show the cached head to be stale.
                if decision is None or not decision.stays_in(cached):
                    self._seen.drop(where)
                elif await self._commit(caller, address, cached, decision):
                    return decision.result
            # From here on, the cache holds only a head that Redis has just sent back.
            for _ in range(MAX_ATTEMPTS):
                session = self._seen.get(where) or await self.load(tenant, address)
                decision = await decide(session)
                if await self._commit(caller, address, session, decision):
                    return decision.result
            raise unavailable("Too many nodes are writing to this session at once.")
        finally:
            self._locks.release(where)

    async def _start_unnamed(self, caller: Caller, decision: Decision[R]) -> R:
        assert decision.head
        await self._commit(caller, Address("id", decision.head.id), None, decision)
        return decision.result

    async def _commit(self, caller: Caller, address: Address, seen: Session | None, decision: Decision[R]) -> bool:
        """Writes a decision that was made on `seen`. Returns `False` if the session or its name has changed since."""
        vault, tenant, head, entry = self._store.vault, caller.identity.tenant, decision.head, decision.entry
        if seen and decision.stays_in(seen):
            session = seen
        else:
            assert head
            session = Session(schema.of(tenant), head, "", self.digest(tenant, address))
        named = "*" if address.kind == "id" else seen.head.id if seen else ""
        write = Write(
            session.hash, session.stream, session.head.id, session.version, events.new_version(), session.name, named
        )
        if head:
            write.head = codec.seal_head(vault, head, session.hash)
            write.status = head.status
            write.events = events.lines(session.head, head, entry)
            if entry:
                write.step = entry.step
                write.entry = codec.seal_entry(vault, entry, session.stream)
                write.by_number, write.by_position = codec.index_fields(head, entry)
        answer = None
        if receipt := caller.receipt:
            sealed = receipts.seal_answer(vault, receipt, decision.result)
            answer = Answer(receipt.key, session.keys.receipts(write.id), write.version, sealed)
        if rejection := await self._writer.write(caller.identity, write, answer):
            if rejection.reason == "stale":
                session.head, session.version = codec.open_head(vault, rejection.head, session.hash), rejection.version
                self._seen.put((tenant, address), session, _weight(session.head))
            elif rejection.reason == "moved":
                self._seen.drop((tenant, address))
            else:
                raise _failure(caller.identity, rejection)
            return False
        if receipt:
            receipt.kept = True
        if head:
            session.head, session.version = head, write.version
            tally.thoughts += entry is not None
        home = address if session is seen or session.name else Address("id", write.id)
        self._seen.put((tenant, home), session, _weight(session.head))
        return True


def _failure(identity: Identity, rejection: Rejection) -> Exception:
    match rejection.reason:
        case "throttled":
            return _throttled(identity.limits.session_requests_per_minute, rejection.wait_ms)
        case "quota":
            return over_quota(identity)
        case "answered":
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
