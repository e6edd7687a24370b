"""Standard output: wrapped and in colour on a terminal, and plain in a pipe."""

import sys
from collections.abc import Iterable

import click
import msgspec
from rich.console import Console
from rich.segment import Segment, Segments

from thoughtline.exports.typesetting import Line
from thoughtline.exports.wording import inert

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


class Screen:
    def __init__(self) -> None:
        self._console = Console()

    @property
    def width(self) -> int | None:
        return self._console.width if self._console.is_terminal else None

    def draw(self, lines: Iterable[Line]) -> None:
        end = Segment.line()
        self._console.print(Segments([segment for line in lines for segment in (*line, end)]), crop=False, end="")

    def write(self, data: bytes) -> None:
        sys.stdout.buffer.write(data)
        sys.stdout.flush()

    def json(self, value: object) -> None:
        self.write(inert(msgspec.json.encode(value)) + b"\n")
