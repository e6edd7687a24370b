"""The lists that a session is in. Each is a sorted set by last write, so a filtered page costs as much as a plain one.

A session's **audience** is `shared`, or else the digest of its owner. A caller reads the lists of the audiences that it
belongs to, so no filter stands between a person and what is private to another. An admin reads those of `all`.

| List | Holds the sessions |
|---|---|
| `AUDIENCE`, `all` | of an audience, or of the whole tenant |
| `AUDIENCE/SCOPE`, `all/SCOPE` | of those, the ones in a scope |
| `active`, `completed`, `findings` | with that status, or with any finding |
| `author:…`, `guest:…`, `label:…` | that someone started, that someone else wrote to, or that have a label |

Users' text is in a list's name only as a keyed digest.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from thoughtline.caller import Identity
from thoughtline.store import schema
from thoughtline.store.feed import events
from thoughtline.store.redis.client import Command
from thoughtline.store.sessions import scripts
from thoughtline.store.store import Store
from thoughtline.store.tenant import tenant_of
from thoughtline.thinking.head import Filing, Head

ALL, SHARED, FINDINGS = "all", events.SHARED, "findings"


class Listed(NamedTuple):
    written: int
    """When the session was last written (µs). It orders a list, so it is also a cursor."""
    id: str


class Lists:
    def __init__(self, store: Store, tenant: str) -> None:
        self._store = store
        self._tenant = tenant

    def of(self, head: Head) -> str:
        """The names of a session's lists, with spaces between them. The first is its audience."""
        filing, audience = head.filing, self.audience(head.filing)
        names = [audience, ALL, self.scope(audience, filing.scope), self.scope(ALL, filing.scope), head.status]
        names += [self.label(*label) for label in filing.labels.items()]
        names += map(self.guest, filing.guests)
        if head.author:
            names.append(self.author(head.author))
        if head.findings:
            names.append(FINDINGS)
        return " ".join(names)

    def audience(self, filing: Filing) -> str:
        return SHARED if filing.shared else self._store.vault.person(self._tenant, filing.owner)

    def scope(self, audience: str, name: str) -> str:
        return f"{audience}/{self._digest('scope', name)}"

    def label(self, key: str, value: str) -> str:
        return f"label:{self._digest('label', f'{key}:{value}')}"

    def author(self, name: str) -> str:
        return f"author:{self._digest('author', name)}"

    def guest(self, name: str) -> str:
        return f"guest:{self._digest('author', name)}"

    def key(self, name: str) -> str:
        return schema.of(self._tenant).lists + name

    async def read(self, reads: Sequence[Command]) -> list[Any]:
        """The replies to commands of one key each. Read lists only through this, which brings them up to date."""
        keys = [str(read[1]) for read in reads]
        return await scripts.read_lists(
            self._store.redis,
            tenant=tenant_of(self._store, self._tenant),
            keys=keys,
            words=[word for name, _, *rest in reads for word in (1 + len(rest), name, *rest)],
        )

    def _digest(self, purpose: str, text: str) -> str:
        return self._store.vault.digest(f"list {purpose}", f"{self._tenant}\0{text}")


def viewer(store: Store, identity: Identity) -> str:
    """The widest audience that an identity belongs to. Everyone belongs to `shared` too."""
    return ALL if identity.sees_all else store.vault.person(identity.tenant, identity.person) or SHARED


def audiences(store: Store, identity: Identity) -> list[str]:
    """Those whose lists, which do not overlap, hold all that an identity may see."""
    widest = viewer(store, identity)
    return [widest] if widest in (ALL, SHARED) else [widest, SHARED]


def is_seen_by(viewer: str, audience: str) -> bool:
    return viewer in (ALL, audience) or audience == SHARED


def scored(reply: list[bytes]) -> list[Listed]:
    return [Listed(int(float(score)), id.decode()) for id, score in zip(reply[::2], reply[1::2], strict=True)]
