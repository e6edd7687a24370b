"""The tools that check reasoning and frame a problem."""

import random
from contextlib import aclosing
from functools import partial
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from thoughtline.decoding import Text, reader
from thoughtline.errors import Code, Failure, Problem
from thoughtline.reasoning.analysis import Analysis, analyze, with_review
from thoughtline.reasoning.framing.frame import Frame, Request, frame
from thoughtline.reasoning.framing.plan import Mode, Recalled
from thoughtline.reasoning.outline import steps_in
from thoughtline.reasoning.trace import Step
from thoughtline.review.transcript import Transcript
from thoughtline.service import Service
from thoughtline.store.sessions.session import Session
from thoughtline.thinking import address as addresses
from thoughtline.thinking.address import SessionName
from thoughtline.thinking.thought import Entry, Thought
from thoughtline.tools import memory, pacing, reading, review, thinking
from thoughtline.tools.cognitive import Call, WithContext, cognitive
from thoughtline.tools.related import HINT, Related, related

MAX_STEPS = 10_000
MAX_SESSION_CHARACTERS = 8 * 2**20
MEMORIES = 3
CUE_CHARACTERS = 1000

_URGENCY_WORDS = {"low": 0.2, "medium": 0.4, "high": 0.8, "urgent": 1.0, "critical": 1.0}


def _read_alternatives(value: Any) -> list[Any]:
    """Only their number matters, so any shape will do: the replaced server sent objects."""
    return value if isinstance(value, list) else [value]


class GivenStep(msgspec.Struct):
    content: Text
    type: str = ""
    confidence: Annotated[float, Meta(ge=0, le=1)] | None = None
    alternatives: Annotated[list[str], Meta(extra={"read": _read_alternatives})] = []


def _read_step(value: Any) -> Any:
    return reader(GivenStep)(value if isinstance(value, dict) else {"content": value})


_ListedStep = Annotated[GivenStep, Meta(extra={"read": _read_step, "split": partial(steps_in, most=MAX_STEPS)})]


class ToAnalyze(WithContext):
    reasoning_steps: Annotated[list[_ListedStep], Meta(max_length=MAX_STEPS)] | None = None
    session_id: SessionName | None = msgspec.field(default=None, name="sessionId")


class ToThink(WithContext):
    input: Text
    mode: Mode | None = None
    max_depth: Annotated[int, Meta(ge=1, le=20, description="Most steps; default 10")] = 10
    temperature: Annotated[Annotated[float, Meta(ge=0, le=2)] | None, Meta(description="0 is repeatable")] = None
    enable_emotion: bool | None = None
    enable_metacognition: bool | None = None


class Prepared(Frame, omit_defaults=True):
    session_id: str = msgspec.field(name="sessionId")
    related: list[Related] = msgspec.field(default_factory=list)


async def analyze_reasoning(service: Service, call: Call, asked: ToAnalyze) -> Analysis:
    analysis, transcript = await _by_the_rules(service, call, asked)
    if transcript is None:
        return analysis
    reviewed = await review.before_deadline(service, call.caller.identity, transcript, call.deadline)
    return with_review(analysis, reviewed.findings, reviewed.warnings)


async def _by_the_rules(service: Service, call: Call, asked: ToAnalyze) -> tuple[Analysis, Transcript | None]:
    """The analysis, and as much of the steps as a review needs, so that the rest is not held while the model works."""
    steps, tenant = _given_steps(call, asked), call.caller.identity.tenant
    session = None if steps else await reading.find(service, call.caller, asked.session_id)
    if session:
        size = session.head.steps * (session.head.longest + pacing.STEP_COST)
    else:
        size = pacing.size_of(step.text for step in steps)
    async with pacing.memory_slot(service, tenant, size):
        if session:
            steps = await _stored_steps(service, session)
        analysis = await pacing.run(service, tenant, analyze(steps, not session or session.head.completed), size)
    return analysis, review.transcript_of(steps) if service.reviewer.serves(call.caller.identity) else None


