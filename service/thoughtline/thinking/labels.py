"""A session's labels: short texts by which a caller tells its sessions apart, and finds them again."""

from collections.abc import Iterable
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from thoughtline.decoding import BadValue, read_object
from thoughtline.errors import Code, Failure

MAX_LABELS = 16
MAX_KEY_CHARACTERS = 64
MAX_VALUE_CHARACTERS = 200


def _read(value: Any) -> dict[str, str]:
    given = {key: text for key, text in read_object(value).items() if text is not None}
    if len(given) > MAX_LABELS:
        raise BadValue(f"must have at most {MAX_LABELS} labels")
    return dict(_label(*each) for each in given.items())


def _label(key: str, value: Any) -> tuple[str, str]:
    key = key.strip()
    # A filter is written KEY:VALUE, so a key with a colon could never be found.
    if not 0 < len(key) <= MAX_KEY_CHARACTERS or ":" in key:
        raise BadValue(
            f"has the key {key[:20]!r}, but a key must have 1 to {MAX_KEY_CHARACTERS} characters and no colon"
        )
    if isinstance(value, list | dict):
        raise BadValue(f"has a value for {key!r} that is not text")
    text = value.strip() if isinstance(value, str) else msgspec.json.encode(value).decode()
    if len(text) > MAX_VALUE_CHARACTERS:
        raise BadValue(f"has a value for {key!r} of over {MAX_VALUE_CHARACTERS} characters")
    return key, text


def parse_pair(text: Any) -> tuple[str, str]:
    """Reads `KEY:VALUE`, as a URL or a command gives a label."""
    if not isinstance(text, str) or ":" not in text:
        raise BadValue("must be KEY:VALUE")
    return _label(*text.split(":", 1))


def from_pairs(texts: Iterable[str]) -> dict[str, str]:
    try:
        return _read(dict(map(parse_pair, texts)))
    except BadValue as bad:
        raise Failure(Code.INVALID_INPUT, f"label {bad.text}", field="label") from None


def merged(labels: dict[str, str], more: dict[str, str]) -> dict[str, str]:
    if len(both := labels | more) > MAX_LABELS:
        message = f"labels would give this session over {MAX_LABELS} labels. Remove some with PATCH first."
        raise Failure(Code.INVALID_INPUT, message, field="labels")
    return both


Labels = Annotated[dict[str, str], Meta(extra={"read": _read})]
LabelPair = Annotated[str, Meta(extra={"read": lambda text: ":".join(parse_pair(text))})]
