"""A stated total that is not the sum of the list right above or below it."""

import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import takewhile
from typing import NamedTuple

from thoughtline.reasoning.checks.arithmetic import KIND
from thoughtline.reasoning.finding import Finding, excerpt
from thoughtline.reasoning.prose import sentences
from thoughtline.reasoning.sums.expression import show
from thoughtline.reasoning.sums.readings import units_in
from thoughtline.reasoning.sums.tokens import NUMBER, OPERATOR, Token, tokenize
from thoughtline.reasoning.sums.units import Exact
from thoughtline.reasoning.trace import Findings, Trace

# A longer step, list or line is not read, which bounds the work on one total.
STEP_LENGTH = 32_768
LIST_LENGTH = 1200
MOST_LINES = 20
LINE_LENGTH = 200
APPROXIMATE = Fraction(15, 100)

# "Total: 8 days", "the total cost is about $40" and "8 days in total", but not "the invoice total grew by 5%". The
# pattern starts with a literal, which `re` finds quickly.
_STATED = re.compile(
    r"""otal(?<![\w.][Tt]otal) (?:
        (?:s|l?ing|(?:[ ][^\W\d]+){0,3}?(?:[ *]*+[:=(]|[ ](?:is|of|de|be|comes[ ]to)))?
        [ *~≈$€£¥]++ (?:(?:about|approx\w*\.?|roughly|around|environ)[ $€£¥]++)? \d
      | (?:(?<=in[ ]total)|(?<=In[ ]total)|(?<=au[ ]total)|(?<=[\ds][ ]total)) \b
    )""",
    re.VERBOSE,
)
_STATED_IN_CHINESE = re.compile(r"(?:总计|总共|合计|共计|一共|总\w{1,3}[：:为是约])\D{0,6}\d")
_FIGURE = re.compile(r"[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?")
_ITEM = re.compile(r"([ \t]*)(?:[-*+•] |\d{1,2}(?:[.)] |、))")
# Near a list, these say that it is a part of the whole, that its items overlap, or that they are alternatives.
_PARTIAL = re.compile(
    r"\b(?:includ\w+|of (?:which|these|them|those)|among|such as|for example|e\.g|etc|top|main(?:ly)?|mostly|biggest"
    r"|largest|slowest|longest|notably|rest|remain\w*|leav(?:es|ing)|left|so far|unaccounted|parallel\w*|concurrent\w*"
    r"|overlap\w*|same time|critical path|options?|scenarios?|cumulative|dont|parallèle|reste)\b"
    r"|其中|包括|包含|主要|例如|其余|剩|并行|同时|\.\.\.|…",
    re.IGNORECASE,
)
# In an item, these say that its amount is not simply added.
_NOT_ADDED = re.compile(
    r"\b(?:optional|either|if|case|discount|refund|credit|sav(?:es|ed|ings?)|minus|less|each|both|twice|subtotal"
    r"|average|weight\w*|chacun\w*)\b|\b(?:before|after)\W*:|可选|每|各|优惠|折扣|节省",
    re.IGNORECASE,
)
# Beside a total, these say that it is an allowance, holds more than the list, or is not the writer's own.
_OTHER_TOTAL = re.compile(
    r"\b(?:budget|limit|quota|cap|capacity|available|allow\w*|ha(?:ve|s)|target|at (?:most|least)|up to|under|over"
    r"|within|plus|with|without|exclud\w+|after|buffer|distinct|unique|running|was|previous\w*|wrong|claim\w*|says?"
    r"|said)\b|预算|上限|缓冲|含|至少|最多",
    re.IGNORECASE,
)
_RANGE_OR_PRODUCT = re.compile(r"\d[^\W\d]{0,3} ?(?:[-–~～*+/]|to|or|à|到|至) ?[$€£¥]?\d|(?:\bx|×) ?\d|\d ?[x×+]")
_HEDGE = re.compile(r"约|左右|大概|environ|[~≈]|\b(?:about|approx|roughly|around)", re.IGNORECASE)


class _Line(NamedTuple):
    text: str
    """Without its bullet."""
    depth: int | None
    """The indent of an item of a list. None for any other line."""


