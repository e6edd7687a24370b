"""The tools that read sessions."""

from contextlib import aclosing, nullcontext
from datetime import UTC, datetime, timedelta
from typing import Annotated

import msgspec

from thoughtline.caller import Caller, Identity
from thoughtline.decoding import UNLISTED
from thoughtline.errors import Code, Failure
from thoughtline.service import Service
from thoughtline.store.feed.delivery import Delivery
from thoughtline.store.sessions.session import Session
from thoughtline.thinking import address as addresses
from thoughtline.thinking import summary
from thoughtline.thinking.address import Address, SessionName
from thoughtline.thinking.head import Head
from thoughtline.thinking.summary import Summary
from thoughtline.thinking.thought import BranchName, Entry
from thoughtline.tools import listing
from thoughtline.tools.paging import Cursor, Limit, Page, position
from thoughtline.tools.tool import Tool

LARGE_CHARACTERS = 2**19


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


async def find(service: Service, caller: Caller, session_id: str | None, *, is_counted: bool = True) -> Session:
    """The session that a read names.

    A read that the service makes of its own accord is not `is_counted` against the session's rate limit.
    """
    address, load = addresses.of(caller, session_id), service.sessions.find if is_counted else service.sessions.load
    session = await load(caller.identity, address) if address else None
    if session is None:
        raise no_session(address)
    if session.head.filing.owner not in (None, caller.identity.person):
        await service.audit.record(caller.identity, "session.read", session.head.id)
    return session


async def record_reads(service: Service, identity: Identity, delivery: Delivery) -> None:
    """Getting another person's thoughts from the feed is a read of their session too."""
    for session_id, owner in delivery.owners.items():
        if owner != service.store.vault.person(identity.tenant, identity.person):
            await service.audit.record(identity, "session.read", session_id)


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
    # A page of long thoughts takes megabytes while it is read, so only one is read at a time.
    is_large = head.longest * min(count - skip, page.chunk) > LARGE_CHARACTERS
    async with (
        service.large_reads.turn(caller.identity.tenant) if is_large else nullcontext(),
        aclosing(service.history.entries(session, branch=branch, skip=skip, chunk=page.chunk)) as chunks,
    ):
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
    return await summary_of(service, caller, await find(service, caller, query.session_id))


async def summary_of(service: Service, caller: Caller, session: Session) -> Summary:
    head, ttl, expires_at = session.head, service.settings.session_ttl, None
    entries = await service.history.at(session, summary.quoted_steps(head))
    if ttl and session.expires:
        expires_at = max(datetime.fromtimestamp(session.expires / 1000, UTC), head.updated_at + timedelta(seconds=ttl))
    return summary.summarize(caller, head, {entry.step: entry for entry in entries}, session.finding_count, expires_at)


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
    *listing.TOOLS,
)
