"""The tools that keep and find memories, and the operations that the REST routes share with them."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import UNSET, Meta, UnsetType

from thoughtline.caller import Caller
from thoughtline.decoding import UNLISTED, VERBATIM, Text
from thoughtline.errors import Failure, Problem
from thoughtline.memory.query import Query
from thoughtline.memory.record import Kind, Memory, Share, Version
from thoughtline.recall import Match
from thoughtline.recall.keeper import Kept, Told, can_change
from thoughtline.service import Service
from thoughtline.thinking.address import SessionName
from thoughtline.tools.cognitive import Call, Context, WithContext, cognitive, scope_of
from thoughtline.tools.paging import Page
from thoughtline.tools.related import RECALL, Related, related

MAX_RESULTS = 50
MAX_TAGS = 64
_VERSIONS_FOR_A_MODEL = 3
_EXCERPT_CHARACTERS = 300
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

AnyId = Annotated[str, Meta(max_length=100)]
"""An id as a caller sends it. One of the wrong shape is simply not found."""
Tag = Annotated[str, Meta(extra={"split": lambda text: text.split(",")})]
Tags = Annotated[tuple[Tag, ...], Meta(max_length=MAX_TAGS), VERBATIM]


class InScope(WithContext, kw_only=True):
    scope: Annotated[SessionName | None, Meta(description="Omit for this project")] = None
    context: Annotated[Context, UNLISTED] = msgspec.field(default_factory=dict)

    @property
    def named_scope(self) -> str | None:
        return self.scope or super().named_scope


class ToRemember(InScope):
    content: Text
    type: Annotated[Kind | None, Meta(description="episodic (default): an event; semantic: a lasting fact")] = None
    importance: Share | None = None
    tags: Tags | None = None
    replaces: Annotated[AnyId | None, Meta(description="Id of the memory that this outdates")] = None
    shared: Annotated[bool | None, Meta(description="Show to teammates")] = None
    emotional_tags: Annotated[tuple[str, ...], UNLISTED] = ()


class ToRecall(InScope):
    cue: Annotated[str, VERBATIM] = ""
    type: Literal["episodic", "semantic", "both"] = "both"
    tags: Annotated[Tags, Meta(description="Needs all; cue is then optional")] = ()
    max_results: Annotated[int, Meta(ge=1, le=MAX_RESULTS)] = 10
    threshold: Annotated[Share, Meta(description="Default 0.3")] = 0.3


class ToForget(InScope):
    memory_id: AnyId


class Glimpse(msgspec.Struct, omit_defaults=True):
    """A memory that is mentioned beside another."""

    memory_id: str
    content: str
    date: datetime
    author: str | None = None

    @classmethod
    def of(cls, memory: Memory | Version, caller: Caller) -> Self:
        content = memory.content
        if caller.is_model and len(content) > _EXCERPT_CHARACTERS:
            content = f"{content[: _EXCERPT_CHARACTERS - 1]}…"
        author = memory.author if isinstance(memory, Version) else None
        return cls(memory.memory_id, content, _date(memory.timestamp), author)


class Remembered(msgspec.Struct, omit_defaults=True):
    success: bool
    memory_id: str
    strengthened: bool = False
    similar: list[Glimpse] = []
    """Memories that the new one may outdate."""
    warnings: list[str] = []


class Shown(msgspec.Struct, kw_only=True, omit_defaults=True):
    """A memory as a caller sees it. A model is spared the fields that only a page needs."""

    memory_id: str
    content: str
    type: Kind
    importance: float
    timestamp: int
    date: datetime
    tags: list[str]
    emotional_tags: list[str]
    """The other name of `tags`."""
    context: dict[str, Any]
    author: str | None = None
    replaced: list[Glimpse] = []
    """What it has replaced, newest first."""
    shared: bool | UnsetType = UNSET
    can_change: bool | UnsetType = msgspec.field(default=UNSET, name="canChange")
    can_share: bool | UnsetType = msgspec.field(default=UNSET, name="canShare")

    @classmethod
    def of(cls, memory: Memory, caller: Caller, **more: Any) -> Self:
        identity = caller.identity
        history = memory.replaced if identity.sees_all else memory.history_for(identity.person)
        shown = cls(
            memory_id=memory.memory_id,
            content=memory.content,
            type=memory.type,
            importance=memory.importance,
            timestamp=memory.timestamp,
            date=_date(memory.timestamp),
            tags=memory.tags,
            emotional_tags=memory.tags,
            context=memory.context,
            author=memory.author,
            replaced=[
                Glimpse.of(each, caller) for each in history[: _VERSIONS_FOR_A_MODEL if caller.is_model else None]
            ],
            **more,
        )
        if memory.owner or not caller.is_model:
            shown.shared = not memory.private or identity.shares
        if not caller.is_model:
            shown.can_change = can_change(identity, memory)
            shown.can_share = shown.can_change and bool(memory.owner) and not identity.shares
        return shown


class Found(Shown, kw_only=True):
    activation: float
    associations: Sequence[str]
    scope: str | None = None
    """Its scope, which is given only if it is not that of the call."""

    @classmethod
    def of_match(cls, match: Match, caller: Caller, scope: str) -> Self:
        hit, other = match.hit, None if match.scope == scope else match.scope
        return cls.of(match.memory, caller, activation=hit.activation, associations=hit.associations, scope=other)


class Recalled(msgspec.Struct, omit_defaults=True):
    memories: list[Found]
    total_found: int
    """How many reach the threshold, shown or not."""
    ranked_by: Literal["meaning", "words"]
    related: list[Related] = []
    warnings: list[str] = []


class Forgotten(msgspec.Struct, omit_defaults=True):
    success: bool
    warnings: list[str] = []


async def remember(service: Service, call: Call, asked: ToRemember) -> Remembered:
    caller, tags = call.caller, [*(asked.tags or ()), *asked.emotional_tags]
    told = Told(asked.type, asked.importance, tags or None, asked.shared, asked.context)
    try:
        kept, similar = await service.recall.remember(caller, call.read_scopes, asked.content, told, asked.replaces)
    except Failure as failure:
        if failure.problems[0].path == ("memory_id",):
            failure.problems = [Problem(("replaces",), failure.message)]
        raise
    await _audit_sharing(service, caller, kept)
    warnings = _warnings(call, asked)
    if asked.shared is False and caller.identity.name and not kept.memory.private:
        warnings.append("This memory is shared, since it has no owner. Only a person's own memories can be private.")
    glimpses = [Glimpse.of(memory, caller) for memory in similar]
    return Remembered(True, kept.memory.memory_id, kept.was_known, glimpses, warnings)


async def find(service: Service, call: Call, asked: ToRecall, skip: int = 0) -> Recalled:
    caller, tags = call.caller, list(filter(None, asked.tags))
    if not (asked.cue or tags):
        raise Failure.of([Problem(("cue",), "cue is required, unless there are tags: send a JSON string", "string")])
    caller.identity.limits.check_text(asked.cue, "cue")
    stated = asked.context.get("timestamp")
    now = stated if isinstance(stated, int) else time.time_ns() // 1_000_000
    query = Query(asked.cue, now, asked.type, tags, asked.threshold, asked.max_results, skip)
    matches, total, by_meaning = await service.recall.recall(caller.identity, call.read_scopes, query)
    page = Page[Found](caller, asked.max_results)
    page.fill(Found.of_match(match, caller, call.scope) for match in matches)
    return Recalled(page.items, total, "meaning" if by_meaning else "words", warnings=_warnings(call, asked))


async def recall(service: Service, call: Call, asked: ToRecall) -> Recalled:
    recalled = await find(service, call, asked)
    if asked.cue and not asked.tags:
        recalled.related = await related(service, call.caller, asked.cue, RECALL, scopes=call.read_scopes)
    return recalled


async def edit(service: Service, caller: Caller, scope: str, id: str, content: str | None, told: Told) -> Shown:
    kept = await service.recall.edit(caller, scope, id, content, told)
    await _audit_sharing(service, caller, kept)
    return Shown.of(kept.memory, caller)


async def forget(service: Service, call: Call, asked: ToForget) -> Forgotten:
    identity = call.caller.identity
    await service.recall.keeper.forget(identity, call.read_scopes, asked.memory_id)
    await service.audit.record(identity, "memory.delete", asked.memory_id)
    return Forgotten(True, _warnings(call, asked))


async def erase_scope(service: Service, caller: Caller, scope: str) -> int:
    """Erases those of a scope's memories that the caller may change, and returns how many."""
    if erased := await service.recall.keeper.erase_scope(caller.identity, scope):
        await service.audit.record(caller.identity, "scope.delete", service.memories.shelves.scope_digest(scope))
    return erased


