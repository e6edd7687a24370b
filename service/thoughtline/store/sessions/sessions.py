"""Finds a session by its address, and changes it by compare-and-set.

A worker decides on a change from the head that it last saw, and Redis applies it only if that head is still current.
If it is not, the worker decides again. So the cached heads save a round trip, and are never the truth.

Every read and write of one session comes through here, so this is where a private one is hidden from all but its owner.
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
from thoughtline.store.redis.failures import unavailable
from thoughtline.store.registry import Registry
from thoughtline.store.sessions import codec, costs, lists, scripts
from thoughtline.store.sessions.converter import Converter
from thoughtline.store.sessions.history import Vanished
from thoughtline.store.sessions.lists import Lists
from thoughtline.store.sessions.locks import Locks
from thoughtline.store.sessions.scripts import Answer, Refiling, Rejection, Write
from thoughtline.store.sessions.session import Session
from thoughtline.store.sessions.writer import Writer
from thoughtline.store.store import Store
from thoughtline.store.vault import Vault
from thoughtline.thinking.address import Address
from thoughtline.thinking.head import Head
from thoughtline.thinking.thought import Entry

R = TypeVar("R")

CACHE_BYTES = 64 * 2**20
MAX_ATTEMPTS = 1000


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
_Where = tuple[str, str | None, Address]
"""A tenant, whose names the address is among, and the address."""


class Sessions:
    def __init__(self, store: Store, registry: Registry) -> None:
        self._store = store
        self._writer = Writer(store, registry)
        self._converter = Converter(store)
        self._seen: Cache[_Where, Session] = Cache(CACHE_BYTES)
        self._locks = Locks(store.settings.redis_timeout)

    def digest(self, identity: Identity, address: Address) -> str:
        """What stands for a name or a connection in Redis; "" for a minted id."""
        return "" if address.kind == "id" else name_digest(self._store.vault, identity.tenant, identity.owner, address)

    def topic(self, identity: Identity, address: Address | None) -> str | None:
        """What picks the events of an address out of the feed."""
        return None if address is None else self.digest(identity, address) or address.text

    async def resolve(self, identity: Identity, address: Address) -> str | None:
        """The id that an address means now."""
        if address.kind == "id":
            return address.text
        found = await self._store.redis.call("HGET", schema.of(identity.tenant).names, self.digest(identity, address))
        return found.decode() if found else None

    async def find(self, identity: Identity, address: Address) -> Session | None:
        """As `load`, for a request that counts against the session's rate limit."""
        return await self.load(identity, address, identity.limits.session_requests_per_minute)

    async def load(self, identity: Identity, address: Address, rate_limit: int = 0) -> Session | None:
        """The session as it is now, if `identity` may see it."""
        session_id = await self.resolve(identity, address)
        if session_id is None:
            return None
        store, keys = self._store, schema.of(identity.tenant)
        key, viewer = keys.session(session_id), lists.viewer(store, identity)
        for _ in range(3):
            found = await scripts.load(store.redis, session=key, viewer=viewer, limit=rate_limit)
            if found is None:
                return None
            if found.wait_ms:
                raise _throttled(rate_limit, found.wait_ms)
            if found.audience:
                head, reviewed = (
                    codec.open_head(store.vault, found.head, key),
                    codec.open_review(store.vault, found.review, key),
                )
                return Session(keys, head, found.version, found.name, found.audience, found.expires, reviewed)
            await self._converter.convert(identity.tenant, [session_id])
            rate_limit = 0
        raise damaged(key)

    async def change(self, caller: Caller, address: Address | None, decide: Decide[R]) -> R:
        """Stores what `decide` makes of the session at `address`. It may be asked several times."""
        identity = caller.identity
        if address is None:
            return await self._start_unnamed(caller, await decide(None))
        where = (identity.tenant, identity.owner, address)
        if not self._locks.try_acquire(where):
            await self._locks.wait(where)
        try:
            # First try the cached session, which takes one round trip, unless other workers keep making it stale.
            cached = self._seen.get(where)
            if cached and not cached.is_contended and cached.head.filing.owner in (None, where[1]):
                try:
                    decision = await decide(cached)
                except Failure:
                    decision = None
                # A refusal, or a move to a new session, writes nothing that would show the cached head to be stale.
                if decision and decision.stays_in(cached) and await self._commit(caller, where, cached, decision):
                    return decision.result
            for _ in range(MAX_ATTEMPTS):
                session = await self._load_to_change(identity, address)
                if session and cached:
                    session.is_contended = session.version != cached.version
                try:
                    decision = await decide(session)
                except Vanished:
                    continue
                if session and decision.stays_in(session) and not session.head.filing.is_changeable_by(identity):
                    raise not_the_owner()
                if await self._commit(caller, where, session, decision):
                    return decision.result
            raise unavailable("Too many nodes are writing to this session at once.")
        finally:
            self._locks.release(where)

    async def _load_to_change(self, identity: Identity, address: Address) -> Session | None:
        """As `load`, but in the usual case with a plain command, which costs Redis a tenth of what a script does."""
        if address.kind == "id":
            keys = schema.of(identity.tenant)
            key = keys.session(address.text)
            version, sealed, name, audience = await self._store.redis.call(
                "HMGET", key, "version", "head", "name", "audience"
            )
            viewer = lists.viewer(self._store, identity)
            if version and sealed and audience and lists.is_seen_by(viewer, audience.decode()):
                head = codec.open_head(self._store.vault, sealed, key)
                return Session(keys, head, version.decode(), name.decode() if name else "", audience.decode())
        return await self.load(identity, address)

    async def _start_unnamed(self, caller: Caller, decision: Decision[R]) -> R:
        assert decision.head
        where = (caller.identity.tenant, caller.identity.owner, Address("id", decision.head.id))
        await self._commit(caller, where, None, decision)
        return decision.result

    async def _commit(self, caller: Caller, where: _Where, seen: Session | None, decision: Decision[R]) -> bool:
        """Writes a decision that was made on `seen`. Returns `False` if the session or its name has changed since."""
        identity, address, head = caller.identity, where[2], decision.head
        if seen and decision.stays_in(seen):
            session = seen
        else:
            assert head
            session = Session(schema.of(identity.tenant), head, "", self.digest(identity, address), "")
            if not session.name:
                where = (*where[:2], Address("id", head.id))
        named = "*" if address.kind == "id" else seen.head.id if seen else ""
        limits = identity.limits
        write = Write(
            session.keys.prefix,
            limits.session_requests_per_minute,
            limits.tenant_bytes,
            session.head.id,
            session.version,
            events.new_version(),
            session.name,
            named,
        )
        refilings = self._fill(identity.tenant, write, session, head, decision.entry) if head else ()
        answers: tuple[Answer, ...] = ()
        if receipt := caller.receipt:
            vault = self._store.vault
            sealed = receipts.seal_answer(vault, receipt, decision.result)
            answers = (Answer(receipt.key, write.version, sealed, vault.person(identity.tenant, identity.person)),)
        if rejection := await self._writer.write(identity.tenant, write, answers, refilings):
            if rejection.reason in ("stale", "moved"):
                return False
            raise _failure(identity, rejection)
        if receipt:
            receipt.kept = True
        if head:
            session.head, session.version = head, write.version
            tally.thoughts += decision.entry is not None
        if refilings:
            session.audience = refilings[0].audience
        self._seen.put(where, session, 2000 + 2 * len(write.head))
        return True

    def _fill(
        self, tenant: str, write: Write, session: Session, head: Head, entry: Entry | None
    ) -> tuple[Refiling, ...]:
        """Puts a new head and entry into `write`. Returns the session's new lists, if they change."""
        vault, before = self._store.vault, session.head if session.version else None
        write.head = codec.seal_head(vault, head, session.hash)
        if entry:
            write.step, write.entry = entry.step, codec.seal_entry(vault, entry, session.stream)
            write.cost = len(write.entry) + costs.ENTRY_BYTES
            if entry.step > head.straight:
                write.by_number, write.by_position = codec.index_fields(head, entry)
        if (
            before
            and before.filing is head.filing
            and before.completed is head.completed
            and (before.findings or not head.findings)
        ):
            write.events = events.lines(before, head, entry, session.audience, session.audience)
            return ()
        names = Lists(self._store, tenant)
        audience = names.audience(head.filing)
        write.cost += costs.of_filing(head.filing) + (
            -costs.of_filing(before.filing) if before else costs.SESSION_BYTES
        )
        write.events = events.lines(before, head, entry, session.audience, audience)
        return (Refiling(write.version, names.of(head), vault.person(tenant, head.filing.owner), audience),)


def name_digest(vault: Vault, tenant: str, owner: str | None, address: Address) -> str:
    """Names are each person's own."""
    return vault.digest(address.kind + vault.person(tenant, owner), f"{tenant}\0{address.text}")


def not_the_owner() -> Failure:
    return Failure(Code.FORBIDDEN, "This session is shared for reading. Only its owner or an admin may change it.")


def _failure(identity: Identity, rejection: Rejection) -> Exception:
    match rejection.reason:
        case "throttled":
            return _throttled(identity.limits.session_requests_per_minute, rejection.wait_ms)
        case "quota":
            return identity.limits.over_quota()
        case "answered":
            return receipts.AlreadyAnswered()
    return damaged("this session's keys")


def _throttled(limit: int, wait_ms: int) -> Failure:
    seconds = math.ceil(wait_ms / 1000)
    message = f"A session takes {limit} requests a minute (THOUGHTLINE_SESSION_REQUESTS_PER_MINUTE). Wait {seconds} s."
    return Failure(Code.RATE_LIMITED, message, retry_after=seconds)
