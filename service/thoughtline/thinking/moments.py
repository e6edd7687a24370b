"""Reads the times in a filter, as people and programs write them in ISO 8601."""

import re
from datetime import UTC, date, datetime, time
from typing import Annotated, Any

from msgspec import Meta

from thoughtline.decoding import BadValue

# An unescaped `+` in a URL arrives as a space.
_LOST_PLUS = re.compile(r"(?<=:\d\d)(\.\d+)? (?=\d\d(?::?\d\d)?$)")


def _read(value: Any, time_of_day: time) -> str:
    text = _LOST_PLUS.sub(r"\1+", str(value).strip().upper())
    try:
        moment = (
            datetime.combine(date.fromisoformat(text), time_of_day) if len(text) <= 10 else datetime.fromisoformat(text)
        )
    except ValueError:
        raise BadValue("must be a day or a time in ISO 8601, such as 2027-01-31 or 2027-01-31T09:30:00Z") from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).isoformat()


def microseconds(moment: str) -> int:
    return max(0, round(datetime.fromisoformat(moment).timestamp() * 1e6))


Since = Annotated[str, Meta(extra={"read": lambda value: _read(value, time.min)})]
Until = Annotated[str, Meta(extra={"read": lambda value: _read(value, time.max)})]
"""A day counts whole, and a time without a zone is in UTC."""
