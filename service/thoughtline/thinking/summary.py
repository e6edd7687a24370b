"""What a session looks like from outside: its summary, and its row in a list."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from thoughtline.caller import Caller
from thoughtline.reasoning.prose import shortened
from thoughtline.thinking import rules
from thoughtline.thinking.classify import ThoughtType, highlight
from thoughtline.thinking.head import Head, Status
from thoughtline.thinking.thought import Entry

LAST_THOUGHT_CHARACTERS = 2000


class Highlight(msgspec.Struct):
    step: int
    text: str


class BranchSize(msgspec.Struct, rename="camel"):
    name: str
    step_count: int


class LastThought(msgspec.Struct, rename="camel"):
    step: int
    thought_number: int
    branch: str
    text: str


class _Filed(msgspec.Struct, rename="camel", kw_only=True, gc=False):
    """What a row and a summary both say. A model is spared the fields that are at their defaults."""

    scope: str
    name: str | None = None
    labels: dict[str, str] = {}
    author: str | None = None
    finding_count: int = 0
    conclusion: str | None = None
    shared: bool = True
    can_change: bool = True


class Summary(_Filed, kw_only=True):
    session_id: str
    title: str
    problem: str
    status: Status
    total_steps: int
    active_branch: str
    branches: list[BranchSize]
    revisions: list[Highlight]
    insights: list[Highlight]
    conclusions: list[Highlight]
    created_at: datetime
    updated_at: datetime
    expires_at: datetime | None
    last_thought: LastThought | None = None
    next_thought_number: int = 1
    can_share: bool = False


class Listing(_Filed):
    id: str
    title: str
    status: Status
    step_count: int
    created_at: datetime
    updated_at: datetime
    match: Highlight | UnsetType = UNSET
    """In a search, the words in their context."""


class _ModelSummary(Summary, omit_defaults=True):
    pass


class _ModelListing(Listing, omit_defaults=True):
    pass


def quoted_steps(head: Head) -> list[int]:
    """The steps whose text a summary needs."""
    return sorted({head.opening, head.last, *head.revisions, *head.insights, *head.conclusions}) if head.steps else []


def summarize(
    caller: Caller, head: Head, entries: Mapping[int, Entry], finding_count: int, expires_at: datetime | None
) -> Summary:
    return (_ModelSummary if caller.is_model else Summary)(
        session_id=head.id,
        title=head.title,
        problem=entries[head.opening].thought if head.steps else "",
        status=head.status,
        total_steps=head.steps,
        active_branch=head.branches[head.active].name,
        branches=[BranchSize(branch.name, branch.length) for branch in head.branches],
        revisions=highlights(head.revisions, entries, "analysis"),
        insights=highlights(head.insights, entries, "insight"),
        conclusions=highlights(head.conclusions, entries, "conclusion"),
        created_at=head.created_at,
        updated_at=head.updated_at,
        expires_at=expires_at,
        last_thought=_last_thought(entries[head.last]) if head.steps else None,
        next_thought_number=rules.next_number(head),
        can_share=not caller.is_model and _can_share(caller, head),
        **_filed(caller, head, finding_count),
    )


def highlights(steps: Iterable[int], entries: Mapping[int, Entry], kind: ThoughtType) -> list[Highlight]:
    return [Highlight(step, highlight(entries[step].thought, kind)) for step in steps]


def listing(caller: Caller, head: Head, finding_count: int) -> Listing:
    kind = _ModelListing if caller.is_model else Listing
    return kind(
        head.id,
        head.title,
        head.status,
        head.steps,
        head.created_at,
        head.updated_at,
        **_filed(caller, head, finding_count),
    )


def _last_thought(entry: Entry) -> LastThought:
    return LastThought(
        entry.step, entry.thought_number, entry.branch, shortened(entry.thought, LAST_THOUGHT_CHARACTERS)
    )


def _can_share(caller: Caller, head: Head) -> bool:
    identity, filing = caller.identity, head.filing
    return bool(filing.owner) and filing.is_changeable_by(identity) and not (identity.read_only or identity.shares)


def _filed(caller: Caller, head: Head, finding_count: int) -> dict[str, Any]:
    filing, identity = head.filing, caller.identity
    return {
        "scope": filing.scope,
        "name": filing.name,
        "labels": filing.labels,
        "author": head.author,
        "finding_count": finding_count,
        "conclusion": head.conclusion or None,
        "shared": filing.shared or identity.shares,
        "can_change": filing.is_changeable_by(identity) and not identity.read_only,
    }
