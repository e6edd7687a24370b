"""Reads lengths of time, dates and sizes as an operator writes them."""

import re
from datetime import UTC, datetime, timedelta

from thoughtline.decoding import BadValue

_SECONDS = {
    "second": 1,
    "sec": 1,
    "minute": 60,
    "min": 60,
    "hour": 3600,
    "day": 86_400,
    "week": 604_800,
    "year": 31_536_000,
}
_SECONDS |= {name[0]: seconds for name, seconds in _SECONDS.items()}
_AMOUNT = re.compile(r"\s*([0-9]{1,16}(?:\.[0-9]+)?)\s*([a-z]*)\s*")
# A capital M may well mean months, and taking it for minutes would be a costly mistake.
_MONTHS = re.compile(r"\s*[0-9.]+\s*(?:M|(?i:mo|mos|months?))\s*")
_BYTES = {"": 1, "b": 1} | {
    unit: base**power
    for power, letter in enumerate("kmgt", 1)
    for unit, base in ((f"{letter}b", 1000), (f"{letter}ib", 1024))
}
_LONGEST = timedelta(days=365 * 100)


def duration(text: str) -> timedelta:
    """Such as `90d` or `12 hours`. A bare number is refused: it could mean seconds or days."""
    if _MONTHS.fullmatch(text):
        raise BadValue("cannot be in months. Write them as days, such as 180d")
    found = _AMOUNT.fullmatch(text.lower())
    unit = found and (_SECONDS.get(found[2]) or (len(found[2]) > 2 and _SECONDS.get(found[2].removesuffix("s"))))
    if not (found and unit and float(found[1]) * unit <= _LONGEST.total_seconds()):
        raise BadValue("must be a length of time with its unit (s, m, h, d, w or y), such as 90d")
    return timedelta(seconds=float(found[1]) * unit)


def deadline(text: str) -> datetime:
    """A length of time from now, or a date, which is in UTC unless it says otherwise."""
    now = datetime.now(UTC)
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        try:
            moment = now + duration(text)
        except BadValue as bad:
            raise BadValue(f"{bad.text}, or give a date such as 2027-12-31") from None
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    if moment <= now:
        raise BadValue("must be a time in the future")
    return moment


def size(text: str) -> int:
    found = _AMOUNT.fullmatch(text.lower())
    if not (found and found[2] in _BYTES):
        raise BadValue("must be a size such as 500000, 200MB or 5GiB")
    return int(float(found[1]) * _BYTES[found[2]])
