"""Cuts a sentence into numbers with their labels, operators, relations and words."""

import re
import unicodedata
from dataclasses import dataclass
from fractions import Fraction

from thoughtline.reasoning.prose import vocabulary
from thoughtline.reasoning.sums.units import MEANINGS, Exact

NUMBER, OPERATOR, OPEN, CLOSE, RELATION, WORD, PAUSE, OTHER = (
    "number",
    "operator",
    "open",
    "close",
    "relation",
    "word",
    "pause",
    "other",
)
MAX_DIGITS = 60

_TOKEN = re.compile(
    r"""\s*+(?:
      (?P<aside>(?<=[ ])\([^\W\d]{3,}(?:[ ][^\W\d]+){0,3}\))                  # "3 (laptops) * 900"
    | (?P<open>[(\[])
    | (?P<close>[)\]])
    | (?P<other>(?=[\d`])(?:
          `[^`]*`? | \d{4}-\d\d-\d\d | [0-3]?\d/[0-3]?\d/(?:\d{4}|\d\d)\b   # inline code and dates
        | \d++(?:(?::|[ ]:[ ])\d+)+ | 0[xbo][\da-fA-F]+ | 0\d+              # times, ratios and other bases
      ) | [=!<>+*/:-]=(?<!\*\*=)[=>]* | =>+ | // )
    | (?P<number>(?:\\?[$€£¥₹][ ]?)?(?:
          \d+[ ]\d/[1-9]\d?\b | \d*[½⅓⅔¼¾⅛] | \\d?frac\{\d+\}\{[1-9]\d*\}
        | (?:\d+(?:[.,_'\u202f\u00a0\u2009]\d+)*|\.\d+)(?:[eE][+-]?\d+\b)?
      )(?:[ ]?\\?[%¢€])?)
    | (?P<relation>[=＝≈≅]|~=|\\approx\b)
    | (?P<pause>[,;:—→，：；、]|->|[.!?。]+$|(?:i\.e|e\.g|vs)\.)
    | (?P<operator>(?<=[\d)])\*\*(?=[\d(-])|(?<=[ ])\*\*(?=[ ])|\*(?!\*)|[-+/^×÷·⋅−–＋]|\\(?:times|cdot|div)\b
        | (?<=[\d)% ])[xX](?=[ ]?[$€£(]?\.?\d|[ ]-\d|[ ]\() | (?:divided|multiplied)[ ]by\b)
    | (?P<power>(?<=[\d)])[²³])
    | (?P<markup>\*\*|\$|\\[()\[\],]|\\left|\\right)
    | (?P<word>~|approx\.|[^\W\d]+(?:(?<=[A-Za-z_])\d\w*)?(?:[-'’][^\W\d]+)*(?:\.(?=[ ][-+*/=×x][ ]))?)
    | (?P<symbol>\S)
    )""",
    re.VERBOSE,
)
_POINT_STYLE = re.compile(r"(?:\d*|[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+)(?:\.\d+)?(?:[eE][+-]?\d\d?)?")
_SWAP_MARKS = str.maketrans(".,", ",.")
_GROUP_MARKS = str.maketrans("", "", "_'\u202f\u00a0\u2009")

_OPERATORS = {
    spelling: operator
    for operator, spellings in {
        "+": ["+", "＋", "plus"],
        "-": ["-", "−", "–", "minus"],
        "*": ["*", "×", "·", "⋅", "x", "X", "\\times", "\\cdot", "times", "of", "multiplied by"],
        "/": ["/", "÷", "\\div", "divided by"],
        "^": ["^", "**"],
    }.items()
    for spelling in spellings
}
SPOKEN_RELATIONS = frozenset({"is", "equals", "gives", "makes"})
HEDGES = frozenset({"~", "about", "approx", "approximately", "roughly", "around", "nearly", "almost", "circa"})
# These start a new clause, so the words after them do not describe the number before them.
CLAUSE_WORDS = SPOKEN_RELATIONS | vocabulary(
    "and or but so because since then thus hence therefore which that are was were be has have had will would if when "
    "while where as"
)
_LABEL_WORDS = 8
_UNIT_POWER = re.compile(r"(?:\^|\*\*)[({]?([-−]?)([1-4])(?![\d.,]?\d)(?:(?<=[({].)[)}]|(?<=[({]..)[)}])?")


@dataclass(slots=True)
class Token:
    kind: str
    text: str
    start: int
    end: int
    # A number as read with a decimal point, and with a decimal comma; None where that reading is impossible.
    value: Exact | None = None
    comma_value: Exact | None = None
    # Its currency sign, its percent sign and the words after it, in lower case. "per" stands for a slash too.
    label: tuple[str, ...] = ()
    hedged: bool = False
    # Where it ends with its units but without its other words: after "5 km/h" in "5 km/h on average".
    measure_end: int = 0