def states_total(text: str) -> bool:
    """This runs on every thought, so `in` spares most of them the patterns. It is quickest for a single character."""
    if (at := text.find("otal")) >= 0 and _STATED.search(text, at):
        return True
    if "L" in text and "OTAL" in text and _STATED.search(text.lower()):
        return True
    return ("总" in text or "计" in text or "共" in text) and _STATED_IN_CHINESE.search(text) is not None


def check(trace: Trace) -> Findings:
    for passage in trace.passages:
        if len(passage.step.text) <= STEP_LENGTH and states_total(passage.step.text):
            yield from check_text(passage.step.text, passage.place)


def check_text(text: str, step: int) -> Findings:
    """A finding or `None` for each line that speaks of a total."""
    for prose in text.split("```")[::2]:
        lines = [line for line in prose.splitlines() if line.strip()]
        for at, line in enumerate(lines):
            if len(line) <= LINE_LENGTH and states_total(line) and (figures := _FIGURE.findall(line)):
                first = max(at - MOST_LINES - 1, 0)
                above, below = lines[first:at], lines[at + 1 : at + MOST_LINES + 2]
                if _may_differ(figures[-1], reversed(above), below):
                    yield _wrong_total([_read(each) for each in (*above, line, *below)], len(above), step)
                else:
                    yield None


def _may_differ(figure: str, *sides: Iterable[str]) -> bool:
    """Spares the tokenizer a total that has no list of figures beside it, or that their last figures add up to."""
    has_list = False
    for side in sides:
        items = [_FIGURE.findall(line, 0, LINE_LENGTH) for line in takewhile(_ITEM.match, side)]
        last = [float(figures[-1].replace(",", "")) for figures in items if figures]
        if len(last) > 1 and sum(last) == float(figure.replace(",", "")):
            return False
        has_list = has_list or len(last) > 1
    return has_list


def _read(line: str) -> _Line:
    bullet = _ITEM.match(line)
    return _Line(line[bullet.end() :], len(bullet[1])) if bullet else _Line(line, None)


def _wrong_total(lines: list[_Line], at: int, step: int) -> Finding | None:
    lists = list(_lists_beside(lines, at))
    parts = list(sentences(lines[at].text)) if lists else []
    stated = next(filter(states_total, parts), "")
    numbers = [token for token in tokenize(stated.rstrip("*:： ")) if token.kind == NUMBER]
    if len(numbers) != 1 or (total := numbers[0]).value is None or stated.endswith(("?", "？")):
        return None
    if _OTHER_TOTAL.search(stated) or _NOT_ADDED.search(stated):
        return None
    # What the line says before its total is about something else.
    lines[at] = lines[at]._replace(text=" ".join(parts[parts.index(stated) :]))
    sums = []
    for span, items in lists:
        if any(_PARTIAL.search(line.text[:LINE_LENGTH]) for line in lines[max(span.start - 1, 0) : span.stop + 1]):
            return None
        amounts = list(filter(None, takewhile(bool, (_amount(item, total) for item in items))))
        if len(amounts) == len(items) and not _goes_on_elsewhere(lines, span, total):
            if _agree(amounts, total, hedged=any(map(_HEDGE.search, (stated, *items)))):
                return None
            sums.append([amount.value or 0 for amount in amounts])
    if len(sums) != 1:
        return None
    sign, _, unit = stated[total.start : total.measure_end].partition(total.text)
    right, wrong, terms = show(sum(sums[0]), sign, unit), show(total.value, sign, unit), " + ".join(map(show, sums[0]))
    message = f"The items add up to {right}, not {wrong}: {terms}. Correct the total or the list."
    return Finding(KIND, step, excerpt(stated), message)


def _goes_on_elsewhere(lines: list[_Line], span: range, total: Token) -> bool:
    """Whether a line close by has another such amount, as a second list or a subtotal would."""
    nearby = lines[max(span.start - 2, 0) : span.start] + lines[span.stop : span.stop + 2]
    tokens = (token for line in nearby for token in tokenize(line.text[:LINE_LENGTH]))
    return any(token.kind == NUMBER and _counts_the_same(token, total) for token in tokens)


