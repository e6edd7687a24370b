"""The steps that each mode lays out. They are work for the caller to do, and repeat nothing that it has sent."""

import math
import random
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import msgspec

from thoughtline.reasoning.framing.emotion import URGENT, Emotion
from thoughtline.reasoning.framing.problem import Problem

Mode = Literal["balanced", "intuitive", "deliberative", "creative", "analytical"]

# A step's confidence says where its content comes from.
COMPUTED, STATED, METHOD = 1.0, 0.8, 0.5


class Recalled(NamedTuple):
    content: str
    activation: float


class PathStep(msgspec.Struct):
    type: str
    content: str
    confidence: float
    alternatives: list[str] = []


class _Style(NamedTuple):
    stages: str
    """In the order of the path. A digit is the stage's rank: `max_depth` drops the highest digits first."""
    methods: tuple[str, ...]
    """Ways to attack the problem, the most generally useful first."""
    method_count: int


_STYLES: dict[Mode, _Style] = {
    "intuitive": _Style(
        "calculation1 memory3 method2 constraint4 conclusion0",
        (
            "Name the first answer that comes to mind, and the one fact that would rule it out.",
            "Think of the nearest problem that you know, and start from its answer.",
            "Pick the choice that is easiest to undo.",
        ),
        1,
    ),
    "balanced": _Style(
        "goal2 calculation1 memory4 constraint3 unknown5 method4 comparison3 verification6 conclusion0",
        (
            "Sketch the simplest approach that could work, and find its weakest point.",
            "Work backwards from the result that you want.",
            "Solve a smaller case first, then see what changes at full size.",
            "Find the one factor that matters most, and settle it first.",
        ),
        1,
    ),
    "deliberative": _Style(
        "goal2 calculation1 memory5 constraint4 unknown4 option3 method3 comparison6 verification2 conclusion0",
        (
            "List what you are assuming, and what follows if each assumption is false.",
            "Suppose that the plan has failed, and name the likeliest cause.",
            "Make the strongest case against the answer that you favour.",
            "Follow each choice to its second-order effects.",
            "Separate what can be undone from what cannot.",
        ),
        3,
    ),
    "creative": _Style(
        "goal3 calculation1 memory5 method2 widening3 constraint4 conclusion0",
        (
            "List five different approaches before judging any.",
            "Ask how to make the problem worse, then reverse each answer.",
            "Borrow a solution from a distant field that has the same shape of problem.",
            "Drop the hardest constraint, solve that, and see what survives when it returns.",
            "Look for a way to make the problem not matter.",
            "Combine the two least alike ideas into one.",
        ),
        3,
    ),
    "analytical": _Style(
        "goal3 quantity2 calculation1 memory6 constraint4 unknown5 method3 comparison4 verification2 conclusion0",
        (
            "Split the problem into parts that do not overlap, and solve each.",
            "Write down the relations between the quantities, with their units.",
            "Bound the answer from above and below before you compute it.",
            "Vary each input in turn, to find the one that the result depends on most.",
        ),
        2,
    ),
}
_FOR_TONE = {
    "frustrated": "List what has been tried and what each attempt showed, so that none is repeated.",
    "anxious": "Name the worst realistic outcome, and how to recover from it.",
    "discouraged": "Find the smallest step that would show progress.",
    "positive": "Look for the drawback that enthusiasm could hide.",
}
_SELF_CHECK = "Say what would change your mind, then run analyze_reasoning on the session."


class Planner(NamedTuple):
    problem: Problem
    memories: Sequence[Recalled]
    emotion: Emotion | None
    reflects: bool

    def path(self, mode: Mode, max_depth: int, temperature: float, chance: random.Random) -> list[PathStep]:
        style = _STYLES[mode]
        ranked = [(1, step) for step in self._for_emotion()]
        for stage in style.stages.split():
            name, rank = stage[:-1], int(stage[-1])
            if name == "conclusion" and self.reflects:
                ranked.append((4, PathStep("metacognition", _SELF_CHECK, METHOD)))
            steps = _methods(style, temperature, chance) if name == "method" else self._stage(name)
            # A stage's later steps rank lower, so that a short path keeps some of each stage.
            ranked += [(rank + 2 * index, step) for index, step in enumerate(steps)]
        kept = sorted(range(len(ranked)), key=lambda index: ranked[index][0])[:max_depth]
        return [ranked[index][1] for index in sorted(kept)]

    def _for_emotion(self) -> Iterator[PathStep]:
        if self.emotion and self.emotion.urgency >= URGENT:
            yield PathStep("triage", "Time is short: first take the quickest safe step that limits the harm.", METHOD)
        if self.emotion and self.emotion.tone in _FOR_TONE:
            yield PathStep("emotion", _FOR_TONE[self.emotion.tone], METHOD)

    def _stage(self, name: str) -> list[PathStep]:
        """A stage that the problem gives nothing to work on has no steps."""
        problem = self.problem
        match name:
            case "goal" if "goal" in problem.signs:
                return [PathStep(name, "Say what a good answer must do.", STATED)]
            case "goal":
                return [PathStep(name, "Say what result is wanted.", METHOD)]
            case "calculation" if problem.calculations:
                return [PathStep(name, "Use the sums that are worked out.", COMPUTED)]
            case "memory" if self.memories:
                fit = round(max(memory.activation for memory in self.memories), 2)
                return [PathStep(name, "See whether what is remembered still holds, and applies.", fit)]
            case "quantity" if name in problem.signs:
                return [PathStep("quantities", "Relate the quantities to each other.", STATED)]
            case "constraint" if name in problem.signs:
                return [PathStep(name, "Rule out whatever breaks a constraint.", STATED)]
            case "unknown" if problem.unknowns or problem.open_questions:
                return [PathStep(name, "Find out what is unknown or left out, or state what you assume.", STATED)]
            case "option" if "options" in problem.signs:
                return [PathStep(name, "Give the case for and against each option.", STATED)]
            case "comparison" if "options" in problem.signs:
                return [PathStep(name, "Compare the options on the same criteria.", STATED)]
            case "widening" if "options" in problem.signs:
                return [PathStep("option", "Find an option that the problem does not name.", STATED)]
            case "verification":
                return [
                    PathStep(name, "Test the answer against each stated fact, and against an extreme case.", METHOD)
                ]
            case "conclusion":
                return [PathStep(name, "Give your answer, with its main reason and what is still uncertain.", METHOD)]
        return []


def _methods(style: _Style, temperature: float, chance: random.Random) -> list[PathStep]:
    """Draws without replacement, each method with a weight of exp(-place / temperature). At 0, the first ones win."""
    # Dividing an exponential variate by each weight and sorting is such a draw; this is the same in logarithms.
    keys = [place + temperature * math.log(chance.expovariate(1) or 1) for place in range(len(style.methods))]
    drawn = [method for _, method in sorted(zip(keys, style.methods, strict=True))]
    spare = drawn[style.method_count :]
    return [PathStep("method", each, METHOD, spare[at : at + 1]) for at, each in enumerate(drawn[: style.method_count])]