def _given_steps(call: Call, asked: ToAnalyze) -> list[Step]:
    """Empty if the call means a stored session."""
    given = asked.reasoning_steps
    if not given and asked.session_id is None and (given is not None or addresses.of(call.caller, None) is None):
        message = "reasoning_steps needs at least one step. Send the steps, or the sessionId of a session."
        raise Failure.of([Problem(("reasoning_steps",), message, "array")])
    for step in given or ():
        call.caller.identity.limits.check_text(step.content, "reasoning_steps")
    return [Step(step.content, step.type.lower(), step.confidence, len(step.alternatives)) for step in given or ()]


async def _stored_steps(service: Service, session: Session) -> list[Step]:
    steps: list[Step] = []
    characters = 0
    async with aclosing(service.history.entries(session)) as chunks:
        async for entries in chunks:
            steps += map(_step_of, entries)
            characters += sum(len(entry.thought) for entry in entries)
            if characters > MAX_SESSION_CHARACTERS:
                message = f"The session has over {MAX_SESSION_CHARACTERS} characters. Send a part as reasoning_steps."
                raise Failure(Code.TOO_LARGE, message, field="sessionId")
    if not steps:
        raise Failure(Code.INVALID_INPUT, "This session has no thoughts yet. Add some first.", field="sessionId")
    return steps


def _step_of(entry: Entry) -> Step:
    return Step(
        entry.thought,
        entry.thought_type,
        number=entry.thought_number,
        branch=entry.branch,
        origin=entry.branch_from_step,
        is_revision=entry.is_revision,
        revises=entry.revises_step,
        is_closing=entry.is_closing,
    )


async def think(service: Service, call: Call, asked: ToThink) -> Prepared:
    settings = service.settings
    call.caller.identity.limits.check_text(asked.input, "input")
    request = Request(
        asked.input,
        asked.mode or settings.think_mode,
        asked.max_depth,
        settings.think_temperature if asked.temperature is None else asked.temperature,
        settings.think_emotion if asked.enable_emotion is None else asked.enable_emotion,
        settings.think_metacognition if asked.enable_metacognition is None else asked.enable_metacognition,
        _urgency(asked.context.get("urgency")),
        _earlier(asked.context.get("previous_thoughts")),
    )
    cue = asked.input.strip()[:CUE_CHARACTERS]
    recalled = await memory.find(service, call, memory.ToRecall(cue, max_results=MEMORIES, context=asked.context))
    memories = [Recalled(each.content, each.activation) for each in recalled.memories]
    size, tenant = pacing.size_of((asked.input, *request.earlier)), call.caller.identity.tenant
    async with pacing.memory_slot(service, tenant, size):
        framed = await pacing.run(service, tenant, frame(request, memories, random.Random()), size)
    # `x-session-id` can name a scope of memories, but never one of sessions. So only the context's scope is passed on.
    scopes = call.read_scopes if asked.context.get("session_id") else None
    earlier = await related(service, call.caller, cue, HINT, scopes=scopes)
    # The caller's name and connection must keep pointing to the session that they have now.
    unnamed = msgspec.structs.replace(call.caller, session=None, connection=None)
    opening = Thought(asked.input, 1, 1 + len(framed.reasoning_path), next_thought_needed=True)
    started = await thinking.start(service, unnamed, opening)
    return Prepared(**msgspec.structs.asdict(framed), session_id=started.session_id, related=earlier)


def _urgency(value: object) -> float:
    """A context may hold anything, so what cannot be read is ignored."""
    try:
        number = _URGENCY_WORDS.get(str(value).strip().lower()) or float(str(value))
    except ValueError:
        return 0.0
    return number if 0 <= number <= 1 else 0.0


def _earlier(value: object) -> list[str]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str) and each.strip()]


TOOLS = (
    cognitive(
        name="analyze_reasoning",
        description=(
            "Check reasoning for wrong sums, contradictions, stale conclusions, open branches, circling and biases. "
            "Pass reasoning_steps or a sessionId. No findings does not mean sound."
        ),
        arguments=ToAnalyze,
        content=Analysis,
        handler=analyze_reasoning,
        read_only=True,
    ),
    cognitive(
        name="think",
        description=(
            "Prepare a problem; this does not solve it. Gives related sessions, memories, its sums, what it leaves "
            "out and steps to take, and opens a session for sequential_thinking."
        ),
        arguments=ToThink,
        content=Prepared,
        handler=think,
    ),
)
