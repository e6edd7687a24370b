"""Takes one person's words out of a session that has no owner, and that others have written to as well.

Their steps stay, so that the others' numbers and references still hold. Their text goes, with all that came of it.
"""

from msgspec.structs import replace

from thoughtline.errors import Code, Failure
from thoughtline.store.admin import scripts
from thoughtline.store.admin.rewriting import rewrite
from thoughtline.store.feed import events
from thoughtline.store.idempotency.scripts import discard
from thoughtline.store.sessions import attachments, codec
from thoughtline.store.sessions.catalog import Catalog
from thoughtline.store.sessions.history import History
from thoughtline.store.sessions.lists import Lists
from thoughtline.store.sessions.session import Session
from thoughtline.store.store import Store
from thoughtline.store.tenant import tenant_of
from thoughtline.thinking.head import Head
from thoughtline.thinking.replay import replayed
from thoughtline.thinking.thought import Entry

ERASED = "[erased]"
MAX_ATTEMPTS = 100


class Redaction:
    def __init__(self, store: Store, tenant: str, person: str) -> None:
        self._store = store
        self._tenant = tenant
        self._person = person
        self._history = History(store)

    async def is_all_theirs(self, session: Session) -> bool:
        head = session.head
        if head.filing.owner or head.author != self._person:
            return head.filing.owner == self._person
        async for entries in self._history.entries(session):
            if not all(self._is_theirs(head, entry) for entry in entries):
                return False
        return True

    async def redact(self, session: Session) -> int:
        """Returns how many thoughts were theirs. The head changes last, so an erasure can be run again."""
        store, vault, head, steps = self._store, self._store.vault, session.head, set()

        def blanked(sealed: bytes) -> bytes:
            entry = codec.open_entry(vault, sealed, session.stream)
            if not self._is_theirs(head, entry):
                return sealed
            steps.add(entry.step)
            return codec.seal_entry(vault, replace(entry, thought=ERASED, findings=[], author=ERASED), session.stream)

        await rewrite(store, self._tenant, session, blanked)
        answers = await store.redis.call("SMEMBERS", session.keys.receipts(head.id))
        await discard(store.redis, tenant=tenant_of(store, self._tenant), receipts=list(map(bytes.decode, answers)))
        for _ in range(MAX_ATTEMPTS):
            current = await Catalog(store).read(self._tenant, [head.id])
            if not current or await self._replace_head(current[0]):
                return len(steps)
        raise Failure(Code.CONFLICT, f"The session {head.id} is too busy to redact. Erase the person again.")

    async def _replace_head(self, session: Session) -> bool:
        head, filing = session.head, session.head.filing
        rebuilt = Head(head.id, None, head.created_at, head.created_at)
        async for entries in self._history.entries(replace(session, reviewed=())):
            for entry in entries:
                rebuilt = replayed(rebuilt, entry, head.branch_names.index(entry.branch), head.branches)
        is_author = head.author == self._person
        if is_author:
            filing = replace(filing, name=None, title=None)
        head = replace(
            head,
            author=None if is_author else head.author,
            filing=replace(filing, guests=tuple(guest for guest in filing.guests if guest != self._person)),
            default_title=rebuilt.default_title,
            conclusion=rebuilt.conclusion if head.completed else "",
            findings=rebuilt.findings,
            fingerprints=rebuilt.fingerprints,
            trail=b"",
        )
        return await scripts.redact(
            self._store.redis,
            tenant=tenant_of(self._store, self._tenant),
            session=session.hash,
            id=head.id,
            expected=session.version,
            version=events.new_version(),
            head=codec.seal_head(self._store.vault, head, session.hash),
            lists=Lists(self._store, self._tenant).of(head),
            attachments=attachments.FIELDS,
        )

    def _is_theirs(self, head: Head, entry: Entry) -> bool:
        """A thought of format 1 has no author of its own, and counts as its session's author's."""
        return (entry.author or head.author) == self._person
