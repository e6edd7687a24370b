"""Finds a page of the sessions that pass a filter, by walking the shortest list that they must all be in."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from thoughtline.caller import DEFAULT_SCOPE, Identity
from thoughtline.store import schema
from thoughtline.store.redis.client import Command
from thoughtline.store.registry import Registry
from thoughtline.store.sessions import lists
from thoughtline.store.sessions.converter import Converter
from thoughtline.store.sessions.lists import Listed, Lists, scored
from thoughtline.store.store import Store
from thoughtline.thinking.head import Status

BUDGET_SECONDS = 2.0
"""How long a list or a search looks for more, before it gives what it has and a cursor."""
MAX_STRIDE = 1024


class Filter(msgspec.Struct, frozen=True, kw_only=True):
    scopes: Sequence[str] | None = None
    status: Status | None = None
    labels: Sequence[tuple[str, str]] = ()
    author: str | None = None
    has_findings: bool | None = None
    since: int = 0
    until: int | None = None
    """The first and last time of the last write (µs)."""


class Page(NamedTuple):
    listed: list[Listed]
    cursor: int | None
    """What to pass as `before` for the next page, if there may be one."""
    timed_out: bool = False


class Pages:
    def __init__(self, store: Store, registry: Registry) -> None:
        self._store = store
        self._registry = registry
        self._converter = Converter(store)

    async def page(self, identity: Identity, wanted: Filter, count: int, before: int | None = None) -> Page:
        """Up to `count` sessions that were last written before `before`, latest first."""
        deadline, tenant = time.monotonic() + BUDGET_SECONDS, identity.tenant
        names = Lists(self._store, tenant)
        walks = await self._plan(names, lists.audiences(self._store, identity), wanted)
        # A session of format 1 has no labels, and belongs to the default scope.
        may_be_old = not wanted.labels and DEFAULT_SCOPE in (wanted.scopes or [DEFAULT_SCOPE])
        old = schema.of(tenant).unconverted if may_be_old else ()
        if wanted.until is not None:
            before = min(wanted.until + 1, before or wanted.until + 1)
        found: list[Listed] = []
        stride = count + 1
        while True:
            replies, floor = await _stride(names, [*walks, *old], before, wanted.since, stride)
            if unconverted := [each.id for reply in replies[len(walks) :] for each in reply]:
                await self._converter.convert(tenant, unconverted)
                await self._registry.sweep_soon(tenant)
                replies, higher = await _stride(names, list(walks), before, floor or wanted.since, stride)
                floor = higher or floor
            found += await _passing(names, walks, replies, wanted)
            if len(found) > count:
                return Page(found[:count], found[count - 1].written)
            if floor is None or time.monotonic() > deadline:
                return Page(found, floor, timed_out=floor is not None)
            before, stride = floor, min(stride * 4, MAX_STRIDE)

    async def _plan(self, names: Lists, audiences: list[str], wanted: Filter) -> dict[str, list[list[str]]]:
        """The lists to walk. A session in one of them passes if it is in all the lists of one of its alternatives."""
        sources = (
            [names.scope(each, scope) for each in audiences for scope in wanted.scopes] if wanted.scopes else audiences
        )
        required = [names.label(*label) for label in wanted.labels]
        required += [wanted.status] if wanted.status else []
        required += [names.author(wanted.author)] if wanted.author else []
        required += [lists.FINDINGS] if wanted.has_findings else []
        sources, required = list(map(names.key, sources)), list(map(names.key, dict.fromkeys(required)))
        if required:
            sizes = await names.read([("ZCARD", key) for key in (*required, *sources)])
            size, shortest = min(zip(sizes, required, strict=False))
            if size < sum(sizes[len(required) :]):
                required.remove(shortest)
                return {shortest: [[source, *required] for source in sources]}
        return {source: [required] for source in sources}


async def _stride(
    names: Lists, keys: list[str], before: int | None, since: int, stride: int
) -> tuple[list[list[Listed]], int | None]:
    """The next sessions of each list, and the time down to which all the lists have been read; `None` for the end."""
    top = "+inf" if before is None else f"({before}"
    reads = [("ZREVRANGEBYSCORE", key, top, since, "WITHSCORES", "LIMIT", 0, stride) for key in keys]
    replies = list(map(scored, await names.read(reads)))
    floor = max((reply[-1].written for reply in replies if len(reply) == stride), default=None)
    return [[each for each in reply if each.written >= (floor or 0)] for reply in replies], floor


async def _passing(
    names: Lists, walks: dict[str, list[list[str]]], replies: list[list[Listed]], wanted: Filter
) -> list[Listed]:
    excluded = [names.key(lists.FINDINGS)] if wanted.has_findings is False else []
    ids = [each.id for reply in replies for each in reply]
    keys = list({key for alternatives in walks.values() for all_of in alternatives for key in all_of}.union(excluded))
    members: dict[str, set[str]] = {key: set() for key in keys}
    if ids and keys:
        # A Lua call takes a bounded number of arguments.
        chunks = [ids[first : first + MAX_STRIDE] for first in range(0, len(ids), MAX_STRIDE)]
        reads: list[Command] = [("ZMSCORE", key, *chunk) for key in keys for chunk in chunks]
        for (_, key, *chunk), scores in zip(reads, await names.read(reads), strict=True):
            members[str(key)].update(str(id) for id, score in zip(chunk, scores, strict=True) if score)
    passing: list[Listed] = []
    for alternatives, reply in zip(walks.values(), replies, strict=False):
        walked = {each.id for each in reply}.difference(*map(members.__getitem__, excluded))
        kept = set[str]().union(*(walked.intersection(*map(members.__getitem__, all_of)) for all_of in alternatives))
        passing += [each for each in reply if each.id in kept]
    return sorted(passing, reverse=True)