async def _audit_sharing(service: Service, caller: Caller, kept: Kept) -> None:
    if kept.changed_sharing:
        action: Literal["memory.share", "memory.unshare"] = "memory.unshare" if kept.memory.private else "memory.share"
        await service.audit.record(caller.identity, action, kept.memory.memory_id)


def _warnings(call: Call, asked: InScope) -> list[str]:
    unpinned = msgspec.structs.replace(call.caller, scope=None, session=call.scope)
    if scope_of(unpinned, asked.named_scope) == call.scope:
        return []
    return ["The scope that you named was ignored, since ?scope= or --scope has pinned another."]


def _date(milliseconds: int) -> datetime:
    return _EPOCH + timedelta(seconds=milliseconds // 1000)


TOOLS = (
    cognitive(
        name="remember",
        description=(
            "Keep a fact, decision or event for later chats. Write it to stand alone. "
            "If it outdates one listed in `similar`, send it again with `replaces`."
        ),
        arguments=ToRemember,
        content=Remembered,
        handler=remember,
    ),
    cognitive(
        name="recall",
        description="Find memories and past sessions by meaning, words, dates or tags, best first.",
        arguments=ToRecall,
        content=Recalled,
        handler=recall,
        read_only=True,
    ),
    cognitive(
        name="forget",
        description="Delete a memory and its history for good.",
        arguments=ToForget,
        content=Forgotten,
        handler=forget,
        destructive=True,
        idempotent=True,
    ),
)