def tokenize(sentence: str) -> list[Token]:
    tokens: list[Token] = []
    for match in _TOKEN.finditer(sentence.rstrip()):
        kind = match.lastgroup or OTHER
        text, end = match[kind], match.end()
        token = Token(kind, text, end - len(text), end)
        if kind == NUMBER:
            _read_number(token)
            if tokens and tokens[-1].kind == WORD:
                _bind_word_before(tokens, token)
        elif kind == OPERATOR:
            token.text = _OPERATORS[text]
        elif kind in (WORD, "aside"):
            token.kind, token.text = WORD, text if text in MEANINGS else text.lower().strip("().")
            if token.text in SPOKEN_RELATIONS:
                token.kind = RELATION
        elif kind == "power":
            exponent = unicodedata.digit(text)
            tokens.append(Token(OPERATOR, "^", token.start, token.start))
            token = Token(NUMBER, str(exponent), token.start, end, exponent, exponent)
        elif kind == "markup":
            continue
        elif kind == "symbol":
            token.kind = OTHER
        tokens.append(token)
    return _attach_labels(tokens, sentence)


def _read_number(token: Token) -> None:
    text, token.measure_end = token.text, token.end
    if len(text) > MAX_DIGITS:
        token.kind = OTHER
    elif text.isdecimal():
        token.value = token.comma_value = int(text)
    else:
        token.label = tuple(sign for sign in (text[0:2].lstrip("\\")[0], text[-1]) if sign in MEANINGS)
        token.text = digits = text.strip("\\$€£¥₹%¢ ").translate(_GROUP_MARKS)
        if digits.isdecimal():
            token.value = token.comma_value = int(digits)
        elif "{" in digits:
            token.value = token.comma_value = Fraction(*map(int, re.findall(r"\d+", digits)))
        elif "/" in digits:
            token.value = token.comma_value = sum(_fraction(part) for part in digits.split())
        elif not digits[-1].isdecimal():
            part = Fraction(unicodedata.numeric(digits[-1])).limit_denominator(8)
            token.value = token.comma_value = int(digits[:-1] or 0) + part
        else:
            token.value, token.comma_value = _decimal(digits), _decimal(digits.translate(_SWAP_MARKS))
            if token.value is None and token.comma_value is None:  # a version, an address or a list
                token.kind = OTHER


def _fraction(text: str) -> Exact:
    top, _, bottom = text.partition("/")
    return Fraction(int(top), int(bottom or 1))


def _decimal(digits: str) -> Exact | None:
    if not _POINT_STYLE.fullmatch(digits):
        return None
    digits = digits.replace(",", "")
    return int(digits) if digits.isdecimal() else Fraction(digits)


def _bind_word_before(tokens: list[Token], number: Token) -> None:
    """Some words mean something only in front of a number: "about 5", "3 times 5", "20% of 5"."""
    while tokens and tokens[-1].kind == WORD and tokens[-1].text in HEDGES:
        number.hedged = True
        tokens.pop()
    if len(tokens) < 2 or tokens[-1].kind != WORD:
        return
    word, before = tokens[-1], tokens[-2]
    if word.text == "of":
        after_fraction = before.kind == NUMBER and len(tokens) > 2 and tokens[-3].text == "/"
        is_operator = after_fraction or "%" in before.label or before.text == "percent"
    else:
        is_operator = word.text in ("plus", "minus", "times") and before.kind in (NUMBER, CLOSE)
    if is_operator:
        word.kind, word.text = OPERATOR, _OPERATORS[word.text]


def _attach_labels(tokens: list[Token], sentence: str) -> list[Token]:
    """Folds the words after each number into it, so that "5 miles/hour * 2 hours" is number, operator, number."""
    kept: list[Token] = []
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        if kept and token.end <= kept[-1].end and kept[-1].label:
            continue  # It is part of a unit's power.
        if kept and (number := kept[-1]).kind == NUMBER and len(number.label) < _LABEL_WORDS:
            if token.kind == WORD and token.text not in CLAUSE_WORDS:
                _add_to_label(number, token, sentence)
                continue
            if (
                token.text == "/"
                and following
                and following.kind == WORD
                and (number.label or following.text in MEANINGS)
            ):
                number.label += ("per",)
                continue
        kept.append(token)
    return kept


def _add_to_label(number: Token, word: Token, sentence: str) -> None:
    """A power after a word is the unit's, and not the number's: "m/s^2" is read as "m per s s"."""
    if power := _UNIT_POWER.match(sentence, word.end):
        number.label += ("per",) * bool(power[1]) + (word.text,) * int(power[2])
        number.end = power.end()
    else:
        number.label += (word.text,)
        number.end = word.end
    if word.text in MEANINGS and all(each in MEANINGS or each == "per" for each in number.label):
        number.measure_end = number.end
