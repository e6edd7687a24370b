"""Lays a thought's Markdown out for a terminal of a given width.

Rich's own Markdown drops raw HTML, joins lines and cuts table cells short, and takes seconds for a long session.
"""

import re
from collections.abc import Iterator
from itertools import groupby

from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from rich.style import Style

from thoughtline.exports import structure
from thoughtline.exports.structure import Code

Line = list[Segment]

_PLAIN, _BOLD, _DIM, _CODE = map(Style.parse, ("none", "bold", "dim", "cyan"))
_INLINE = re.compile(f"{structure.CODE_SPAN}|{structure.BOLD}")
_CELL_BREAK = re.compile(r"(?<!\\)\|")
_DELIMITER_CELL = re.compile(r":?-+:?")


def markdown(text: str, room: int) -> Iterator[Line]:
    for is_table, run in groupby(structure.blocks(text), lambda block: isinstance(block, str) and block[:1] == "|"):
        blocks = list(run)
        if is_table and (table := _table([row for row in blocks if isinstance(row, str)], room)):
            yield from table
            continue
        for block in blocks:
            yield from _code(block, room) if isinstance(block, Code) else _prose(block, room)


def wrapped(line: Line, room: int, hang: int = 0) -> Iterator[Line]:
    """Breaks a line at spaces, by cells, which `textwrap` does not know. Each later part is indented by `hang`."""
    text = "".join(segment.text for segment in line)
    start = 0
    margin: Line = []
    while cell_len(ahead := text[start : start + room + 1]) > room:
        fits = len(chop_cells(ahead, room)[0])
        # A space in the first half is passed over, since Chinese has few and its lines would come out short.
        space = ahead.rfind(" ", fits // 2, fits + 1)
        yield [*margin, *_slice(line, start, start + (fits if space < 1 else space))]
        if not start:
            margin, room = [Segment(" " * hang)], room - hang
        start += fits if space < 1 else space + 1
    yield [*margin, *_slice(line, start, len(text))]


def _slice(line: Line, start: int, end: int) -> Iterator[Segment]:
    for text, style, _ in line:
        if start < len(text) and end > 0:
            yield Segment(text[max(start, 0) : end], style)
        start, end = start - len(text), end - len(text)


def _prose(line: str, room: int) -> Iterator[Line]:
    if heading := structure.HEADING.match(line):
        return wrapped(list(_styled(line[heading.end() :].strip(), _BOLD)), room)
    containers = structure.CONTAINERS.match(line)
    assert containers
    return wrapped(list(_styled(line, _PLAIN)), room, min(containers.end(), room // 2))


def _styled(text: str, style: Style) -> Iterator[Segment]:
    start = 0
    for found in _INLINE.finditer(text):
        yield Segment(text[start : found.start()], style)
        yield from [Segment(found["code"], style + _CODE)] if found["code"] else _styled(found["bold"], style + _BOLD)
        start = found.end()
    yield Segment(text[start:], style)


def _code(code: Code, room: int) -> Iterator[Line]:
    """Code is indented, and a long line is cut where it meets the edge, so that no space is lost."""
    indent = min(len(code.prefix), room // 2) + 2
    if code.prefix.strip() or code.info:
        yield from wrapped([Segment(code.prefix), Segment(f"  {code.info}", _DIM)], room)
    for line in code.lines:
        for part in chop_cells(line.expandtabs(4), room - indent) or [""]:
            yield [Segment(" " * indent), Segment(part, _CODE)]


def _table(lines: list[str], room: int) -> list[Line] | None:
    """The rows in columns, or `None` if they are no table or are too wide for that."""
    rows = [[cell.strip() for cell in _CELL_BREAK.split(line[1:].removesuffix("|"))] for line in lines]
    if len(rows) < 2 or len(set(map(len, rows))) > 1 or not all(map(_DELIMITER_CELL.fullmatch, rows[1])):
        return None
    cells = [[list(_styled(cell, _PLAIN if at else _BOLD)) for cell in row] for at, row in enumerate(rows) if at != 1]
    widths = [max(map(Segment.get_line_length, column)) for column in zip(*cells, strict=True)]
    if sum(widths) + 2 * (len(widths) - 1) > room:
        return None

    def aligned(row: list[Line]) -> Line:
        line: Line = []
        for cell, width, delimiter in zip(row, widths, rows[1], strict=True):
            padding = Segment(" " * (width - Segment.get_line_length(cell)))
            line += [*([padding, *cell] if delimiter.endswith(":") else [*cell, padding]), Segment("  ")]
        return line[:-1]

    head, *body = map(aligned, cells)
    return [head, [Segment("  ".join("─" * width for width in widths), _DIM)], *body]
