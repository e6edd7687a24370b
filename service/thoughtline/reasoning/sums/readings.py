"""Decides whether an equation is wrong: it is only if no fair reading of it is true."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise, product
from typing import NamedTuple

from thoughtline.reasoning.sums.equations import Equation, Side
from thoughtline.reasoning.sums.expression import Unreadable, evaluate
from thoughtline.reasoning.sums.rounding import Rounding
from thoughtline.reasoning.sums.tokens import NUMBER, OPERATOR, Token
from thoughtline.reasoning.sums.units import DIMENSIONS, MEANINGS, UNITS, Exact, Meaning, Unit

# With more than this there are too many ways to read an equation for it to be called wrong.
_MOST_UNITS = 6
_MOST_READINGS = 16
_VAST = Fraction(10**100)
# Ratios that a word we do not know may stand for, such as a unit in another language.
_COMMON_RATIOS = (60, 100, 1000, 1024, 3600, 10**6, 10**9)


class Reading(NamedTuple):
    """The two sides' values, in the unit of the right side."""

    left: Fraction
    right: Fraction
    slack: float = 0


def mismatch(equation: Equation) -> Reading | None:
    """The most natural reading of an equation that is wrong in all of them. Raises `ZeroDivisionError`."""
    numbers = equation.left.numbers + equation.right.numbers
    words = sorted({word for number in numbers for word in number.label if word in MEANINGS})
    if len(words) > _MOST_UNITS or len(words) * len(numbers) > _MOST_UNITS * 12:
        return None
    rounding = Rounding(equation, counts_things=bool(_noun(numbers[-1])))
    natural: list[Reading] = []
    for reading in _readings(equation, words):
        if rounding.allows(*reading) or len(natural) == _MOST_READINGS:
            return None
        natural.append(reading)
    if not natural or any(rounding.allows(*reading) for reading in _loose_readings(equation, natural)):
        return None
    nearest = min(natural, key=lambda reading: abs(reading.left - reading.right) / (abs(reading.right) or 1))
    return None if _words_may_explain(equation, nearest) or _is_running_total(equation) else nearest


def _is_running_total(equation: Equation) -> bool:
    """Whether the right side starts with the result and goes on from it: "3 * 4 = 12 + 5 = 17"."""
    right = equation.right
    result = right.tokens[0]
    if len(right.numbers) == 1 or result.kind != NUMBER:
        return False
    return mismatch(replace(equation, right=Side([result], [result], right.first, right.first + 1))) is None


def units_in(number: Token, meanings: dict[str, Meaning] | None = None) -> Iterator[tuple[Unit, int]]:
    """The units of a number's label with their powers: "$5k per month" has money, a count and a time to the -1."""
    sign = 1
    described = False
    for word in number.label:
        if word in ("per", "a", "an", "each", "every"):
            sign, described = -1, False
        elif word not in MEANINGS:
            described = True
        elif not described:
            for unit, power in (meanings or {}).get(word, MEANINGS[word][0]):
                yield unit, power * sign


def _readings(equation: Equation, words: list[str]) -> Iterator[Reading]:
    """Numbers as written or converted, one dimension at a time, with a decimal point or a decimal comma."""
    numbers = equation.left.numbers + equation.right.numbers
    for choice in product(*(MEANINGS[word] for word in words)):
        meanings = dict(zip(words, choice, strict=True))
        units = [list(units_in(number, meanings)) for number in numbers]
        kinds = Counter(unit.dimension for unit in {unit for each in units for unit, _ in each})
        dimensions = sorted(kind for kind, count in kinds.items() if count > 1 or kind in ("count", "share"))
        for wanted in product((True, False), repeat=len(dimensions)):
            converted = {dimension for dimension, wants in zip(dimensions, wanted, strict=True) if wants}
            yield from _converted(equation, [[u for u in each if u[0].dimension in converted] for each in units])


def _converted(equation: Equation, units: list[list[tuple[Unit, int]]]) -> Iterator[Reading]:
    left, right = equation.left, equation.right
    numbers, split = left.numbers + right.numbers, len(left.numbers)
    sizes = [size_of(each) for each in units]
    on_left, on_right = ({unit for each in part for unit, _ in each} for part in (units[:split], units[split:]))
    slack = max((unit.slack for unit in on_left ^ on_right), default=0) if on_left and on_right else 0
    signs = [token.text for token in left.tokens + right.tokens]
    may_be_tight = signs.count("/") > 1 or ("/" in signs and "^" in signs)
    styles = [[number.value for number in numbers]]
    if any(number.value != number.comma_value for number in numbers):
        styles.append([number.comma_value for number in numbers])
    for style, tight in product(styles, (False, True) if may_be_tight else (False,)):
        values = [None if value is None else value * size for value, size in zip(style, sizes, strict=True)]
        with suppress(Unreadable):
            yield Reading(
                Fraction(evaluate(left.tokens, values[:split], tight=tight), sizes[-1]),
                Fraction(evaluate(right.tokens, values[split:], tight=tight), sizes[-1]),
                slack,
            )


def size_of(units: list[tuple[Unit, int]]) -> Exact:
    size: Exact = 1
    for unit, power in units:
        size = size * unit.size if power > 0 else Fraction(size, unit.size)
    return size


