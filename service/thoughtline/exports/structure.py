"""Tells a thought's code from its prose, for the views that keep its Markdown.

It goes by lines and is no full parser. markdown-it-py takes seconds for a long session, and an export runs on the
worker's event loop.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

# A text past either size is a log or a file, and reading its Markdown would hold up the worker.
LONGEST = 30_000
MOST_LINES = 1000

_MARKER = r"(?:[-+*]|[0-9]{1,9}[.)]) "
_FENCE = re.compile(rf"( *(?:{_MARKER})?)(`{{3,}}+(?!.*`)|~{{3,}})(.*)")
_INDENT = "    "

LIST_ITEM = re.compile(f" *{_MARKER}")
CONTAINERS = re.compile(f"(?:[ >]|{_MARKER})*")
"""What puts a line in a list or a quotation."""
HEADING = re.compile(r"#{1,6}(?= |$)")
CODE_SPAN = r"(?<!`)(?P<ticks>`{1,9})(?!`)(?P<code>.{1,500}?)(?<!`)(?P=ticks)(?!`)"
BOLD = r"(?<![A-Za-z0-9/])\*\*(?![\s/*])(?P<bold>.{1,500}?)(?<!\s)\*\*"
"""Not the stars of `x**2` or of a path."""

_MARKS = re.compile(rf"(?m)^ *(?:#{{1,6}} |(?:```|~~~)[^`\n]*$)|{CODE_SPAN}|{BOLD}")


class Code(NamedTuple):
    prefix: str
    """What stands before its fence: an indent, and perhaps a list's marker."""
    info: str
    """Its language, as a rule."""
    lines: list[str]


def blocks(text: str) -> Iterator[str | Code]:
    """Each line of prose, and each block of code. A fence that is never closed ends with the text."""
    lines = text.rstrip().lstrip("\n").split("\n")
    if len(text) > LONGEST or len(lines) > MOST_LINES:
        yield Code("", "text", lines)
        return
    index, is_in_list, follows_blank = 0, False, True
    while index < len(lines):
        line = lines[index].expandtabs(4).rstrip()
        if fence := _FENCE.fullmatch(line):
            code, index = _fenced(lines, index, *fence.groups())
            yield code
        elif follows_blank and not is_in_list and line.startswith(_INDENT) and not LIST_ITEM.match(line):
            code, index = _indented(lines, index)
            yield code
        else:
            yield line
            index += 1
        if LIST_ITEM.match(line):
            is_in_list = True
        elif follows_blank and line[:1].strip():
            is_in_list = False
        follows_blank = not line


def plain(text: str) -> str:
    """The text without the marks of headings, fences, code and bold."""
    return _MARKS.sub(lambda found: found["code"] or plain(found["bold"] or ""), text)


def _fenced(lines: list[str], start: int, prefix: str, fence: str, info: str) -> tuple[Code, int]:
    code = Code(prefix, info.strip(), [])
    for index in range(start + 1, len(lines)):
        line = lines[index]
        indent, rest = len(line) - len(line.lstrip(" ")), line.strip()
        if rest.startswith(fence) and not rest.strip(fence[0]) and indent < len(prefix) + 4:
            return code, index + 1
        code.lines.append(line[min(indent, len(prefix)) :])
    return code, len(lines)


def _indented(lines: list[str], start: int) -> tuple[Code, int]:
    end = start + 1
    for index in range(end, len(lines)):
        if lines[index].strip():
            if not lines[index].expandtabs(4).startswith(_INDENT):
                break
            end = index + 1
    return Code("", "", [line.expandtabs(4)[len(_INDENT) :] for line in lines[start:end]]), end
