"""Puts a problem's parts, its plan and a view of its gaps together into the answer of `think`."""

import random
from collections.abc import Sequence

import msgspec

from thoughtline.reasoning.analysis import find, first_of_each_kind
from thoughtline.reasoning.finding import Finding
from thoughtline.reasoning.framing.emotion import Emotion, appraise, cues_in
from thoughtline.reasoning.framing.plan import Mode, PathStep, Planner, Recalled
from thoughtline.reasoning.framing.problem import Problem, extract
from thoughtline.reasoning.prose import shortened
from thoughtline.reasoning.scores import LAPSE_FACTOR
from thoughtline.reasoning.trace import Step, Work, read

MEMORY_LENGTH = 300

_NEXT = "Work through reasoning_path with sequential_thinking, passing sessionId, from thoughtNumber 2."


class Request(msgspec.Struct, frozen=True):
    text: str
    mode: Mode
    max_depth: int
    temperature: float
    emotion: bool
    metacognition: bool
    urgency: float = 0
    earlier: Sequence[str] = ()


class Metacognition(msgspec.Struct):
    findings: list[Finding]
    """In the earlier thoughts and then the input, which is the last step."""
    missing: list[str]


class Frame(msgspec.Struct):
    content: str
    confidence: float
    reasoning_path: list[PathStep]
    emotional_context: Emotion | None
    metacognition: Metacognition | None


def frame(request: Request, memories: Sequence[Recalled], chance: random.Random) -> Work[Frame]:
    trace = yield from read([Step(text) for text in (*request.earlier, request.text)], completed=False)
    problem = yield from extract(trace.passages[-1])
    findings = yield from find(trace)
    emotion = None
    if request.emotion:
        cues: set[str] = set()
        for sentence in trace.passages[-1].sentences:
            cues |= cues_in(sentence.words)
            yield
        emotion = appraise(cues, request.urgency)
    planner = Planner(problem, memories, emotion, request.metacognition)
    path = planner.path(request.mode, request.max_depth, request.temperature, chance)

    confidence = 0.2 * (1 + problem.stated) * LAPSE_FACTOR ** (min(problem.unknowns, 8) + len(findings))
    metacognition = Metacognition(first_of_each_kind(findings, 3), problem.missing) if request.metacognition else None
    return Frame(_content(problem, memories), round(confidence, 2), path, emotion, metacognition)


def _content(problem: Problem, memories: Sequence[Recalled]) -> str:
    """Only what the caller does not know yet."""
    parts = {
        "Worked out": problem.calculations,
        "Remembered": [shortened(" ".join(memory.content.split()), MEMORY_LENGTH) for memory in memories],
        "Left out": problem.open_questions,
    }
    lines = [f"{title}: {' | '.join(items)}" for title, items in parts.items() if items]
    return "\n".join([*lines, _NEXT])
