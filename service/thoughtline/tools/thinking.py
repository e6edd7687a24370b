"""The tools that write to a session."""

from collections.abc import Awaitable
from datetime import UTC, datetime, timedelta
from typing import Annotated

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from thoughtline.caller import Caller
from thoughtline.decoding import UNLISTED, OptionalText
from thoughtline.reasoning.finding import Finding
from thoughtline.service import Service
from thoughtline.store.sessions.session import Session
from thoughtline.store.sessions.sessions import Decision
from thoughtline.thinking import address as addresses
from thoughtline.thinking import rules, summary
from thoughtline.thinking.address import Address, SessionName
from thoughtline.thinking.head import LATE, Head, Status
from thoughtline.thinking.thought import TRUNK, BranchName, Entry, Thought, ThoughtResult
from thoughtline.tools.reading import InSession, no_session, no_such_branch
from thoughtline.tools.related import HINT, Related, related
from thoughtline.tools.review import after_closing
from thoughtline.tools.tool import Tool

_LOST = "No session was found, so this thought starts a new one. Pass this sessionId with each later thought."
_MOVED = (
    "This starts a new session while the last one here is unfinished. "
    "If several tasks run at once, pass sessionId with each thought."
)
_REOPENED = "This session was completed, and is now active again. Leave sessionId out to start a new task."

# Named, because the annotations of an inner function are worked out each time that it is defined.
_Found = Session | None
_Deciding = Awaitable[Decision[ThoughtResult]]


class HintedResult(ThoughtResult, kw_only=True):
    """The result of a first thought, when earlier sessions are about the same thing."""

    related: list[Related]


class Switch(InSession, kw_only=True):
    branch_name: BranchName


class Switched(msgspec.Struct, rename="camel"):
    success: bool
    active_branch: str


class Completion(InSession):
    final_conclusion: Annotated[OptionalText | None, Meta(description="Stored as the last step")] = None


class Completed(msgspec.Struct, rename="camel", omit_defaults=True):
    success: bool
    session_id: str
    status: Status
    total_steps: int
    conclusions: list[summary.Highlight]
    findings: list[Finding] = []
    warnings: list[str] = []


class Reset(msgspec.Struct, rename="camel"):
    session_id: Annotated[SessionName | None, UNLISTED] = None


class WasReset(msgspec.Struct, rename="camel"):
    message: str
    session_id: str


def record(service: Service, caller: Caller, thought: Thought) -> Awaitable[ThoughtResult]:
    """Adds a thought to the session that the call means, or starts the one that it needs."""
    address = addresses.of(caller, thought.session_id)
    fingerprint = _checked_fingerprint(caller, thought)

    def decide(session: _Found) -> _Deciding:
        if session is None:
            is_lost = (thought.thought_number or 0) > 1 or (address and address.kind == "id")
            return _begin(caller, address, thought, fingerprint, _LOST if is_lost else None)
        return _continue(
            service, caller, session, thought, fingerprint, None if address and address.kind == "id" else address
        )

    return _followed_up(service, caller, thought, service.sessions.change(caller, address, decide))


def start(service: Service, caller: Caller, thought: Thought) -> Awaitable[ThoughtResult]:
    """Starts a session whatever the thought's number. If the call has a name, the name moves there."""
    fingerprint = _checked_fingerprint(caller, thought)
    name = addresses.name_of(caller, thought.session_id)
    return service.sessions.change(caller, name, lambda _: _begin(caller, name, thought, fingerprint))


def append(service: Service, caller: Caller, address: Address, thought: Thought) -> Awaitable[ThoughtResult]:
    """Adds a thought to exactly this session, whatever its number."""
    fingerprint = _checked_fingerprint(caller, thought)

    def decide(session: _Found) -> _Deciding:
        if session is None:
            raise no_session(address)
        return _continue(service, caller, session, thought, fingerprint)

    return _followed_up(service, caller, thought, service.sessions.change(caller, address, decide))


def _followed_up(
    service: Service, caller: Caller, thought: Thought, storing: Awaitable[ThoughtResult]
) -> Awaitable[ThoughtResult]:
    """Adds what can be done only once a thought is stored. Most appends need nothing, and are spared a coroutine."""
    if service.reviewer.is_on:
        storing = _reviewed(service, caller, thought, storing)
    if caller.is_model and (thought.thought_number or 1) == 1:
        storing = _hinted(service, caller, thought, storing)
    return storing


async def _hinted(
    service: Service, caller: Caller, thought: Thought, storing: Awaitable[ThoughtResult]
) -> ThoughtResult:
    result = await storing
    is_first = result.thought_history_length == 1 or (result.thought_number, result.branch) == (1, TRUNK)
    if is_first and (offers := await related(service, caller, thought.thought, HINT, exclude=[result.session_id])):
        return HintedResult(**msgspec.structs.asdict(result), related=offers)
    return result


async def _reviewed(
    service: Service, caller: Caller, thought: Thought, storing: Awaitable[ThoughtResult]
) -> ThoughtResult:
    result = await storing
    is_closing = not (result.next_thought_needed or thought.needs_more_thoughts or result.duplicate)
    if is_closing and result.thought_history_length > 1:
        review = await after_closing(service, caller, result.session_id, wait=caller.is_model)
        result.findings, result.warnings = [*result.findings, *review.findings], [*result.warnings, *review.warnings]
    return result


def _checked_fingerprint(caller: Caller, thought: Thought) -> bytes:
    caller.identity.limits.check_text(thought.thought, "thought")
    return thought.fingerprint()


