"""A memory as a line of an export file. The format is public: a field may be added, with a default."""

from typing import Annotated, Self

from msgspec import Meta, field
from msgspec.structs import asdict

from thoughtline.memory.record import Memory, MemoryId, Microseconds, Milliseconds


class MemoryRecord(Memory, frozen=True, kw_only=True, tag_field="record", tag="memory"):
    """A memory with its scope. Four of its fields have another name in the file than in the store."""

    scope: Annotated[str, Meta(min_length=1)]
    memory_id: MemoryId = field(name="id")
    fresh_at: Milliseconds = field(name="latestTimestamp")
    arrival: Microseconds = field(name="storedAtMicros")
    tags: list[str] = field(default_factory=list, name="emotionalTags")

    @classmethod
    def of(cls, scope: str, memory: Memory) -> Self:
        return cls(scope=scope, **asdict(memory))

    def memory(self) -> Memory:
        return Memory(**{name: getattr(self, name) for name in Memory.__struct_fields__})
