"""A memory as a line of an export file. The format is public: a field may be added, with a default.

Each field has the type of the stored one, so whatever is read here can be stored and read back.
"""

from typing import Annotated, Any, Self

import msgspec
from msgspec import Meta

from thoughtline.memory.record import Content, History, Kind, Memory, MemoryId, Microseconds, Milliseconds, Share


class MemoryRecord(msgspec.Struct, tag_field="record", tag="memory", rename="camel", omit_defaults=True):
    """After `scope`, its fields are those of `Memory`, in the same order."""

    scope: Annotated[str, Meta(min_length=1)]
    id: MemoryId
    content: Content
    type: Kind
    importance: Share
    timestamp: Milliseconds
    latest_timestamp: Milliseconds
    stored_at_micros: Microseconds
    emotional_tags: list[str] = []
    context: dict[str, Any] = {}
    author: str | None = None
    person: str | None = None
    owner: str | None = None
    private: bool = False
    replaced: History = []

    def __post_init__(self) -> None:
        self.memory()  # So that a line which breaks a rule of `Memory` is refused with its number.

    @classmethod
    def of(cls, scope: str, memory: Memory) -> Self:
        return cls(scope, *msgspec.structs.astuple(memory))

    def memory(self) -> Memory:
        return Memory(*msgspec.structs.astuple(self)[1:])