async def _begin(
    caller: Caller,
    address: Address | None,
    thought: Thought,
    fingerprint: bytes,
    warning: str | None = None,
) -> Decision[ThoughtResult]:
    head = rules.new_head(caller, address)
    target = rules.choose_branch(head, thought)
    return _decided(*rules.append(head, thought, fingerprint, target, None, None, caller, head.created_at), warning)


async def _continue(
    service: Service,
    caller: Caller,
    session: Session,
    thought: Thought,
    fingerprint: bytes,
    name: Address | None = None,
) -> Decision[ThoughtResult]:
    """Adds a thought to a session. With a `name` or connection, one that begins another task starts a new session."""
    head, warning, now = session.head, None, datetime.now(UTC)
    if rules.seems_overdue(head, thought, now):
        # The last write may have gone to a node whose clock disagrees with ours, so Redis has the last word.
        idle = await service.history.idle_time(session)
        now = head.updated_at + idle if timedelta() <= idle <= LATE else now
    retried = rules.retried_step(head, thought, fingerprint, is_keyed=caller.receipt is not None)
    if rules.starts_next_task(head, thought, retried, now):
        if name:
            return await _begin(caller, name, thought, fingerprint, None if head.completed else _MOVED)
        warning = _REOPENED if head.completed and thought.next_thought_needed is not False else None
    if retried:
        (entry,) = await service.history.at(session, [retried])
        return Decision(rules.result(head, entry, [], duplicate=True))

    target = rules.choose_branch(head, thought)
    origin = revised = None
    if thought.branch_from_thought and (branches := rules.origin_candidates(head, thought, target[0])):
        origin = await service.history.refer(session, thought.branch_from_thought, branches)
    if thought.revises_thought is not None:
        branches = rules.revision_candidates(head, target[0], origin)
        revised = await service.history.refer(session, thought.revises_thought, branches)
    return _decided(*rules.append(head, thought, fingerprint, target, origin, revised, caller, now), warning)


def _decided(head: Head, entry: Entry, warnings: list[str], warning: str | None) -> Decision[ThoughtResult]:
    return Decision(rules.result(head, entry, [warning, *warnings] if warning else warnings), head, entry)


async def switch(service: Service, caller: Caller, arguments: Switch) -> Switched:
    address = addresses.of(caller, arguments.session_id)

    async def decide(session: Session | None) -> Decision[Switched]:
        if session is None:
            raise no_session(address)
        index = session.head.find(arguments.branch_name)
        if index is None:
            raise no_such_branch(session.head, "branchName")
        return Decision(Switched(True, arguments.branch_name), session.head.changed(active=index))

    return await service.sessions.change(caller, address, decide)


async def complete(service: Service, caller: Caller, arguments: Completion) -> Completed:
    address = addresses.of(caller, arguments.session_id)
    if arguments.final_conclusion:
        caller.identity.limits.check_text(arguments.final_conclusion, "finalConclusion")

    is_concluded = False

    async def decide(session: Session | None) -> Decision[Completed]:
        nonlocal is_concluded
        if session is None:
            raise no_session(address)
        head, entry = session.head.changed(completed=True), None
        if arguments.final_conclusion:
            closing = Thought(arguments.final_conclusion, next_thought_needed=False, thought_type="conclusion")
            added = await _continue(service, caller, session, closing, closing.fingerprint())
            head, entry = added.head or head, added.entry
        is_concluded = entry is not None
        stored = await service.history.at(session, [step for step in head.conclusions if step <= session.head.steps])
        entries = {each.step: each for each in (*stored, entry) if each}
        conclusions = summary.highlights(head.conclusions, entries, "conclusion")
        if conclusions and not head.conclusion:
            head = replace(head, conclusion=conclusions[-1].text)
        return Decision(Completed(True, head.id, head.status, head.steps, conclusions), head, entry)

    result = await service.sessions.change(caller, address, decide)
    if is_concluded and service.reviewer.is_on and result.total_steps > 1:
        review = await after_closing(service, caller, result.session_id, wait=caller.is_model)
        result.findings, result.warnings = review.findings, review.warnings
    return result


async def reset(service: Service, caller: Caller, arguments: Reset) -> WasReset:
    name = addresses.name_of(caller, arguments.session_id)

    async def decide(_: Session | None) -> Decision[WasReset]:
        head = rules.new_head(caller, name)
        return Decision(WasReset("Thinking session reset. The earlier one stays readable by its id.", head.id), head)

    return await service.sessions.change(caller, name, decide)


RECORD = Tool(
    name="sequential_thinking",
    second_name="sequentialthinking",
    description=(
        "Think through a hard problem in numbered steps, one thought per call. Use it to plan, debug or weigh "
        "options; skip it for simple questions. When an earlier thought proves wrong, correct it with "
        "revisesThought. To try an alternative, set branchFromThought and a branchId, and repeat that branchId "
        "while you follow it. Within a task, pass back the sessionId from the last result; leave it out for a new "
        "task. Act on any warnings and findings in the result."
    ),
    arguments=Thought,
    result=ThoughtResult,
    handler=record,
)
RESET = Tool(
    name="reset_thinking_session",
    description="Start a new, empty session. The old one is kept.",
    arguments=Reset,
    result=WasReset,
    handler=reset,
)
TOOLS = (
    RECORD,
    Tool(
        name="switch_thinking_branch",
        description="Choose the branch for thoughts that name none.",
        arguments=Switch,
        result=Switched,
        handler=switch,
        idempotent=True,
    ),
    Tool(
        name="complete_thinking_session",
        description="Mark a session as finished.",
        arguments=Completion,
        result=Completed,
        handler=complete,
        idempotent=True,
    ),
    RESET,
)
