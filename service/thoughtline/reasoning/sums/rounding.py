"""How far a stated result may lie from the exact one, going by how the equation is written."""

import re
from fractions import Fraction

from thoughtline.reasoning.prose import vocabulary
from thoughtline.reasoning.sums.equations import Equation

APPROXIMATE = Fraction(5, 100)

_ROUNDING_WORDS = vocabulary("round rounds rounded rounding nearest ish ballpark estimate")
_APPROXIMATE_SIGNS = ("≈", "≅", "~=", "\\approx")
_MEASURED = re.compile(r"\.\d{3}")
_THIRD_OR_PI = re.compile(r"\.(?:33+|6+[67])$|^3\.14")


class Rounding:
    def __init__(self, equation: Equation, *, counts_things: bool) -> None:
        left, right = equation.left, equation.right
        numbers = left.numbers + right.numbers
        nearby = equation.sentence[max(left.first - 12, 0) : right.stop + 12]
        self._counts_things = counts_things
        self._rounded = any(not _ROUNDING_WORDS.isdisjoint((token.text, *token.label)) for token in nearby)
        self._approximate = self._rounded or equation.relation.text in _APPROXIMATE_SIGNS
        self._approximate |= any(number.hedged for number in numbers)
        self._divides = any(token.text == "/" for token in left.tokens)
        self._digits = right.numbers[0].text if len(right.numbers) == 1 else None

        # These shares of the value are always allowed.
        shares = [Fraction(0), APPROXIMATE * self._approximate]
        if any(not number.label and _THIRD_OR_PI.search(number.text) for number in left.numbers):
            shares.append(Fraction(11, 1000))
        if any(_MEASURED.search(number.text) for number in left.numbers) and _multiplies(equation):
            # A factor such as 0.003038 is often shown with fewer digits than were used.
            shares.append(Fraction(2, 1000))
        if not self._digits and any(type(number.value) is not int for number in numbers):
            # A part of a longer sum may be rounded on the way: "10 / 3 + 1 = 3.33 + 1", "2^64 = 1.8 x 10^19".
            shares.append(APPROXIMATE if any(token.text == "^" for token in right.tokens) else Fraction(5, 1000))
        self._share = max(shares)

    def allows(self, exact: Fraction, stated: Fraction, slack: float) -> bool:
        """`slack` is the share by which the units' conversion is itself uncertain."""
        value, error = abs(exact), abs(exact - stated)
        if error <= value * (self._share + Fraction(slack)):
            return True
        if self._digits is None:
            return False
        stated = abs(stated)
        place = _last_place(self._digits, stated)
        is_close = error <= value * APPROXIMATE
        if place == 1 and not (is_close or self._divides or self._approximate or self._counts_things):
            return False  # nobody rounds 1.5 + 2 to 4 without saying so
        if error * 2 <= place or (place < 1 and error * 10**12 <= value):
            return True  # rounded, or a float's noise
        if error < place and ((stated < value and (place < 1 or self._divides)) or (place == 1 and self._divides)):
            return True  # cut short, or a whole number of buses
        if not stated or not (self._approximate or (self._divides and value.denominator > 1 and is_close)):
            return False
        while stated % (place * 10) == 0:  # the zeros of "7,000" are not significant
            place *= 10
        return error < place if self._rounded else error * 2 <= place


def _multiplies(equation: Equation) -> bool:
    return not any(token.text in ("+", "-") for token in equation.left.tokens)


def _last_place(digits: str, stated: Fraction) -> Fraction:
    """What 1 in the last written digit is worth."""
    written = digits.lower().partition("e")[0].replace(",", "").replace(".", "")
    if not written.isdecimal():
        return Fraction(1, 10**15)  # a fraction is exact
    return stated / int(written) if stated and int(written) else Fraction(1, 10 ** (len(written) - 1))
