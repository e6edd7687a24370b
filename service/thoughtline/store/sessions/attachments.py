"""What is derived from a session after its thoughts were stored, such as a reviewer's findings.

An attachment is a sealed field of the session's own hash. So it is private, encrypted and charged with the session, and
goes when the session does. It is not in the head, where writing it would race the agent.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, get_args

from thoughtline.caller import Identity
from thoughtline.reasoning.finding import Finding
from thoughtline.store import damage, schema
from thoughtline.store.feed import events
from thoughtline.store.sessions import codec, scripts
from thoughtline.store.sessions.session import Session
from thoughtline.store.store import Store
from thoughtline.store.tenant import tenant_of

Field = Literal["review", "gist"]
FIELDS: tuple[Field, ...] = get_args(Field)
MAX_FINDINGS = 200


class Attachments:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def gists(self, tenant: str, ids: Sequence[str]) -> dict[str, bytes]:
        """What `keep_gist` has kept for each of these sessions, if anything."""
        keys, gists = schema.of(tenant), {}
        reads = [("HGET", keys.session(id), "gist") for id in ids]
        replies = await self._store.redis.pipeline(keys.state, reads, skip_damaged=True)
        for id, sealed in zip(ids, replies, strict=True):
            if sealed:
                with damage.skipped(id):
                    gists[id] = self._store.vault.open(sealed, keys.session(id))
        return gists

    async def keep_gist(self, identity: Identity, session: Session, gist: bytes) -> None:
        """Keeps what finds related sessions. It can be made again, so it is dropped if there is no room."""
        old = await self._store.redis.call("HGET", session.hash, "gist")
        await self._attach(identity, session, "gist", old, self._store.vault.seal(gist, session.hash), [])

    async def add_findings(self, identity: Identity, session: Session, findings: Sequence[Finding]) -> None:
        """Stores those findings that the session lacks, and announces them."""
        vault, outcome = self._store.vault, "stale"
        while outcome == "stale":
            old = await self._store.redis.call("HGET", session.hash, "review")
            known = codec.open_review(vault, old, session.hash)
            marks = {(each.kind, each.step, each.quote) for each in known}
            new = [each for each in findings if (each.kind, each.step, each.quote) not in marks][
                : MAX_FINDINGS - len(known)
            ]
            if not new:
                return
            lines = [
                events.findings_line(session.head.id, *each)
                for each in sorted(Counter(each.step for each in new).items())
            ]
            sealed = codec.seal_review(vault, (*known, *new), session.hash)
            outcome = await self._attach(identity, session, "review", old, sealed, lines)
        if outcome == "quota":
            raise identity.limits.over_quota()

    async def _attach(
        self, identity: Identity, session: Session, field: Field, old: bytes | None, value: bytes, lines: list[str]
    ) -> str:
        return await scripts.attach(
            self._store.redis,
            tenant=tenant_of(self._store, identity.tenant),
            session=session.hash,
            id=session.head.id,
            field=field,
            old=old or b"",
            value=value,
            quota=identity.limits.tenant_bytes,
            lines=lines,
        )