def _loose_readings(equation: Equation, natural: list[Reading]) -> Iterator[Reading]:
    """Ways in which people write a right sum loosely."""
    left, right = equation.left, equation.right
    result = right.numbers[-1]
    conversions = list(_unstated_conversions(left, right))
    ratios = _customary_ratios(left.numbers + right.numbers)
    for value, stated, _ in natural:
        # "50 - 80 = 30 short" and "120 / 100 = 20% more" put the sign or the base in words.
        if _noun(result):
            yield Reading(-value, stated)
            if "%" in result.label:
                yield Reading(abs(value - 100), stated)
        yield from (Reading(value * ratio, stated) for ratio in ratios)
        size, target = (float(min(abs(each), _VAST)) for each in (value, stated))
        for old, new in conversions:
            if 0.5 * target <= size * float(old.size) / float(new.size) <= 2 * target:  # spares most of the exact work
                yield Reading(value * old.size / new.size, stated, max(old.slack, new.slack))
    if any("%" in number.label for number in left.numbers):
        yield from _with_markup(left, natural[0].right)
    yield from _with_number_before(equation, natural[0])


def _customary_ratios(numbers: list[Token]) -> list[Fraction]:
    """A working day has 8 hours and a working week 5 days; "64k" may be 65,536."""
    times = {unit for number in numbers for unit, _ in units_in(number) if unit.dimension == "time"}
    ratios = []
    if len(times) > 1 and not times.isdisjoint((UNITS["day"], UNITS["week"])):
        ratios += [Fraction(8, 24), Fraction(5, 7), Fraction(40, 168)]
    if numbers[-1].label[:1] in (("k",), ("m",)) and not any(number.label for number in numbers[:-1]):
        ratios += [Fraction(1000, 1024), Fraction(1000, 1024) ** 2]
    return [*ratios, *(1 / ratio for ratio in ratios)]


def _unstated_conversions(left: Side, right: Side) -> Iterator[tuple[Unit, Unit]]:
    """Where one side alone names a unit, the other may be in any unit of that kind: "90 + 30 = 2 hours"."""
    for side, other in ((left, right), (right, left)):
        elsewhere = _dimensions(other) | {"count"}
        for named in {unit for number in side.numbers for unit, _ in units_in(number)}:
            for unit in () if named.dimension in elsewhere else DIMENSIONS[named.dimension]:
                if unit is not named:
                    yield (named, unit) if side is left else (unit, named)


def _dimensions(side: Side) -> set[str]:
    return {unit.dimension for number in side.numbers for unit, _ in units_in(number)}


def _with_markup(left: Side, stated: Fraction) -> Iterator[Reading]:
    """Reads "$80 - 25% = $60" as a pocket calculator does."""
    values: list[Exact | None] = []
    total: Exact = 0
    for before, token in zip([None, *left.tokens], left.tokens, strict=False):
        if token.kind == NUMBER and token.value is not None:
            relative = before is not None and before.text in ("+", "-") and "%" in token.label
            values.append(Fraction(total * token.value, 100) if relative else token.value)
        elif token.kind == NUMBER:
            return
        elif token.text in ("+", "-") and len(left.numbers) < 8:
            with suppress(Unreadable):
                total = evaluate(left.tokens[: left.tokens.index(token)], values)
    with suppress(Unreadable):
        yield Reading(Fraction(evaluate(left.tokens, values)), stated)


def _with_number_before(equation: Equation, reading: Reading) -> Iterator[Reading]:
    """A sum may begin before its expression does, with an operator left to the words: "4 boxes of 3 + 2 = 14"."""
    left = equation.left
    earlier = [token for token in equation.sentence[max(left.first - 3, 0) : left.first] if token.kind == NUMBER]
    joined = (
        left.first and equation.sentence[left.first - 1].text != ":" and equation.sentence[left.first - 1].text != "="
    )
    if not earlier or not joined or (number := earlier[-1]).value is None:
        return
    value = Fraction(number.value, 100 if "%" in number.label else 1)
    for operator in "+-*/":
        tokens = [number, Token(OPERATOR, operator, -2, -2), *left.tokens]
        with suppress(Unreadable, ZeroDivisionError):
            total = evaluate(tokens, [value, *(each.value for each in left.numbers)])
            yield Reading(Fraction(total), reading.right)
    yield Reading(value * reading.left, reading.right)


def _words_may_explain(equation: Equation, reading: Reading) -> bool:
    """Whether the labels hide a conversion: "2 boxes + 3 boxes = 60 eggs", "2 adults + 3 children = $50"."""
    operands, result = equation.left.numbers, equation.right.numbers[-1]
    if not reading.left or not reading.right:
        return any(_noun(number) for number in operands)
    ratio = abs(Fraction(reading.right, reading.left))
    ratio = max(ratio, 1 / ratio)
    nouns = {noun for number in operands if (noun := _noun(number))}
    if not nouns:
        return bool(_noun(result)) and ratio in _COMMON_RATIOS
    adds = any(b.text in ("+", "-") and a.kind != OPERATOR for a, b in pairwise(equation.left.tokens))
    if not adds:
        measured = not _noun(result) and _dimensions(equation.left) & _dimensions(equation.right)
        return not measured and _noun(result) not in nouns and ratio.denominator == 1
    if nouns == {_noun(result)}:
        return False
    kinds = {tuple(unit.dimension for unit, _ in units_in(number))[:1] for number in (*operands, result)}
    if len(kinds) > 1:
        return True
    # Counts of different things add up, but a total that is far off is more likely a weighted one.
    return kinds == {()} and ratio > Fraction(5, 4)


def _noun(number: Token) -> str:
    """The first word of a label that is not a unit, without its plural."""
    return next((word.removesuffix("s") for word in number.label if word not in MEANINGS and word != "per"), "")
