"""A test at the speed of C that spares most text the parser, even text with numbers, assignments or right sums."""

import re
from math import nan

_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"000000000")
_ZERO, _EQUALS, _POINT = b"0=."
_OTHER_RELATIONS = re.compile(r"[≈≅＝]|\\approx")

# The patterns read text in which every digit is 0, so that each starts with a literal, which `re` finds quickly.
# A byte from 0x80 up may be part of a sign such as "÷".
_RESULT = re.compile(rb"=[^0a-zA-Z=]{0,12}(?:about |approx[a-z.]* |roughly |around |nearly |almost )?\W{0,4}0")
_OPERATION = re.compile(
    rb"0(?!0)[^0=\n]{0,60}?(?:[-+*/^x\x80-\xff(\\]|of |times|plus|minus| by)[^0=a-z]{0,12}(?:[a-z]+ \W?)?0"
)
_POWER_OR_FRACTION = re.compile("|".join("²³½⅓⅔¼¾⅛").encode())
_SPOKEN_SUM = re.compile(
    rb"0(?!0)(?:[ )]?[*+\x80-\xff]| [-/x] |\^|(?:%| percent|/0+) of | times | plus | minus | divided | multiplied )"
    rb"[^0\n]{0,6}0[^\n]{0,40}? (?:is|equals|gives|makes) [^0\n]{0,16}0"
)
# Plain numbers with only +, -, * and / between them, after prose or a bullet.
_NUMBER = rb"0{0,17}(?:,000){0,4}(?:\.0{1,9})?"
_PLAIN_SUM = re.compile(
    rb"(0(?:(?<![^\n]0)|(?<=\n- 0)|(?<=[\xe3-\xe9][\x80-\xbf]{2} 0)"
    rb"|(?<=[a-wyz,.:] 0)(?<!of 0)(?<!by 0)(?<!times 0)(?<!plus 0)(?<!minus 0))"
    rb"%b(?: ?[-+*/] ?0%b){1,9}) ?= ?(0%b)(?![.,]?0)" % (_NUMBER, _NUMBER, _NUMBER)
)
_MOST_PLAIN_SUMS = 8


def may_hold_wrong_sum(text: str) -> bool:
    if "\\" in text or "≈" in text or "≅" in text or "＝" in text:
        text = _OTHER_RELATIONS.sub("=", text)
    utf8 = text.encode("utf-8", "replace")
    shape = utf8.translate(_DIGITS_AS_ZERO)
    if _ZERO not in shape:
        return False
    if _EQUALS in shape:
        shape = _without_right_sums(utf8, shape)
        if result := _RESULT.search(shape):
            start, stop = max(result.start() - 140, 0), shape.rfind(b"=") + 16
            if _OPERATION.search(shape, start, stop) or (not shape.isascii() and _POWER_OR_FRACTION.search(shape)):
                return True
    # Each verb of a spoken sum ends in "s", and looking for that is quicker than the pattern on text in other scripts.
    return b"s " in shape and _SPOKEN_SUM.search(shape) is not None


def _without_right_sums(utf8: bytes, shape: bytes) -> bytes:
    """Leaves only the result of each plain sum that holds, since another sum may go on from it."""
    kept, start = b"", 0
    for _ in range(min(shape.count(_EQUALS), _MOST_PLAIN_SUMS)):
        plain = _PLAIN_SUM.search(shape, start)
        if not (plain and _holds(utf8[plain.start() : plain.end(1)], utf8[plain.start(2) : plain.end()])):
            break
        kept += shape[start : plain.start()]
        start = plain.start(2)
    return kept + shape[start:]


def _holds(expression: bytes, result: bytes) -> bool:
    """Whole numbers are compared exactly. A sum that floating point gets wrong merely goes on to the parser."""
    total = -_value(result.replace(b",", b""))
    for term in expression.translate(None, b" ,").replace(b"-", b"+-").split(b"+"):
        product: float = 1
        for factor in term.split(b"*"):
            dividend, *divisors = factor.split(b"/")
            product *= _value(dividend)
            for divisor in divisors:
                product /= _value(divisor) or nan
        total += product
    return not total


def _value(number: bytes) -> float:
    return float(number) if _POINT in number else int(number)