def _lists_beside(lines: list[_Line], at: int) -> Iterator[tuple[range, list[str]]]:
    """The lists that the total at `at` could sum: the lines that each spans with the total, and its outermost items."""
    own = lines[at].depth
    for direction in (-1, 1):
        # A total that is itself an item sums the items above it, or those indented below it.
        least = 0 if own is None else own + (direction == 1)
        end = at + direction
        while 0 <= end < len(lines) and (depth := lines[end].depth) is not None and depth >= least:
            end += direction
        run = lines[end + 1 : at] if direction == -1 else lines[at + 1 : end]
        goes_on = own is not None and direction == -1 and at + 1 < len(lines) and lines[at + 1].depth is not None
        is_cut = 0 <= end < len(lines) and lines[end].depth is None and lines[end].text[0].isspace()
        if (
            2 <= len(run) <= MOST_LINES
            and sum(len(line.text) for line in run) <= LIST_LENGTH
            and not (goes_on or is_cut)
        ):
            outermost = min(line.depth or 0 for line in run)
            items = [line.text for line in run if line.depth == outermost]
            if len(items) > 1 and not any(len(item) > LINE_LENGTH or states_total(item) for item in items):
                yield range(end + 1, at + 1) if direction == -1 else range(at, end), items


def _amount(item: str, total: Token) -> Token | None:
    """The item's one amount in the unit of the total. None if it has none, several, a range or a product."""
    result = item.rpartition("=")[2]
    if _NOT_ADDED.search(result) or _RANGE_OR_PRODUCT.search(result):
        return None
    tokens = tokenize(result)
    numbers = [at for at, token in enumerate(tokens) if token.kind == NUMBER]
    alike = [at for at in numbers if _counts_the_same(tokens[at], total)]
    if len(alike) != 1 or any(tokens[at].label and at < alike[0] for at in numbers if _dimension(total) == "money"):
        return None  # In "3 servers at $40", the price may be that of one.
    (at,) = alike
    amount, before, after = tokens[at], tokens[max(at - 2, 0) : at], tokens[at + 1 : at + 2]
    if amount.value is None or list(units_in(amount)) != list(units_in(total)):
        return None
    if ("per" in amount.label) != ("per" in total.label):
        return None
    if not total.label and (after or len(numbers) > 1 or not before or before[-1].text not in (":", "：")):
        return None  # A bare number is an amount only in the form "name: 3".
    is_signed = before and before[-1].kind == OPERATOR and before[-1].end == amount.start
    return None if is_signed or any(token.kind == OPERATOR for token in after if token.text != "-") else amount


def _counts_the_same(number: Token, total: Token) -> bool:
    """The word that says what is counted may come later in an item: "12 unit tests"."""
    wanted = _dimension(total)
    return _dimension(number) == wanted or any(word.removesuffix("s") == wanted for word in number.label[:3])


def _dimension(number: Token) -> str:
    """What a number measures or counts. Chinese has no spaces, so there the first character stands for the word."""
    if dimension := next((unit.dimension for unit, _ in units_in(number) if unit.dimension != "count"), ""):
        return dimension
    word = number.label[0] if number.label else ""
    return word[0] if word >= "\u2e80" else word.removesuffix("s")


def _agree(amounts: list[Token], total: Token, *, hedged: bool) -> bool:
    values: list[Exact] = [amount.value or 0 for amount in amounts]
    stated = total.value or 0
    if stated == max(values):
        return True  # The items may run side by side.
    added = Fraction(sum(values))
    error = abs(added - stated)
    if hedged:
        return error <= added * APPROXIMATE
    # Where there are decimals, the total may be rounded, and so may each item that is not a price.
    rounded = [total] if _dimension(total) == "money" else [total, *(each for each in amounts if "." in each.text)]
    slack = sum(Fraction(1, 2 * 10 ** len(number.text.partition(".")[2])) for number in rounded)
    return error <= (slack if any("." in amount.text for amount in amounts) else 0)
