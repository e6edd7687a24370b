"""Evaluates a run of tokens exactly, within limits that keep the work small."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from thoughtline.reasoning.sums.tokens import CLOSE, NUMBER, OPEN, OPERATOR, Token
from thoughtline.reasoning.sums.units import CURRENCY_SIGNS, Exact

MAX_BITS = 900  # within the range of a float

_NEGATE = "negate"
_TIGHT_DIVIDE = "fraction"
_TIGHT_TIMES = "scientific"
_PRECEDENCE = {"(": 0, "+": 1, "-": 1, "*": 2, "/": 2, _TIGHT_DIVIDE: 3, _TIGHT_TIMES: 4, _NEGATE: 5, "^": 6}


class Unreadable(ValueError):
    """The tokens are not an expression, or its value is too large or not rational."""


def evaluate(tokens: Sequence[Token], values: Iterable[Exact | None], *, tight: bool = False) -> Exact:
    """The value of `tokens` when its numbers take `values`. Raises `Unreadable` or `ZeroDivisionError`.

    With `tight`, a fraction with no spaces and a power of ten each stand for one number: "6 / 1/2" is 12, and
    "6 / 2 x 10^2" is 0.03.
    """
    numbers = iter(values)
    operands: list[Exact] = []
    pending: list[str] = []
    wants_operand = True
    for index, token in enumerate(tokens):
        kind = token.kind
        if kind == NUMBER:
            if (value := next(numbers)) is None or not wants_operand:
                raise Unreadable
            operands.append(value)
            wants_operand = False
        elif kind == OPEN:
            if not wants_operand:  # "3(4 + 5)"
                _reduce(operands, pending, _PRECEDENCE["*"])
                pending.append("*")
            pending.append("(")
            wants_operand = True
        elif wants_operand:
            if token.text != "-":
                raise Unreadable
            pending.append(_NEGATE)
        elif kind == OPERATOR:
            operator = _tightened(tokens, index) if tight else token.text
            _reduce(operands, pending, _PRECEDENCE[operator] + (operator == "^"))
            pending.append(operator)
            wants_operand = True
        elif kind == CLOSE:
            _reduce(operands, pending, 1)
            if not pending:
                raise Unreadable
            pending.pop()
    if wants_operand:
        raise Unreadable
    _reduce(operands, pending, 1)
    if pending:
        raise Unreadable
    return operands[0]


def _tightened(tokens: Sequence[Token], index: int) -> str:
    sign = tokens[index]
    if sign.text == "/" and sign.start == tokens[index - 1].end:
        return _TIGHT_DIVIDE
    return _TIGHT_TIMES if [token.text for token in tokens[index : index + 3]] == ["*", "10", "^"] else sign.text


def _reduce(operands: list[Exact], pending: list[str], precedence: int) -> None:
    while pending and _PRECEDENCE[pending[-1]] >= precedence:
        operator = pending.pop()
        if operator == _NEGATE:
            operands[-1] = -operands[-1]
            continue
        right = operands.pop()
        left = operands[-1]
        if operator == "+":
            result = left + right
        elif operator == "-":
            result = left - right
        elif operator in ("*", _TIGHT_TIMES):
            result = left * right
        elif operator != "^":
            result = Fraction(left, right) if left % right else left // right
        elif right.denominator == 1 and (_bits(left) - 1) * abs(right.numerator) <= MAX_BITS >= abs(right.numerator):
            result = Fraction(left) ** int(right)
        else:
            raise Unreadable
        if _bits(result) > MAX_BITS:
            raise Unreadable
        operands[-1] = result


def _bits(value: Exact) -> int:
    return (abs(value.numerator) | value.denominator).bit_length()


def show(value: Exact, before: str = "", after: str = "") -> str:
    """A value as a person would write it, between its currency and its unit. "about" marks one that was rounded."""
    size = abs(Fraction(value))
    if size.numerator.bit_length() > MAX_BITS:  # converting units can take it past the range of a float
        return "far larger"
    if size.denominator == 1 and size < 10**24:
        digits, exact = f"{int(size):,}" if size >= 10_000 else str(size), True
    else:
        digits = f"{float(size):.4f}".rstrip("0").rstrip(".") if 1 <= size < 10**12 else f"{float(size):.6g}"
        exact = Fraction(digits) == size
    currency = before if before in CURRENCY_SIGNS else ""
    return f"{'' if exact else 'about '}{'-' * (value < 0)}{currency}{digits}{after}"
