"""The summary and every stored thought, with nothing changed."""

from typing import ClassVar

import msgspec

from thoughtline.exports.wording import inert
from thoughtline.thinking.summary import Summary
from thoughtline.thinking.thought import Entry

_encode = msgspec.json.Encoder().encode


class Export(Summary, kw_only=True):
    thoughts: list[Entry]


class Json:
    """Writes an `Export`, a thought to a line."""

    media_type: ClassVar[str] = "application/json"
    extension: ClassVar[str] = "json"

    def __init__(self, summary: Summary) -> None:
        self._summary = summary

    def opening(self) -> bytes:
        return inert(_encode(self._summary)).removesuffix(b"}") + b',"thoughts":['

    def step(self, entry: Entry) -> bytes:
        return (b",\n" if entry.step > 1 else b"\n") + inert(_encode(entry))

    def closing(self) -> bytes:
        return b"\n]}\n"
