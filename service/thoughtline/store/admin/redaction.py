"""Takes one person's words out of a session that is not theirs alone.

Their steps stay, so that the other writers' numbers and references still hold. What goes is the text of their thoughts,
the names of the branches that they started, the title and labels that they set, and all that was derived from these.
"""

from msgspec.structs import replace

from thoughtline.errors import Code, Failure
from thoughtline.store.admin import scripts
from thoughtline.store.admin.rewriting import rewrite
from thoughtline.store.feed import events
from thoughtline.store.idempotency.scripts import discard
from thoughtline.store.sessions import attachments, codec
from thoughtline.store.sessions.catalog import Catalog
from thoughtline.store.sessions.history import History, Vanished
from thoughtline.store.sessions.lists import Lists
from thoughtline.store.sessions.session import Session
from thoughtline.store.store import Store
from thoughtline.store.tenant import tenant_of
from thoughtline.thinking.head import TITLE, Filing, Head
from thoughtline.thinking.replay import replayed
from thoughtline.thinking.thought import Entry

ERASED = "[erased]"
MAX_ATTEMPTS = 100


class _Redactor:
    """Redacts the thoughts of one session. It must be given them in order, from the first."""

    def __init__(self, head: Head, person: str) -> None:
        self.blanked: set[int] = set()
        """The steps that were the person's."""
        self.branches = list(head.branches)
        self._person = person
        self._unsigned_author = head.author
        # An erasure that was interrupted may have renamed a branch in the thoughts, and not yet in the head.
        self._indexes = {_erased_name(index): index for index in range(len(head.branches))}
        self._indexes |= {name: index for index, name in enumerate(head.branch_names)}
        self._started = {0}

    def index_of(self, entry: Entry) -> int | None:
        """`None` for a branch that is newer than the head."""
        return self._indexes.get(entry.branch)

    def redacted(self, entry: Entry) -> Entry:
        # Format 1 stored no author with a thought, so those before the first that has one are the session's author's.
        if entry.author:
            self._unsigned_author = None
        if (entry.author or self._unsigned_author) == self._person:
            self.blanked.add(entry.step)
            entry = replace(entry, thought=ERASED, findings=[], author=ERASED)
        index = self.index_of(entry)
        if index is None:
            return entry
        if index not in self._started and entry.author == ERASED:
            self.branches[index] = replace(self.branches[index], name=_erased_name(index))
        self._started.add(index)
        return replace(entry, branch=self.branches[index].name)


class Redaction:
    def __init__(self, store: Store, catalog: Catalog, tenant: str, person: str) -> None:
        self._store = store
        self._catalog = catalog
        self._tenant = tenant
        self._person = person
        self._history = History(store)

    async def is_all_theirs(self, session: Session) -> bool:
        head = session.head
        if head.filing.owner or head.author != self._person:
            return head.filing.owner == self._person
        redactor = _Redactor(head, self._person)
        async for entries in self._history.entries(session):
            if any(redactor.redacted(entry).author != ERASED for entry in entries):
                return False
        return True

    async def redact(self, session: Session) -> int:
        """Returns how many thoughts were theirs.

        The head changes last, and only once every stored thought has been seen to be clean. So an erasure that is
        interrupted can be run again, and a thought that arrives meanwhile is not missed.
        """
        blanked: set[int] = set()
        for _ in range(MAX_ATTEMPTS):
            try:
                head = await self._redacted_head(session)
            except Vanished:
                break
            if head is None:
                blanked |= await self._rewrite_thoughts(session)
            elif await self._replace_head(session, head):
                break
            if not (current := await self._catalog.read(self._tenant, [session.head.id])):
                break
            (session,) = current
        else:
            raise Failure(
                Code.CONFLICT, f"The session {session.head.id} is too busy to redact. Erase the person again."
            )
        return len(blanked)

    async def _rewrite_thoughts(self, session: Session) -> set[int]:
        vault, redactor = self._store.vault, _Redactor(session.head, self._person)

        def change(sealed: bytes) -> bytes:
            entry = codec.open_entry(vault, sealed, session.stream)
            redacted = redactor.redacted(entry)
            return sealed if redacted == entry else codec.seal_entry(vault, redacted, session.stream)

        await rewrite(self._store, self._tenant, session, change)
        return redactor.blanked

    async def _redacted_head(self, session: Session) -> Head | None:
        """`None` while a stored thought still needs redacting."""
        head, redactor = session.head, _Redactor(session.head, self._person)
        rebuilt = Head(head.id, None, head.created_at, head.created_at)
        async for entries in self._history.entries(replace(session, reviewed=())):
            for entry in entries:
                if redactor.redacted(entry) != entry:
                    return None
                rebuilt = replayed(rebuilt, entry, redactor.index_of(entry) or 0, head.branches)
        return replace(
            head,
            author=None if head.author == self._person else head.author,
            branches=tuple(redactor.branches),
            filing=self._redacted_filing(head),
            default_title=rebuilt.default_title,
            conclusion=rebuilt.conclusion if head.completed else "",
            findings=rebuilt.findings,
            fingerprints=rebuilt.fingerprints,
            trail=b"",
        )

    def _redacted_filing(self, head: Head) -> Filing:
        filing, person = head.filing, self._person
        kept = {key: text for key, text in filing.texts.items() if filing.editors.get(key, head.author) != person}
        return replace(
            filing,
            name=None if head.author == person else filing.name,
            title=kept.pop(TITLE, None),
            labels=kept,
            guests=tuple(guest for guest in filing.guests if guest != person),
            editors={key: editor for key, editor in filing.editors.items() if editor != person},
        )

    async def _replace_head(self, session: Session, head: Head) -> bool:
        """Also drops the answers that are kept for writes to the session, which may repeat the old text."""
        store, tenant = self._store, tenant_of(self._store, self._tenant)
        answers = await store.redis.call("SMEMBERS", session.keys.receipts(head.id))
        await discard(store.redis, tenant=tenant, receipts=list(map(bytes.decode, answers)))
        return await scripts.redact(
            store.redis,
            tenant=tenant,
            session=session.hash,
            id=head.id,
            expected=session.version,
            version=events.new_version(),
            head=codec.seal_head(store.vault, head, session.hash),
            lists=Lists(store, self._tenant).of(head),
            attachments=attachments.FIELDS,
        )


def _erased_name(branch: int) -> str:
    return f"[erased {branch}]"
