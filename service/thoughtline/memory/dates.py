"""Reads the days that an English cue names. Days are those of UTC."""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

DAY_MS = 86_400_000
EPOCH = date(1970, 1, 1)

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_COUNTS = {"a": 1, "couple of": 2, "few": 4} | {word: count for count, word in enumerate(_NUMBERS, 1)}
_LENGTHS = {"day": 1, "week": 7, "month": 30, "year": 365}
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    "|nov(?:ember)?|dec(?:ember)?"
)
_YEAR = "(?:19|20)[0-9]{2}"
_COUNT = "|".join(["[0-9]{1,3}", *_COUNTS]).replace(" ", r"\ ")
_RECENT_DAYS = 14
_MENTION = re.compile(
    rf"""\b(?P<since>since\ )?(?:
        (?P<iso>{_YEAR}[-/][0-9]{{1,2}}(?:[-/][0-9]{{1,2}})?)
      | (?P<lead>(?:in|of|during|last|this|early|mid|late)[ -])?
        (?:(?P<day>[0-9]{{1,2}})(?:st|nd|rd|th)?\ (?:of\ )?)?
        (?P<month>{_MONTH})
        (?:\.?\ (?P<day_after>[0-9]{{1,2}})(?:st|nd|rd|th)?\b)?
        (?:\.?,?\ ?(?:of\ )?(?P<year>{_YEAR}))?
      | (?:in|of|during|spring|summer|autumn|fall|winter)\ (?P<whole_year>{_YEAR})(?![-/][0-9])
      | (?P<today>today|tonight|this\ (?:morning|afternoon|evening))
      | (?P<yesterday>(?P<eve>day\ before\ )?yesterday|last\ night)
      | (?:last\ |on\ |(?<=since\ ))(?P<weekday>{"|".join(_WEEKDAYS)})
      | (?P<which>last|this)\ (?P<period>week|month|year)
      | (?P<count>{_COUNT})\ (?P<unit>day|week|month|year)s?\ ago
      | (?:last|past|previous)\ (?:(?P<stretch>{_COUNT})\ )?(?P<stretch_unit>hour|day|week|month|year)s?
    )\b""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_TELLS_TIME = re.compile(
    rf"\b(?:yesterday|today|tonight|tomorrow|ago|last|next|recently|since|(?:week|weekend|month|year)s?|{_YEAR}"
    rf"|[0-9]{{1,2}}:[0-9]{{2}}|(?-i:(?=[A-Z]))(?:{_MONTH})|(?:{'|'.join(_WEEKDAYS)})s?)\b",
    re.IGNORECASE,
)
_ASKS_TIME = re.compile(r"\W*(?:when|how long|(?:\w+ )?(?:what|which) (?:time|date|day|month|year))\b", re.IGNORECASE)
_ASKS_RECENT = re.compile(r"\b(?:recent(?:ly)?|lately|latest|newest)\b", re.IGNORECASE)
_ASKS_PAST = re.compile(
    r"\b(?:original(?:ly)?|initial(?:ly)?|previous(?:ly)?|former(?:ly)?|earlier|earliest|at first|back then|in the past"
    r"|(?<!is )(?<!are )(?<!be )used to|use to|the old|(?:was|were|did)\b.{0,200}\b(?:before|first|prior to))\b"
    r"|以前|之前|原来|最初",
    re.IGNORECASE,
)
_PAST_TENSE = re.compile(r"\b(?:did|was|were|had)\b", re.IGNORECASE)
_OUTCOME = re.compile(
    r"\b(?:decid|decision|cho[os]|agree|settle|pick|end up|now\b|current|latest|last\b)", re.IGNORECASE
)


class Span(NamedTuple):
    """The days from `first` to `last`, counted from 1970."""

    first: int
    last: int
    is_relative: bool
    """Whether it is counted from today, as "yesterday" is, and not named by the calendar."""


def tells_time(text: str) -> bool:
    return _TELLS_TIME.search(text) is not None


def may_name_days(cue: str) -> bool:
    return _MENTION.search(cue) is not None


def asks_time(cue: str) -> bool:
    return _ASKS_TIME.match(cue) is not None


def asks_past(cue: str) -> bool:
    """Whether a cue asks how things were, and not how they are."""
    return _ASKS_PAST.search(cue) is not None


def is_in_past_tense(cue: str) -> bool:
    """A cue such as "What did we decide?" does not count, since it asks what holds now."""
    return _PAST_TENSE.search(cue) is not None and _OUTCOME.search(cue) is None


def read_recent(cue: str, latest: int) -> tuple[list[Span], str]:
    """The days up to `latest` if the cue asks for what is recent, and the rest of it."""
    rest, mentions = _ASKS_RECENT.subn(" ", cue)
    return [Span(latest - _RECENT_DAYS, latest, True)] if mentions else [], rest


def read(cue: str, now: int, years: list[int]) -> tuple[list[Span], str]:
    """The spans that `cue` names, and the rest of it. A date without a year means that date in each of `years`."""
    spans: list[Span] = []

    def take(mention: re.Match[str]) -> str:
        before = len(spans)
        # 2024-06-31 is just words.
        with suppress(ValueError, OverflowError):
            today = EPOCH + timedelta(now // DAY_MS)
            part = {name: text.lower() for name, text in mention.groupdict().items() if text}
            found = list(_days(part, now, today, years))
            if "since" in part and found:
                found = [(max((first for first, _ in found if first <= today), default=today), today)]
            is_relative = not part.keys() & {"iso", "whole_year", "month"}
            spans.extend(Span((first - EPOCH).days, (last - EPOCH).days, is_relative) for first, last in found)
        return " " if len(spans) > before else mention[0]

    rest = _MENTION.sub(take, cue)
    return spans, rest


def _days(part: dict[str, str], now: int, today: date, years: list[int]) -> Iterator[tuple[date, date]]:
    if "iso" in part:
        yield _calendar_days(*map(int, re.split("[-/]", part["iso"])))
    elif "whole_year" in part:
        yield _calendar_days(int(part["whole_year"]))
    elif "stretch_unit" in part:
        hours = _count(part.get("stretch", "a")) * (24 * _LENGTHS.get(part["stretch_unit"], 0) or 1)
        yield EPOCH + timedelta((now - hours * 3_600_000) // DAY_MS), today
    elif "month" not in part:
        yield _relative_days(part, today)
    elif len(part) > 1:  # Alone, "may" and "March" are more likely a verb, and "June" a person.
        day = part.get("day") or part.get("day_after")
        for year in [int(part["year"])] if "year" in part else years:
            with suppress(ValueError):  # Not every year has a 29 February.
                yield _calendar_days(year, _MONTHS.index(part["month"][:3]) + 1, int(day) if day else None)


def _calendar_days(year: int, month: int | None = None, day: int | None = None) -> tuple[date, date]:
    if month is None:
        return date(year, 1, 1), date(year, 12, 31)
    if day is None:
        return date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1])
    return date(year, month, day), date(year, month, day)


def _relative_days(part: dict[str, str], today: date) -> tuple[date, date]:
    if "period" in part:
        first, last = _period(part["period"], today)
        return (first, last) if part["which"] == "this" else _period(part["period"], first - timedelta(1))
    if "unit" in part:
        length = _LENGTHS[part["unit"]]
        middle = today - timedelta(length * _count(part["count"]))
        return middle - timedelta(length // 2), middle + timedelta(length // 2)
    if "weekday" in part:
        day = today - timedelta((today.weekday() - _WEEKDAYS.index(part["weekday"])) % 7 or 7)
    else:
        day = today - timedelta(("yesterday" in part) + ("eve" in part))
    return day, day


def _count(text: str) -> int:
    return _COUNTS.get(text) or int(text)


def _period(name: str, day: date) -> tuple[date, date]:
    if name == "week":
        monday = day - timedelta(day.weekday())
        return monday, monday + timedelta(6)
    return _calendar_days(day.year, day.month if name == "month" else None)
