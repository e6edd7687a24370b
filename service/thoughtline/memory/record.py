"""A memory as it is stored, and the ways in which one changes: it is told again, replaced, or loses an author."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from thoughtline.settings import Limits

Kind = Literal["episodic", "semantic"]
Share = Annotated[float, Meta(ge=0, le=1)]
MemoryId = Annotated[str, Meta(pattern=r"\A[0-9a-f]{16}\Z")]
Content = Annotated[str, Meta(pattern=r"\S")]
Milliseconds = Annotated[int, Meta(ge=0, lt=253_402_300_800_000)]  # Before the year 10000.
Microseconds = Annotated[int, Meta(ge=0, lt=2**53)]

MAX_VERSIONS = 100
MAX_HISTORY_CHARACTERS = 2**19

_REINFORCEMENT = 0.2
_EARLIER_CONTEXTS = 10
_INNER_SPACE = re.compile(r"(?<=\S)[^\S\n]+")


class Version(msgspec.Struct, frozen=True, omit_defaults=True, rename={"memory_id": "id"}):
    """A memory that was replaced."""

    memory_id: MemoryId
    content: Content
    timestamp: Milliseconds
    author: str | None = None
    person: str | None = None
    private: bool = False
    """Whether it was private when it was replaced. Sharing its successor does not share it."""


History = Annotated[list[Version], Meta(max_length=MAX_VERSIONS)]


class Memory(msgspec.Struct, frozen=True, omit_defaults=True):
    memory_id: MemoryId
    content: Content
    type: Kind
    importance: Share
    timestamp: Milliseconds
    """When it happened: the caller's `context.timestamp`, or else when it was first remembered."""
    fresh_at: Milliseconds
    """The latest `timestamp` that it was given, since the same fact can be remembered again."""
    arrival: Microseconds
    """When it was first stored. It orders episodes of one `timestamp`."""
    tags: list[str] = msgspec.field(default_factory=list, name="emotional_tags")
    context: dict[str, Any] = {}
    author: str | None = None
    """The name to show: that of a person, a key or a client."""
    person: str | None = None
    """The person who wrote it, whose erasure takes it away."""
    owner: str | None = None
    """The person who may change it. With none, anyone may."""
    private: bool = False
    """Whether only its owner sees it."""
    replaced: History = []
    """Its history, newest first."""

    def __post_init__(self) -> None:
        if self.private and not self.owner:
            raise ValueError("a private memory needs an owner")

    def check_size(self, limits: Limits) -> None:
        limits.check_text(self.content, "content")
        for field in ("context", "tags"):
            if value := getattr(self, field):
                limits.check_text(msgspec.json.encode(value).decode(), field)

    def strengthened(self, again: Self) -> Self:
        importance = max(self.importance, again.importance)
        return replace(
            self,
            importance=round(importance + (1 - importance) * _REINFORCEMENT, 4),
            fresh_at=max(self.fresh_at, again.fresh_at),
            tags=distinct_tags(self.tags + again.tags),
            context=_merged(self.context, again.context),
        )

    def succeeding(self, old: Self) -> Self:
        """This memory, with `old` and all that it replaced in its history. Past the limits, the oldest versions go."""
        latest = Version(old.memory_id, old.content, old.timestamp, old.author, old.person, old.private)
        kept, size = [latest], len(latest.content)
        for version in [*old.replaced, *self.replaced][: MAX_VERSIONS - 1]:
            if (size := size + len(version.content)) > MAX_HISTORY_CHARACTERS:
                break
            kept.append(version)
        return replace(self, replaced=kept)

    def history_for(self, person: str | None) -> list[Version]:
        return [each for each in self.replaced if not each.private or (person and person in (self.owner, each.person))]

    def without(self, person: str) -> "Memory | None":
        """What is left when a person is erased. Where they replaced a memory of others, that comes back."""
        if self.owner == person:
            return None
        history = [version for version in self.replaced if version.person != person]
        if self.person != person:
            return replace(self, replaced=history)
        if not history:
            return None
        last, *earlier = history
        return replace(
            Memory(last.memory_id, last.content, self.type, self.importance, last.timestamp, last.timestamp, 0),
            arrival=self.arrival,
            author=last.author,
            person=last.person,
            owner=self.owner,
            private=self.private,
            replaced=earlier,
        )

    def fact(self, wording: str) -> str:
        """The key by which duplicates are found. Episodes with different stated times are not duplicates."""
        is_dated = self.type == "episodic" and self.context.get("timestamp") == self.timestamp
        return f"{self.type} {self.timestamp if is_dated else None} {wording}"


def wording_of(content: str) -> str:
    """Overlooks spacing, a closing full stop and capital initials, but no other change of case: `-v` is not `-V`."""
    text = _INNER_SPACE.sub(" ", unicodedata.normalize("NFC", content).replace("\r\n", "\n").strip())
    plain = [word.lower() if word[:1].isalpha() and word.istitle() else word for word in text.split(" ")]
    return " ".join(plain).removesuffix(".")


def distinct_tags(tags: Iterable[str]) -> list[str]:
    """Each tag once, in its first spelling. Case makes no difference."""
    spellings: dict[str, str] = {}
    for tag in filter(None, tags):
        spellings.setdefault(tag.casefold(), tag)
    return list(spellings.values())


def _merged(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """The values that `new` replaces are kept under `earlier`. The times have fields of their own."""
    replaced = {name: old[name] for name in new if name != "timestamp" and old.get(name, new[name]) != new[name]}
    if not replaced:
        return old | new
    earlier = old["earlier"] if isinstance(old.get("earlier"), list) else []
    return old | new | {"earlier": [*(each for each in earlier if each != replaced), replaced][-_EARLIER_CONTEXTS:]}
