"""A line of reasoning, read once into the form that the checks share."""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import TypeVar
from zlib import crc32

import msgspec
import snowballstemmer

from thoughtline.reasoning.finding import Finding, excerpt
from thoughtline.reasoning.prose import FUNCTION_WORDS, sentences, vocabulary, words_of

T = TypeVar("T")
Work = Generator[None, None, T]
"""A computation that pauses often, so that its caller can serve others meanwhile, or give it up."""
Findings = Iterator[Finding | None]
"""What a check finds, with `None` for each pause."""

TRUNK = "main"

stems = snowballstemmer.stemmer("english").stemWords
_CORRECTS = re.compile(
    r"\b(?:correction (?:to|of|for)|correcting|revis(?:e|ing|ion of)|mistake in|error in|wrong in|scratch) "
    r"(?:step|thought) #?(\d{1,5})\b|\b(?:step|thought) #?(\d{1,5}) (?:is|was) (?:wrong|incorrect|mistaken)"
)
_CONCLUDING = vocabulary("therefore thus hence conclusion conclude final overall recommend decision summary")
_COUNTER = re.compile(r"\b(?:step|thought|pass|attempt|iteration|try|round) #?\d+(?:(?:/| of )\d+)?")
_COUNTING_WORDS = vocabulary("step thought pass attempt iteration try round")


class Step(msgspec.Struct, gc=False):
    """A step as given. `revises` and `origin` are places in the trace, from 1; `number` is the caller's label."""

    text: str
    type: str = ""
    confidence: float | None = None
    alternatives: int = 0
    number: int | None = None
    branch: str = TRUNK
    origin: int | None = None
    is_revision: bool = False
    revises: int | None = None
    is_closing: bool = False


class Sentence(msgspec.Struct, gc=False):
    step: int
    text: str
    words: tuple[str, ...]
    previous: int
    """The place of the sentence before it on its line of reasoning, or -1."""

    @property
    def plain(self) -> str:
        return " ".join(self.words)

    @property
    def is_question(self) -> bool:
        return self.text.endswith("?")

    def finding(self, kind: str, message: str) -> Finding:
        return Finding(kind, self.step, excerpt(self.text), message)


class Passage(msgspec.Struct, gc=False):
    """A step once it is read."""

    place: int
    step: Step
    sentences: list[Sentence]
    words: frozenset[str]
    terms: frozenset[str]
    """The stems of the words that carry its meaning."""
    revises: int | None
    revised_by: int | None = None

    @property
    def is_revision(self) -> bool:
        return self.step.is_revision or self.revises is not None or self.step.type == "revision"

    @property
    def concludes(self) -> bool:
        if self.step.is_closing or self.step.type == "conclusion" or not _CONCLUDING.isdisjoint(self.words):
            return True
        return any(sentence.words[:1] == ("so",) for sentence in self.sentences[-1:])


class Trace:
    def __init__(self, completed: bool) -> None:
        self.completed = completed
        self.passages: list[Passage] = []
        self.sentences: list[Sentence] = []
        # For each branch, the branches that it grew from, with the last step of each that it builds on.
        self._ancestry: dict[str, dict[str, int]] = {}

    def __getitem__(self, place: int) -> Passage:
        return self.passages[place - 1]

    def builds_on(self, later: int, earlier: int) -> bool:
        """Whether step `earlier` lies on the line of reasoning that leads to step `later`."""
        branch, other = self[later].step.branch, self[earlier].step.branch
        return earlier <= (later if branch == other else self._ancestry[branch].get(other, 0))

    def concludes(self, passage: Passage) -> bool:
        """The last step of finished reasoning is its conclusion, whatever its words."""
        return passage.concludes or (self.completed and passage is self.passages[-1])

    def stands(self, place: int) -> bool:
        """Whether no revision has replaced the step, either on its own branch or on the way to the last step."""
        revision = self[place].revised_by
        if revision is None:
            return True
        return self[revision].step.branch != self[place].step.branch and not self.builds_on(
            len(self.passages), revision
        )

    def start_branch(self, step: Step) -> None:
        if step.branch not in self._ancestry:
            parent = self[step.origin].step.branch if step.origin else None
            self._ancestry[step.branch] = {**self._ancestry[parent], parent: step.origin or 0} if parent else {}


def read(steps: Sequence[Step], completed: bool) -> Work[Trace]:
    trace = Trace(completed)
    places: dict[int, int] = {}
    branch_ends: dict[str, int] = {}
    for place, step in enumerate(steps, 1):
        trace.start_branch(step)
        first = len(trace.sentences)
        words: set[str] = set()
        terms: set[str] = set()
        revises = step.revises
        for text in sentences(step.text):
            sentence = Sentence(place, text, words_of(text), branch_ends.get(step.branch, -1))
            branch_ends[step.branch] = len(trace.sentences)
            trace.sentences.append(sentence)
            words.update(sentence.words)
            if _COUNTING_WORDS.isdisjoint(sentence.words):
                terms.update(terms_of(sentence.words))
            else:
                terms.update(terms_of(_COUNTER.sub("", sentence.plain).split()))
                if revises is None and (named := _CORRECTS.search(sentence.plain)):
                    revises = places.get(int(named[1] or named[2]))
            yield
        if "```" in step.text or not terms:  # what was left unread still tells two steps apart
            terms.add(f"#{crc32(step.text.encode('utf-8', 'replace'))}")
        if revises:
            trace[revises].revised_by = place
        trace.passages.append(
            Passage(place, step, trace.sentences[first:], frozenset(words), frozenset(terms), revises)
        )
        places[place if step.number is None else step.number] = place
        yield
    return trace


def terms_of(words: Iterable[str]) -> set[str]:
    return set(stems(set(words) - FUNCTION_WORDS))
