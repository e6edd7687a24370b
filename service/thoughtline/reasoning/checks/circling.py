"""The same thought again and again, in the same words or nearly so."""

import re
from collections import deque
from functools import cached_property
from itertools import chain, islice, pairwise

from thoughtline.reasoning.finding import Finding, excerpt
from thoughtline.reasoning.prose import FUNCTION_WORDS, NEGATIONS
from thoughtline.reasoning.trace import Findings, Passage, Trace, stems

KIND = "circling"
ADVICE = "Conclude, or try a different approach."
WINDOW = 24
# A thought such as "Run the tests" may rightly come back between others that make progress. So a third time counts
# only if no new thought came before it or between two of them; else a long thought must have been said this often.
OFTEN = 4
SHORT = 60
# The order of a step's words is compared this far.
_ORDERED_WORDS = 300

_NOTATION = re.compile(r"[][(){}<>|=]")
_THREE_WORDS = re.compile(r"(?:[^\W\d]++[\W\d]++){2}[^\W\d]|[^\x00-\u2e7f]{4}")

# A loop often varies only its verb. These are stems.
_SYNONYMS = {
    stem: group[0]
    for group in (
        ("find", "look", "search", "locat"),
        ("check", "double-check", "recheck", "verifi", "confirm"),
        ("think", "consid", "reconsid", "reflect", "rethink"),
    )
    for stem in group
}


def is_bare_state(text: str) -> bool:
    """Whether a step only notes a state, as "depth: 0" does. Such a state may well come back."""
    return (len(text) < SHORT and (": " in text or "=" in text)) or not _THREE_WORDS.search(text, 0, 4 * SHORT)


class _Wording:
    """What a step says, in the forms in which two steps are compared."""

    def __init__(self, passage: Passage) -> None:
        self.passage = passage
        self.terms = passage.terms
        if synonyms := self.terms & _SYNONYMS.keys():
            self.terms = self.terms.difference(synonyms).union(_SYNONYMS[stem] for stem in synonyms)

    @cached_property
    def order(self) -> list[str]:
        words = islice(chain.from_iterable(each.words for each in self.passage.sentences), _ORDERED_WORDS)
        found = stems([word for word in words if word not in FUNCTION_WORDS])
        return [_SYNONYMS.get(stem, stem) for stem in found if stem in self.passage.terms]

    @cached_property
    def notation(self) -> list[str]:
        return _NOTATION.findall(self.passage.step.text, 0, 8 * _ORDERED_WORDS)

    def says_the_same(self, other: "_Wording") -> bool:
        """For two steps of which one has all the terms of the other. That other may leave a little out."""
        short, long = (self, other) if len(self.terms) <= len(other.terms) else (other, self)
        if len(short.terms) < 0.6 * len(long.terms):
            return False
        # Another number or a denial is progress: "2 of 3 are ready", then "3 of 3 are ready".
        if any(term[0].isdigit() or term in NEGATIONS for term in long.terms - short.terms):
            return False
        # So is another arrangement, by which steps track a state: "A: red, B: blue", then "A: blue, B: red".
        # Moving a whole clause parts only one pair of neighbours, while an exchange of two values parts more.
        shared = [term for term in long.order if term in short.terms]
        parted = set(pairwise(short.order)).difference(pairwise(shared))
        return short.notation == long.notation and len(parted) <= 1 and len(shared) == len(short.order)


def check(trace: Trace) -> Findings:
    """Reports a loop once, at the third time that a step says the same."""
    recent: deque[_Wording] = deque(maxlen=WINDOW)
    reported: set[int] = set()
    previous_repeated = False
    for passage in trace.passages:
        here, text, wording = passage.place, passage.step.text, _Wording(passage)
        # Swapping one term is progress: "Migrate users", then "Migrate orders".
        nested = (old for old in recent if old.terms <= wording.terms or wording.terms < old.terms)
        same = (old for old in nested if wording.says_the_same(old) and trace.builds_on(here, old.passage.place))
        alike = {old.passage.place: old.terms for old in same}
        repeats = any(wording.terms <= old for old in alike.values())
        stalls = previous_repeated or any(place + 1 in alike or place + 1 == here for place in alike)
        is_loop = repeats and len(alike) >= (2 if stalls else OFTEN) and (stalls or len(text) >= SHORT)
        if is_loop and is_bare_state(text):
            is_loop = here - 1 in alike and here - 2 in alike
        if is_loop and not _is_worked_off([*alike.values(), wording.terms]):
            if reported.isdisjoint([*alike, here - 1]):
                first, second, *_ = alike
                message = f"This repeats steps {first} and {second} and adds nothing. {ADVICE}"
                yield Finding(KIND, here, excerpt(text, 80), message)
            reported.add(here)
        previous_repeated = repeats
        recent.append(wording)
        yield None


def _is_worked_off(steps: list[frozenset[str]]) -> bool:
    """Whether each step drops something from the last, as a list of what is left to do does."""
    return all(later < earlier for earlier, later in pairwise(steps))
