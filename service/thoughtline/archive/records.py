"""The lines of an export file. The format is public, and says nothing of how a store lays its data out.

A field may be added, with a default. Any other change needs a new `VERSION`, and so does a field that an older reader
must not ignore, such as the owner of a private session.
"""

from datetime import datetime
from typing import Annotated, Self

import msgspec
from msgspec import Meta

from thoughtline.caller import DEFAULT_SCOPE
from thoughtline.decoding import MAX_COUNT
from thoughtline.memory.backup import MemoryRecord
from thoughtline.thinking.head import Filing, Head, Status
from thoughtline.thinking.labels import MAX_LABELS
from thoughtline.thinking.thought import BranchName, Entry

VERSION = 2

Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)]
Moment = Annotated[datetime, Meta(tz=True)]


class _Line(msgspec.Struct, tag_field="record", rename="camel", omit_defaults=True):
    pass


class Start(_Line, tag="start"):
    version: int
    tenant: str
    exported_at: Moment
    all_tenants: bool = False
    """Whether the file holds every tenant of its store, each between a start and an end of its own."""


class End(_Line, tag="end"):
    """Shows that the file was not cut short."""


class BranchRecord(msgspec.Struct, rename="camel", omit_defaults=True):
    name: BranchName
    parent: BranchName | None = None
    from_thought: Count | None = None


class SessionRecord(_Line, tag="session"):
    """Its `total_steps` thoughts follow it, in order."""

    id: str
    status: Status
    total_steps: Count
    active_branch: BranchName
    branches: list[BranchRecord]
    created_at: Moment
    updated_at: Moment
    author: str | None = None
    name_digest: Annotated[str, Meta(pattern=r"\A[0-9a-f]{0,64}\Z")] = ""
    """Set if a name or a connection points to the session. It means something to the same store and tenant alone."""
    name: str | None = None
    scope: Annotated[str, Meta(min_length=1)] = DEFAULT_SCOPE
    title: str | None = None
    labels: Annotated[dict[str, str], Meta(max_length=MAX_LABELS)] = {}
    owner: str | None = None
    shared: bool = True
    guests: tuple[str, ...] = ()
    editors: dict[str, str] = {}
    conclusion: str = ""

    def filing(self) -> Filing:
        shared = self.shared or not self.owner
        return Filing(self.scope, self.owner, shared, self.name, self.title, self.labels, self.guests, self.editors)

    @classmethod
    def of(cls, head: Head, name_digest: str) -> Self:
        names = head.branch_names
        branches = [
            BranchRecord(each.name, None if each.parent is None else names[each.parent], each.origin)
            for each in head.branches
        ]
        active = names[head.active]
        return cls(
            head.id,
            head.status,
            head.steps,
            active,
            branches,
            head.created_at,
            head.updated_at,
            head.author,
            name_digest,
            conclusion=head.conclusion,
            **msgspec.structs.asdict(head.filing),
        )


class ThoughtRecord(Entry, tag_field="record", tag="thought"):
    """A thought as the API gives it."""


class Dropped(_Line, tag="dropped"):
    """Stands for the rest of a session that was deleted, or found damaged, while it was being written out."""

    id: str


Record = Start | SessionRecord | ThoughtRecord | Dropped | MemoryRecord | End
