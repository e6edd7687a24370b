"""A session's head: the small state that its next thought, its summary and its place in a list depend on.

A head is a value. Each change makes a new one, so a cached head is never half changed.
"""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Literal

import msgspec
from msgspec.structs import replace

from thoughtline.caller import DEFAULT_SCOPE, Identity
from thoughtline.thinking import address
from thoughtline.thinking.classify import highlight
from thoughtline.thinking.numbers import Numbers
from thoughtline.thinking.thought import FINGERPRINT_BYTES, TRUNK, Entry
from thoughtline.thinking.title import default_title

Status = Literal["active", "completed"]

LATE = timedelta(seconds=10)
"""For so long after a write, a thought that was sent beside it may still be on its way."""
RETRY_WINDOW = 8
HIGHLIGHTS = 20
TITLE = ":title"
"""No label has this key, since theirs have no colon."""

_OLDER_FINGERPRINTS = (RETRY_WINDOW - 1) * FINGERPRINT_BYTES


class Branch(msgspec.Struct, frozen=True, array_like=True, gc=False):
    name: str
    parent: int | None = None
    """The index of the branch that this one grew from."""
    origin: int | None = None
    """The number of the thought that it grew from, if that was found."""
    length: int = 0
    last_number: int = 0
    last_step: int = 0


class Filing(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Whose a session is, and what it is found by. Most writes leave it as it is."""

    scope: str = DEFAULT_SCOPE
    owner: str | None = None
    shared: bool = True
    name: str | None = None
    """The name that the session was started under."""
    title: str | None = None
    """If a caller has given one."""
    labels: dict[str, str] = {}
    guests: tuple[str, ...] = ()
    """The people besides its author who have written to it, so that erasing one of them finds it."""
    editors: dict[str, str] = {}
    """Who set each of `texts`, where that was not the session's author. A caller with no name is ""."""

    @property
    def texts(self) -> dict[str, str]:
        """The labels, and the title under the key `TITLE`."""
        return self.labels | {TITLE: self.title} if self.title else self.labels

    def is_visible_to(self, identity: Identity) -> bool:
        return self.shared or self.owner == identity.person or identity.sees_all

    def is_changeable_by(self, identity: Identity) -> bool:
        return self.owner is None or self.owner == identity.person or identity.sees_all


class Head(msgspec.Struct, array_like=True, tag=2, gc=False):
    """Stored by position, so a new field goes last and has a default. A branch is known by its index.

    The tag is the store's format. A node of format 1 cannot decode a head that starts with it, and so can neither show
    a private session nor write one back without its filing.
    """

    id: str
    author: str | None
    created_at: datetime
    updated_at: datetime
    default_title: str = ""
    steps: int = 0
    completed: bool = False
    branches: tuple[Branch, ...] = (Branch(TRUNK),)
    active: int = 0
    latest: int = 0
    """The branch of the latest thought."""
    straight: int = 0
    """So many first thoughts are on the trunk and numbered as their steps, so they need no index."""
    longest: int = 0
    """The characters in the longest thought, by which a read keeps its size bounded."""
    fingerprints: bytes = b""
    """Of the latest thoughts, newest first."""
    trail: bytes = b""
    """The state of the live checks."""
    revisions: tuple[int, ...] = ()
    insights: tuple[int, ...] = ()
    conclusions: tuple[int, ...] = ()
    filing: Filing = Filing()
    numbers: Numbers = Numbers()
    """Those of the trunk."""
    opening: int = 1
    """The step that states the problem. It is the first, unless thought 1 arrived late."""
    last: int = 0
    """The step at which the work stands. It is the latest, unless that one arrived late."""
    findings: int = 0
    """How many the live checks have made."""
    conclusion: str = ""
    """While the session is completed, the start of what it concluded."""

    @classmethod
    def new(cls, author: str | None, filing: Filing) -> "Head":
        now = datetime.now(UTC)
        return cls(address.mint(), author, now, now, filing=filing)

    @property
    def title(self) -> str:
        return self.filing.title or self.default_title

    @property
    def status(self) -> Status:
        return "completed" if self.completed else "active"

    @property
    def branch_names(self) -> list[str]:
        return [branch.name for branch in self.branches]

    def find(self, name: str) -> int | None:
        names = self.branch_names
        return names.index(name) if name in names else None

    def lineage(self, index: int | None) -> Iterator[int]:
        """A branch, then those that it grew from."""
        while index is not None:
            yield index
            index = self.branches[index].parent

    def step_of(self, fingerprint: bytes) -> int | None:
        """The latest of the last few steps that was sent with these arguments."""
        age, misaligned = divmod(self.fingerprints.find(fingerprint), FINGERPRINT_BYTES)
        return None if misaligned else self.steps - age

    def is_late(self, number: int, now: datetime) -> bool:
        """Whether a thought with this number has been overtaken by one that was sent beside it."""
        return self.numbers.is_gap(number) and now - self.updated_at <= LATE

    def changed(self, **fields: object) -> "Head":
        return replace(self, updated_at=datetime.now(UTC), **fields)

    def after(self, entry: Entry, index: int, branch: Branch, fingerprint: bytes, trail: bytes) -> "Head":
        """The head once `entry` is on `branch`, which is new if `index` is past the last one."""
        step, number, text = entry.step, entry.thought_number, entry.thought
        is_late = bool(self.numbers.gaps) and self.is_late(number, entry.created_at)
        last_number, last_step = (branch.last_number, branch.last_step) if is_late and not index else (number, step)
        branches = list(self.branches)
        branches[index : index + 1] = [
            Branch(branch.name, branch.parent, branch.origin, branch.length + 1, last_number, last_step)
        ]
        head = replace(
            self,
            updated_at=entry.created_at,
            steps=step,
            branches=tuple(branches),
            latest=index,
            fingerprints=fingerprint + self.fingerprints[:_OLDER_FINGERPRINTS],
            trail=trail,
        )
        is_closing = entry.is_closing
        if not is_late:
            head.last, head.completed = step, is_closing
            head.conclusion = highlight(text, "conclusion") if is_closing else ""
        if step == 1 or (is_late and number == 1 and not index):
            head.opening, head.default_title = step, default_title(text)
        if len(text) > self.longest:
            head.longest = len(text)
        if not index:
            head.numbers = self.numbers.adding(number)
            if number == step == self.straight + 1:
                head.straight = step
        if entry.findings:
            head.findings += len(entry.findings)
        if entry.is_revision:
            head.revisions = (*self.revisions, step)[-HIGHLIGHTS:]
        if entry.thought_type == "insight":
            head.insights = (*self.insights, step)[-HIGHLIGHTS:]
        if entry.thought_type == "conclusion" or is_closing:
            head.conclusions = (*self.conclusions, step)[-HIGHLIGHTS:]
        return head
