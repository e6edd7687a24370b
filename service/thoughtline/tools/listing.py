"""The tool that lists and searches sessions."""

from typing import Annotated

import msgspec
from msgspec import Meta

from thoughtline.caller import Caller
from thoughtline.decoding import UNLISTED, VERBATIM
from thoughtline.service import Service
from thoughtline.store.sessions.pages import Filter
from thoughtline.store.sessions.search import Hit, Hits
from thoughtline.thinking import address as addresses
from thoughtline.thinking import labels, summary
from thoughtline.thinking.head import Status
from thoughtline.thinking.labels import LabelPair
from thoughtline.thinking.moments import Since, Until, microseconds
from thoughtline.thinking.summary import Highlight, Listing
from thoughtline.tools.paging import Cursor, Limit, Page, position
from thoughtline.tools.related import SEARCH, Related, related
from thoughtline.tools.tool import Tool

Words = Annotated[str, Meta(max_length=1000), VERBATIM]


class Narrowing(msgspec.Struct, rename="camel", kw_only=True):
    """The filters and paging of a list, on any interface."""

    cursor: Cursor = None
    limit: Limit = None
    status: Annotated[Status | None, UNLISTED] = None
    label: Annotated[tuple[LabelPair, ...], Meta(max_length=labels.MAX_LABELS, description="KEY:VALUE"), UNLISTED] = ()
    author: Annotated[Annotated[str, Meta(max_length=300), VERBATIM] | None, UNLISTED] = None
    since: Annotated[Since | None, Meta(description="Last written from this day or time on"), UNLISTED] = None
    until: Annotated[Until | None, Meta(description="Last written up to this day or time"), UNLISTED] = None
    has_findings: Annotated[bool | None, UNLISTED] = None

    def filter(self, caller: Caller) -> Filter:
        return Filter(
            scopes=caller.read_scopes,
            status=self.status,
            labels=list(map(labels.parse_pair, self.label)),
            author=self.author,
            has_findings=self.has_findings,
            since=microseconds(self.since) if self.since else 0,
            until=microseconds(self.until) if self.until else None,
        )


class SessionsQuery(Narrowing):
    query: Annotated[Words | None, Meta(description="Words in their thoughts, titles or labels")] = None


class SessionList(msgspec.Struct, rename="camel", omit_defaults=True):
    sessions: list[Listing]
    next_cursor: str | None = None
    timed_out: bool = False
    """The page is short because its time ran out. There may be more, from `next_cursor` on."""
    related: list[Related] = []
    """On the first page of a search, sessions about the same thing that its words did not find."""
    last_event_id: str | None = None


async def list_sessions(service: Service, caller: Caller, query: SessionsQuery) -> SessionList:
    page, wanted = Page[Listing](caller, query.limit), query.filter(caller)
    hits, cursor, timed_out = await (_search if query.query else _list)(service, caller, query, wanted, page.chunk)
    rows = [summary.listing(caller, hit.session.head, hit.session.finding_count) for hit in hits]
    for row, hit in zip(rows, hits, strict=True):
        row.match = hit.match or msgspec.UNSET
    page.fill(rows)
    if len(page.items) < len(rows):
        cursor, timed_out = str(hits[len(page.items) - 1].written), False
    found = SessionList(page.items, cursor, timed_out)
    # Related sessions are not filtered, so they come only with a search that asks for nothing but its words and scope.
    if query.query and not query.cursor and _is_unfiltered(wanted):
        found.related = await _related(service, caller, query.query, hits)
    return found


async def _related(service: Service, caller: Caller, query: str, hits: list[Hit]) -> list[Related]:
    if addresses.is_minted(query):
        return []
    return await related(service, caller, query, SEARCH, exclude=[hit.session.head.id for hit in hits])


async def _list(service: Service, caller: Caller, query: SessionsQuery, wanted: Filter, count: int) -> Hits:
    listed, cursor, timed_out = await service.pages.page(caller.identity, wanted, count, position(query.cursor))
    written = {each.id: each.written for each in listed}
    sessions = await service.catalog.sessions(caller.identity, list(written))
    return Hits(
        [Hit(written[each.head.id], each) for each in sessions], None if cursor is None else str(cursor), timed_out
    )


async def _search(service: Service, caller: Caller, query: SessionsQuery, wanted: Filter, count: int) -> Hits:
    assert query.query
    address = addresses.parse(query.query)
    # A whole id works in any scope. It needs no search, unless other filters must be applied too.
    if address.kind == "id" and (session := await service.sessions.load(caller.identity, address)):
        if _is_unfiltered(wanted):
            return Hits([Hit(0, session, Highlight(session.head.opening, address.text))])
        wanted = msgspec.structs.replace(wanted, scopes=[session.head.filing.scope])
    return await service.search.page(caller.identity, query.query, wanted, count, query.cursor)


def _is_unfiltered(wanted: Filter) -> bool:
    """Whether it asks for nothing but scopes."""
    return wanted == Filter(scopes=wanted.scopes, labels=[])


TOOLS = (
    Tool(
        name="list_thinking_sessions",
        description="List or search past sessions, latest first.",
        arguments=SessionsQuery,
        result=SessionList,
        handler=list_sessions,
        read_only=True,
    ),
)
