"""Sees which parts a problem states, works out its sums, and names what it leaves out."""

import re
from typing import NamedTuple

import msgspec

from thoughtline.reasoning.scores import is_english
from thoughtline.reasoning.sums.calculations import calculations
from thoughtline.reasoning.sums.equations import expressions
from thoughtline.reasoning.sums.tokens import tokenize
from thoughtline.reasoning.trace import Passage, Work

MOST_CALCULATIONS = 8
# A problem of so few words, in ASCII, is taken for English even without a word such as "the".
_TERSE = 6

# What a sentence may show, as patterns over its plain words.
_SIGNS = {
    name: re.compile(pattern).search
    for name, pattern in {
        "goal": r"\b(?:(?:i|we) (?:\w+ )?(?:want|need|would like|am trying|are trying|plan|hope|aim|have) to|goal"
        r"|objective|help me|(?:i|we) (?:want|need) an?)\b|^(?:please )?(?:find|fix|design|build|plan|choose|pick"
        r"|decide|compare|write|explain|calculate|compute|estimate|reduce|improve|debug|migrate|make|create"
        r"|work out|figure out|solve|speed up|implement|add|what|how|why|which)\b",
        "constraint": r"\b(?:must|can not|may not|has to|at (?:most|least)|no (?:more|later) than|budget|deadline"
        r"|limit(?:ed)?|required?|requires|without|only (?:have|has|\d+)|no downtime|(?:within|under|below) \W?\d+"
        r"|(?:by|before) (?:\w+day|tomorrow|tonight|noon|the end|next \w+|q[1-4]))\b",
        "unknown": r"\b(?:not (?:\w+ )?(?:sure|know|known|clear|certain|understand|measured)|unsure|unclear|unknown"
        r"|uncertain|no idea|wonder(?:ing)?|tbd|depends on)\b",
        "options": r"\b(?:(?:should|shall|do) (?:i|we)|either|whether to|(?:options|choices) are|(?:we|i) (?:could|can)"
        r"|better ,) .{1,200} or |\b(?:(?:choos|decid|pick|torn)\w* between|compare|vs|versus)\b"
        r"|^(?:option|alternative) \w{1,2}\b",
        "proposal": r"^(?:should|shall) (?:i|we)\b",
        "fault": r"\b(?:fails?|failing|failed|crash(?:es|ed|ing)?|bug|broken?|hangs?|not work(?:ing)?"
        r"|stopped working)\b",
        "symptom": r"…|error|exception|\b[45]\d\d\b|\b(?:says|shows|returns|prints|logs?|message|trace)\b",
        "onset": r"\b(?:since|after|started|began|yesterday|today|recent\w*|chang\w+|deploy\w*|upgrad\w+|always|new)\b",
        "occasion": r"\b(?:when|whenever|every|each|always|only|if|reproduc\w+|sometimes|intermittent\w*"
        r"|under|during)\b",
        "improvement": r"\b(?:slow(?:er|ly)?|faster|speed up|reduce|optimi[sz]e"
        r"|too (?:long|high|expensive|large|big))\b",
    }.items()
}


class _Gap(NamedTuple):
    when: str
    unless: str
    question: str


_GAPS = (
    _Gap("fault", "symptom", "What is the exact error or wrong result?"),
    _Gap("fault", "onset", "When did it begin, and what changed then?"),
    _Gap("fault", "occasion", "What makes it happen?"),
    _Gap("improvement", "quantity", "What is the figure now, and what would be good enough?"),
    _Gap("options", "constraint", "What must the choice meet, such as a cost or a date?"),
    _Gap("proposal", "options", "What is the alternative?"),
)
_PARTS = {"goal": "a goal", "constraint": "constraints", "quantity": "quantities", "options": "options"}


class Problem(msgspec.Struct):
    is_read: bool
    """False for a language in which only questions and figures can be seen."""
    signs: set[str] = set()
    """The names of `_SIGNS` that it shows, and `quantity`."""
    unknowns: int = 0
    calculations: list[str] = []

    @property
    def missing(self) -> list[str]:
        """Those of its four parts that it is known to lack."""
        unseen = (sign for sign in _PARTS if sign not in self.signs)
        return [_PARTS[sign] for sign in unseen if self.is_read or sign == "quantity"]

    @property
    def stated(self) -> int:
        return len(self.signs.intersection(_PARTS))

    @property
    def open_questions(self) -> list[str]:
        """What a problem of its kind usually needs, and this one does not say."""
        if not self.is_read:
            return []
        questions = [gap.question for gap in _GAPS if gap.when in self.signs and gap.unless not in self.signs]
        has_aim = self.calculations or not self.signs.isdisjoint(("goal", "fault", "improvement", "options"))
        return questions if has_aim else ["What result is wanted?", *questions]


def extract(passage: Passage) -> Work[Problem]:
    text = passage.step.text
    problem = Problem(is_english(passage) or (len(passage.words) <= _TERSE and text.isascii()))
    if "`" in text:
        problem.signs.add("symptom")
    for sentence in passage.sentences:
        yield
        plain = sentence.plain
        problem.signs.update([name for name, shows in _SIGNS.items() if name not in problem.signs and shows(plain)])
        problem.unknowns += "unknown" in problem.signs and _SIGNS["unknown"](plain) is not None
        if sentence.text.endswith(("?", "？")):
            problem.signs.add("goal")
        if len(problem.calculations) < MOST_CALCULATIONS and any(digit in sentence.text for digit in "0123456789"):
            tokens = tokenize(sentence.text)
            sides = list(expressions(tokens))
            worked = dict.fromkeys([*problem.calculations, *calculations(sentence.text, tokens, sides)])
            problem.calculations = list(worked)[:MOST_CALCULATIONS]
            if problem.calculations or any(number.label for side in sides for number in side.numbers):
                problem.signs.add("quantity")
    return problem
