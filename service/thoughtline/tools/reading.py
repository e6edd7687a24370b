"""The tools that read sessions."""

from contextlib import aclosing
from typing import Annotated

import msgspec
from msgspec import Meta

from thoughtline.caller import Caller
from thoughtline.errors import Code, Failure
from thoughtline.service import Service
from thoughtline.store.sessions.sessions import Session
from thoughtline.thinking import address as addresses
from thoughtline.thinking import summary
from thoughtline.thinking.address import Address, SessionName
from thoughtline.thinking.head import Head, Status
from thoughtline.thinking.summary import Listing, Summary
from thoughtline.thinking.thought import BranchName, Entry
from thoughtline.tools.paging import Cursor, Limit, Page, position
from thoughtline.tools.tool import UNLISTED, Tool


class InSession(msgspec.Struct, rename="camel", kw_only=True):
    session_id: SessionName | None = None


class SequenceQuery(InSession):
    cursor: Cursor = None
    limit: Limit = None
    branch: Annotated[BranchName | None, UNLISTED] = None


class BranchQuery(InSession):
    branch_id: BranchName
    cursor: Cursor = None
    limit: Limit = None


class SessionsQuery(msgspec.Struct):
    query: Annotated[Annotated[str, Meta(max_length=1000)] | None, Meta(description="Words in their thoughts")] = None
    cursor: Cursor = None
    limit: Limit = None
    status: Annotated[Status | None, UNLISTED] = None


class Sequence(msgspec.Struct, rename="camel", omit_defaults=True):
    session_id: str | None
    thought_count: int
    thoughts: list[Entry]
    next_cursor: str | None = None


class BranchSequence(msgspec.Struct, rename="camel", omit_defaults=True):
    branch_id: str
    thought_count: int
    thoughts: list[Entry]
    next_cursor: str | None = None


class SessionList(msgspec.Struct, rename="camel", omit_defaults=True):
    sessions: list[Listing]
    next_cursor: str | None = None
    last_event_id: str | None = None


async def find(service: Service, caller: Caller, session_id: str | None) -> Session:
    """The session that a read means. There is no guessing."""
    address = addresses.of(caller, session_id)
    session = await service.sessions.find(caller.identity, address) if address else None
    if session is None:
        raise no_session(address)
    return session


def no_session(address: Address | None) -> Failure:
    if address is None or address.kind == "connection":
        message = "This call names no session. Pass the sessionId from an earlier result."
    else:
        message = "Session not found: it may have expired or been deleted. Pass the sessionId of an existing session."
    return Failure(Code.NOT_FOUND, message, field="sessionId")


def no_such_branch(head: Head, field: str) -> Failure:
    message = f"{field} is not a branch of this session. Choose one of availableBranches."
    return Failure(Code.NOT_FOUND, message, field=field, extra={"availableBranches": head.branch_names})


async def sequence(service: Service, caller: Caller, query: SequenceQuery, branch_field: str = "branch") -> Sequence:
    skip = position(query.cursor) or 0
    session = await find(service, caller, query.session_id)
    head, branch = session.head, None
    if query.branch and (branch := head.find(query.branch)) is None:
        raise no_such_branch(head, branch_field)
    count = head.steps if branch is None else head.branches[branch].length
    page = Page[Entry](caller, query.limit)
    async with aclosing(service.history.entries(session, branch=branch, skip=skip, chunk=page.chunk)) as chunks:
        async for entries in chunks:
            if not page.fill(entries):
                break
    read = skip + len(page.items)
    return Sequence(head.id, count, page.items, str(read) if read < count else None)


async def branch(service: Service, caller: Caller, query: BranchQuery) -> BranchSequence:
    asked = SequenceQuery(query.cursor, query.limit, query.branch_id, session_id=query.session_id)
    found = await sequence(service, caller, asked, "branchId")
    return BranchSequence(query.branch_id, found.thought_count, found.thoughts, found.next_cursor)


async def summarize(service: Service, caller: Caller, query: InSession) -> Summary:
    return await summary_of(service, await find(service, caller, query.session_id))


async def summary_of(service: Service, session: Session) -> Summary:
    entries = await service.history.at(session, summary.quoted_steps(session.head))
    expires_at = await service.catalog.expiry(session)
    return summary.summarize(session.head, {entry.step: entry for entry in entries}, expires_at)


async def list_sessions(service: Service, caller: Caller, query: SessionsQuery) -> SessionList:
    tenant = caller.identity.tenant
    page = Page[Listing](caller, query.limit)
    if query.query:
        listed, cursor = await service.search.page(
            tenant, query.query, page.chunk, cursor=query.cursor, status=query.status
        )
    else:
        found = await service.catalog.latest(tenant, page.chunk + 1, before=position(query.cursor), status=query.status)
        listed = found[: page.chunk]
        cursor = str(listed[-1].written) if len(found) > page.chunk else None
    heads = await service.catalog.heads(tenant, [each.id for each in listed])
    page.fill([summary.listing(head) for head in heads])
    if len(page.items) < len(heads):
        cursor = next(str(each.written) for each in listed if each.id == page.items[-1].id)
    return SessionList(page.items, cursor)


TOOLS = (
    Tool(
        name="get_thought_sequence",
        description="Read a session's thoughts in order.",
        arguments=SequenceQuery,
        result=Sequence,
        handler=sequence,
        read_only=True,
    ),
    Tool(
        name="get_thought_branch",
        description="Read the thoughts of one branch.",
        arguments=BranchQuery,
        result=BranchSequence,
        handler=branch,
        read_only=True,
    ),
    Tool(
        name="get_session_summary",
        second_name="get_thinking_summary",
        description="A session's problem, branches, revisions, insights and conclusions. Cheaper than reading it all.",
        arguments=InSession,
        result=Summary,
        handler=summarize,
        read_only=True,
    ),
    Tool(
        name="list_thinking_sessions",
        description="List or search past sessions, latest first.",
        arguments=SessionsQuery,
        result=SessionList,
        handler=list_sessions,
        read_only=True,
    ),
)
