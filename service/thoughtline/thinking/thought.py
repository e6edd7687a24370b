"""A thought as it is sent, as it is stored, and as it is answered."""

import difflib
import hashlib
from datetime import datetime
from typing import Annotated, Any, ClassVar, get_args

import msgspec
from msgspec import Meta

from thoughtline.decoding import UNLISTED, VERBATIM, Text
from thoughtline.reasoning.finding import Finding
from thoughtline.thinking.address import SessionName
from thoughtline.thinking.classify import ThoughtType
from thoughtline.thinking.labels import Labels

TRUNK = "main"
FINGERPRINT_BYTES = 8
_CONTENT_FIELDS = 9

BranchName = Annotated[str, Meta(max_length=100)]
Title = Annotated[str, Meta(max_length=200), VERBATIM]

# Schemas ask for these, as the official server's does, though the decoder can do without them.
_EXPECTED = Meta(extra={"expected": True})
TYPES: dict[str, ThoughtType] = {kind: kind for kind in get_args(ThoughtType)}

_MAX_UNKNOWN = 10
_SYNONYMS = {
    "revises": "revisesThought",
    "revision": "isRevision",
    "branch": "branchId",
    "branchname": "branchId",
    "branchfrom": "branchFromThought",
    "fromthought": "branchFromThought",
    "session": "sessionId",
    "number": "thoughtNumber",
    "total": "totalThoughts",
    "type": "thoughtType",
    "tags": "labels",
    "metadata": "labels",
}
_pack = msgspec.msgpack.Encoder().encode


class Thought(msgspec.Struct, rename="camel", gc=False):
    thought: Annotated[Text, Meta(description="This step of your reasoning")]
    thought_number: Annotated[int | None, _EXPECTED, Meta(description="1, 2, 3...")] = None
    total_thoughts: Annotated[int | None, _EXPECTED, Meta(description="Current estimate; change it freely")] = None
    next_thought_needed: Annotated[bool | None, _EXPECTED, Meta(description="false on the last thought")] = None
    is_revision: bool | None = None
    revises_thought: Annotated[int | None, Meta(description="Number of the thought that this corrects")] = None
    branch_from_thought: Annotated[int | None, Meta(description="Number of the thought to branch from")] = None
    # A blank `branchId` stays "", because beside it `branchFromThought` is filler too.
    branch_id: Annotated[BranchName | None, Meta(description="Name of the branch", extra={"blank": ""})] = None
    needs_more_thoughts: bool = False
    session_id: Annotated[SessionName | None, Meta(description="From the last result; omit for a new task")] = None
    title: Annotated[Title | None, UNLISTED] = None
    labels: Annotated[Labels | None, UNLISTED] = None
    # Any text, since clients of other servers send types of their own, and must not lose a thought over that.
    thought_type: Annotated[str | None, UNLISTED] = None

    unknown: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        """Drops the filler that models put in fields they do not mean, so that equal meanings are equal thoughts."""
        if self.is_revision is False or (self.revises_thought == 0 and not self.is_revision):
            self.revises_thought = None
        self.is_revision = bool(self.is_revision or self.revises_thought)
        if not self.branch_from_thought or self.branch_id in ("", TRUNK):
            self.branch_from_thought = None
        self.branch_id = self.branch_id or None
        self.total_thoughts = self.total_thoughts or None

    def fingerprint(self) -> bytes:
        """Equal for a thought and its retry, however each was addressed."""
        return hashlib.sha256(_pack(msgspec.structs.astuple(self)[:_CONTENT_FIELDS])).digest()[:FINGERPRINT_BYTES]

    def as_request(self) -> dict[str, Any]:
        """What an `Idempotency-Key` stands for. Stored receipts rest on it, so later fields count only when set."""
        fields = msgspec.to_builtins(self).items()
        return {
            name: value
            for at, (name, value) in enumerate(fields)
            if at <= _CONTENT_FIELDS or (value and name != "unknown")
        }

    def with_unknown(self, names: list[str]) -> "Thought":
        """The decoder calls this if it was sent fields that a thought does not have."""
        return _Misspelled(**msgspec.structs.asdict(self), unknown=tuple(names[:_MAX_UNKNOWN]))

    def warnings(self) -> list[str]:
        """About what was sent and has no effect."""
        found = [
            f"{name} is not a field, and was ignored. Did you mean {meant}?"
            for name in self.unknown
            if (meant := _meant(name))
        ]
        if "scope" in self.unknown:
            found.append("scope is not a field of a thought, and was ignored. Put ?scope= in the URL.")
        if self.thought_type and self.thought_type.lower() not in TYPES:
            found.append(f"thoughtType was ignored, since it is not one of {', '.join(TYPES)}.")
        return found


class _Misspelled(Thought, kw_only=True):
    unknown: tuple[str, ...]  # type: ignore[misc]


def _meant(name: str) -> str | None:
    """The field of which `name` looks like a misspelling."""
    plain = "".join(filter(str.isalpha, name[:40])).lower()
    known = {field.lower(): field for field in Thought.__struct_encode_fields__} | _SYNONYMS
    close = difflib.get_close_matches(plain, known, 1, 0.8)
    return known[close[0]] if close else None


class Entry(msgspec.Struct, rename="camel", omit_defaults=True, gc=False):
    """A stored thought. Its fields are stored by position, so a new one goes last and has a default."""

    step: int
    thought: str
    thought_number: int
    total_thoughts: int
    next_thought_needed: bool
    branch: str
    thought_type: ThoughtType
    created_at: datetime
    needs_more_thoughts: bool = False
    is_revision: bool = False
    revises_thought: int | None = None
    revises_step: int | None = None
    """The step that `revises_thought` meant, if there was one."""
    branch_from_thought: int | None = None
    branch_from_step: int | None = None
    """On the first thought of a side branch, the step that the branch grew from."""
    findings: list[Finding] = []
    author: str | None = None

    @property
    def is_closing(self) -> bool:
        return not (self.next_thought_needed or self.needs_more_thoughts)


class ThoughtResult(msgspec.Struct, rename="camel", omit_defaults=True, gc=False):
    session_id: str
    thought_number: int
    total_thoughts: int
    next_thought_needed: bool
    branches: list[str]
    thought_history_length: int
    branch: str
    thought_type: ThoughtType
    warnings: list[str] = []
    findings: list[Finding] = []
    duplicate: bool = False
    processed_thought: str | None = None
