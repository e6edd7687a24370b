"""What a rule or the reviewer reports. Stored thoughts hold findings, so a new field needs a default."""

from typing import Literal

import msgspec

QUOTE_LENGTH = 160


class Finding(msgspec.Struct, frozen=True, omit_defaults=True):
    """A fault in one step. `step` counts from 1, `quote` is words of that step, and `message` says what to do."""

    kind: str
    step: int
    quote: str
    message: str
    by: Literal["model"] | None = None
    """`model` if the reviewer found it. The findings of the rules leave it out."""


def excerpt(text: str, length: int = QUOTE_LENGTH) -> str:
    """The start of `text`, cut between words. Nothing is added, so a caller can search the step for it."""
    text = text.strip()
    if len(text) <= length:
        return text
    space = text.rfind(" ", length // 2, length + 1)
    return text[: space if space > 0 else length]
