"""Stated equations that do not hold."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from thoughtline.reasoning.checks import substitution
from thoughtline.reasoning.finding import Finding, excerpt
from thoughtline.reasoning.prose import vocabulary
from thoughtline.reasoning.sums.equations import (
    Equation,
    Side,
    equations,
    expressions,
    has_range,
    stands_alone,
)
from thoughtline.reasoning.sums.expression import Unreadable, evaluate, show
from thoughtline.reasoning.sums.readings import mismatch, units_in
from thoughtline.reasoning.sums.screen import may_hold_wrong_sum
from thoughtline.reasoning.sums.tokens import CLOSE, NUMBER, RELATION, Token, tokenize
from thoughtline.reasoning.sums.units import MEANINGS
from thoughtline.reasoning.trace import Findings, Trace

KIND = "arithmetic"
# Weighing the readings of an equation is slow work, so one sentence gets only so much of it.
_MOST_WEIGHED = 4

_LETTER_EQUALS = re.compile(r"\b[A-Za-z]\)* ?= ?[-(\d]")
# The sentence reports or tests a sum instead of claiming it, or counts by other rules than the usual ones.
_NOT_CLAIMED = re.compile(
    r"\b(?:wrong(?:ly)?|incorrect(?:ly)?|mistaken?|mistakenly|erroneous(?:ly)?|typo|false|miscalculat\w+|slip|not true"
    r"|said|says|wrote|claim(?:s|ed)?|asserts?|prints?|printed|outputs?|suppose|whether|pretend|can(?:not|'t) be"
    r"|(?:is|was)(?: not|n't) (?:right|correct)|should (?:be|have been)|contradiction|impossible|absurd|earlier I"
    r"|mod|modulo|modular|xor|binary|octal|hex|hexadecimal|base[ -]\d+|overflows?|wraps?|u?int\d+|[ui](?:8|16|32)"
    r"|bitwise|inclusive|concatenat\w+|o'clock|\d ?[ap]\.?m|falsch|faux|incorrecto)\b|\?$|\bif [-\d$(][^a-z]*="
    r"|\.\d+ ?[x×] ?10(?!24)[-−]?[1-9]\d?\b",  # A pasted "3.0 x 108" has lost the raising of its exponent.
    re.IGNORECASE,
)
_COMPARING_WORDS = frozenset({"more", "less", "fewer", "than", "times", "of", "too", "short", "over", "under", "off"})
_CHANGING_WORDS = vocabulary(
    "half twice doubled tripled squared cubed factorial choose plus minus power halves thirds quarters fifths tenths "
    "pi π"
)


def check(trace: Trace) -> Findings:
    letters: dict[str, substitution.Bindings] = {}
    for sentence in trace.sentences:
        passage, text = trace[sentence.step], sentence.text
        if passage.is_revision:
            letters.clear()
        if ("=" in text and _LETTER_EQUALS.search(text)) or may_hold_wrong_sum(text):
            yield from check_sentence(text, sentence.step, letters.setdefault(passage.step.branch, {}))
        yield None


def check_sentence(sentence: str, step: int, letters: substitution.Bindings) -> list[Finding]:
    """The first fault of a sentence; those after it mostly repeat it. `letters` gains the letters that it defines."""
    tokens = tokenize(sentence)
    sides = list(expressions(tokens))
    misplaced = list(substitution.check(sentence, tokens, sides, step, letters))
    finding = next(iter(misplaced), None) or next(_wrong_equations(sentence, equations(tokens, sides), step), None)
    return [finding] if finding and not _NOT_CLAIMED.search(sentence) else []


def _wrong_equations(sentence: str, stated: Iterator[Equation], step: int) -> Iterator[Finding]:
    doubtful = (equation for equation in stated if not _plainly_true(equation) and _is_claim(equation))
    for equation in islice(doubtful, _MOST_WEIGHED):
        if fault := _fault(equation, sentence):
            quote = sentence[equation.left.tokens[0].start : equation.right.tokens[0].start]
            quote += equation.right.written(sentence)
            yield Finding(KIND, step, excerpt(quote), f"{fault}. Correct it and what follows from it.")


def _plainly_true(equation: Equation) -> bool:
    try:
        left, right = (evaluate(s.tokens, [n.value for n in s.numbers]) for s in (equation.left, equation.right))
    except (Unreadable, ZeroDivisionError):
        return False
    return left == right


def _fault(equation: Equation, sentence: str) -> str | None:
    left, right = excerpt(equation.left.written(sentence), 80), excerpt(equation.right.written(sentence), 80)
    try:
        reading = mismatch(equation)
    except ZeroDivisionError:
        return "This divides by zero, so it has no value"
    if reading is None:
        return None
    if len(equation.right.numbers) > 1:
        return f"{left} is {show(reading.left)}, but {right} is {show(reading.right)}"
    result = equation.right.numbers[0]
    sign, _, unit = sentence[result.start : result.measure_end].partition(result.text)
    return f"{left} is {show(reading.left, sign, unit)}, not {right}"


def _is_claim(equation: Equation) -> bool:
    """Whether this is a sum at all, and not a definition, a range, algebra or a figure of speech."""
    left, right, sentence = equation.left, equation.right, equation.sentence
    if len(left.numbers) == 1:
        # "Plan 2 = 3 * 4" names a thing. Inside a chain, a lone number is a value.
        chained = left.first > 0 and sentence[left.first - 1].text == "="
        if not chained or len(right.numbers) == 1 or left.numbers[0].label or equation.relation.text != "=":
            return False
    if not (stands_alone(left, sentence) and stands_alone(right, sentence)):
        return False
    if _is_compound(left.first - 1, sentence) or _is_compound(right.stop - 1, sentence):
        return False
    if (has_range(left) and right.tokens[0].text != "-") or has_range(right) or _is_algebra(equation):
        return False
    if (_is_idiom(left) or _is_score(left, right)) and right.numbers[0].label:
        return False
    return not equation.relation.text.isalpha() or equation.relation.text == "equals" or _is_spoken_sum(equation)


def _is_compound(index: int, sentence: list[Token]) -> bool:
    """Whether the number at `index` goes on in a smaller unit or as a range: "3 hours and 20 minutes", "5 to 7"."""
    first, *rest = sentence[max(index, 0) : index + 3]
    second = next((token for token in rest if token.text not in ("and", ",", "or")), None)
    if index < 0 or first.kind != NUMBER or second is None or second.kind != NUMBER:
        return False
    kinds = [{unit.dimension for unit, _ in units_in(number)} - {"money", "share"} for number in (first, second)]
    return first.label[-1:] == ("to",) or bool(kinds[0] & kinds[1]) or "cents" in second.label


def _is_idiom(side: Side) -> bool:
    """Such as "80/20", "50/50", "TLS 1.2/1.3" and "9-5"."""
    if len(side.tokens) != 3 or side.tokens[0].end + 1 != side.tokens[2].start:
        return False
    first, sign, second = side.tokens
    versions = "." in first.text and first.text.partition(".")[:2] == second.text.partition(".")[:2]
    is_split = sign.text == "/" and (versions or (first.value or 0) + (second.value or 0) == 100)
    return is_split or first.text + sign.text + second.text in ("9-5", "24/7")


def _is_score(left: Side, right: Side) -> bool:
    """So many out of so many, and what that comes to: "18/20 = 2 points lost"."""
    if len(left.tokens) != 3 or len(right.tokens) != 1 or left.tokens[1].text != "/":
        return False
    got, possible, result = left.tokens[0], left.tokens[2], right.tokens[0]
    if not all(number.text.isdecimal() for number in (got, possible, result)):
        return False
    is_share = any(unit.dimension == "share" for unit, _ in units_in(result))
    return got.end + 1 == possible.start and int(got.text) <= int(possible.text) and not is_share


def _is_algebra(equation: Equation) -> bool:
    """A letter after a number is an unknown, unless it is a unit and the result has a unit or a size to match.

    A bare number that is added, as in "12 - 3k", shows that the letter is no unit.
    """
    result = equation.right.numbers[-1]
    measured = any(units_in(result)) or (result.value or 0) >= 1000
    measured = measured and not (_adds_bare_number(equation.left) or _adds_bare_number(equation.right))
    for number in equation.left.numbers + equation.right.numbers:
        if not _CHANGING_WORDS.isdisjoint(number.label):
            return True
        if number is result and number.label[:1] == ("x",) and len(number.label) > 1:
            continue  # "4x faster"
        for word in {*number.label[:2], *number.label[-1:]}:
            is_article = word == "a" and number.label[-1] != word
            if (
                len(word) == 1
                and word.isalpha()
                and word < "\u0400"
                and not (is_article or (word in MEANINGS and measured))
            ):
                return True
    return False


def _adds_bare_number(side: Side) -> bool:
    """Whether one term of the side has a letter and another has no label at all."""
    terms: list[list[str]] = [[]]
    for before, token in zip([None, *side.tokens], side.tokens, strict=False):
        if token.text in ("+", "-") and before and before.kind in (NUMBER, CLOSE):
            terms.append([])
        terms[-1] += token.label
    return not all(terms) and any(len(word) == 1 and word.isalpha() for term in terms for word in term)


def _is_spoken_sum(equation: Equation) -> bool:
    """The word "is" joins much besides sums: "24/7 is 3 shifts", "a 2 x 4 is $5", "2 + 2 is 1 more than 3"."""
    left, result = equation.left, equation.right.numbers[-1]
    if any(word not in MEANINGS for number in left.numbers for word in number.label):
        return False
    if not _COMPARING_WORDS.isdisjoint(result.label):
        return False
    if any(units_in(result)) and not any(number.label for number in left.numbers):
        return False
    following = equation.sentence[equation.right.stop : equation.right.stop + 1]
    spaced = any(a.end < b.start or b.text in "*^" for a, b in pairwise(left.tokens))
    return spaced and not any(token.kind == RELATION and token.text != "=" for token in following)
