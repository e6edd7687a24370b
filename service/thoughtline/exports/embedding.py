"""Makes a thought's own Markdown safe to put into a larger document.

Lists, tables, emphasis, links and code keep their meaning. Raw HTML and images become text, headings move below the
document's own, and nothing reaches past the thought's end. Only code is left unescaped, so it is always written in a
form that a CommonMark or GitHub renderer cannot take for anything else.
"""

import re
from itertools import groupby

from thoughtline.exports import structure
from thoughtline.exports.structure import Code

_DOCUMENT_LEVELS = 2
_SAFE_TARGET = r"\((?:https?://|mailto:)(?:[^\s`()<\\]|\([^\s`()<\\]*\))*\)"
_ACTIVE = (
    r"(?P<escaped>\\[*_`|])"
    r"|\\(?=[!-/:-@\[-`{-~])"  # Any other backslash is more likely a part of a path or a pattern.
    r"|(?P<tag><(?![=0-9]*\s))"
    rf"|`+|~{{3,}}|!(?=\[)|(?<=\])(?!{_SAFE_TARGET})[:(]|&(?=#?\w+;)|\$"
    r"|_{2,}|(?<=[A-Za-z0-9)])\*(?:(?=[A-Za-z0-9(])|\*(?=[0-9]))"  # As in `__init__` and `2*3*4`.
)
_OUTSIDE_CODE = re.compile(_ACTIVE)
# A renderer may take a backtick for a part of the web address before it, and then what follows is not code.
_INLINE = re.compile(rf"(?P<address>(?:://|www\.)[^\s`]{{0,2000}}`\S*)|{structure.CODE_SPAN}|{_ACTIVE}")
_DELIMITER_ROW = re.compile(r"[|: >]*-[-|: ]*")
_UNDERLINE = re.compile(r"=+|-+")
_PIPE = re.compile(r"\\*\|")


def embed(text: str) -> str:
    parts: list[str] = []
    for is_paragraph, run in groupby(structure.blocks(text), lambda block: isinstance(block, str) and block != ""):
        if is_paragraph:
            parts += _paragraph([line for line in run if isinstance(line, str)])
        else:
            parts += [_fenced(block) if isinstance(block, Code) else "" for block in run]
    return "\n".join(parts).lstrip("\n")


def _fenced(code: Code) -> str:
    indent = " " * len(code.prefix)
    body = "".join(f"{indent}{line}\n" for line in code.lines)
    fence = "`" * (1 + max(map(len, re.findall("```+", body)), default=2))
    # Directly under a paragraph, a fence that is indented far or opens a list item may count as more of the paragraph.
    gap = "\n" if len(code.prefix) > 3 or code.prefix.strip() else ""
    return f"{gap}{code.prefix}{fence}{re.sub('[`|]', ' ', code.info)}\n{body}{indent}{fence}"


def _paragraph(lines: list[str]) -> list[str]:
    is_table = any(map(_DELIMITER_ROW.fullmatch, lines))
    written = [_line(line, is_table) for line in lines]
    # Two spaces keep a line break, which Markdown would otherwise join.
    for index, following in enumerate(lines[1:]):
        if not structure.LIST_ITEM.match(following) and not following.startswith("|"):
            written[index] += "  "
    return written


def _line(line: str, is_table: bool) -> str:
    containers = structure.CONTAINERS.match(line)
    assert containers
    prefix, rest = containers[0], line[containers.end() :]
    if _UNDERLINE.fullmatch(rest):
        return prefix + ("***" if rest.startswith("---") else f"\\{rest}")
    if heading := structure.HEADING.match(rest):
        rest = "#" * min(heading.end() + _DOCUMENT_LEVELS, 6) + rest[heading.end() :]

    def neutralize(found: re.Match[str]) -> str:
        if found["address"]:
            return _OUTSIDE_CODE.sub(_escape, found[0])
        if found["code"]:
            # In a table, a pipe ends the cell even in the middle of code.
            return _PIPE.sub(r"\\|", found[0]) if is_table else found[0]
        return _escape(found)

    return prefix + _INLINE.sub(neutralize, rest)


def _escape(found: re.Match[str]) -> str:
    if found["escaped"]:
        return found[0]
    # A web address before it would swallow a backslash.
    return "&lt;" if found["tag"] else "".join(f"\\{character}" for character in found[0])
