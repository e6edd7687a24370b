"""A session as a Mermaid flowchart: a node for each step, and a dotted arrow from a revision to what it revises."""

import re
from typing import ClassVar

from thoughtline.exports import structure, wording
from thoughtline.thinking.summary import Summary
from thoughtline.thinking.thought import TRUNK, Entry

LABEL_CHARACTERS = 100

# Mermaid refuses a chart of over 50,000 characters, and version 11 one of over 500 edges. A chart cannot ask for more,
# so it ends there, and says how many steps it leaves out.
MAX_EDGES = 500
MAX_BYTES = 49_000

_STYLES = {
    "insight": "stroke:#c98a00,stroke-width:2px",
    "conclusion": "stroke:#1a9150,stroke-width:2px",
    "finding": "stroke:#d83a3a,stroke-width:2px",
}
# Mermaid looks for its own syntax even inside quotes, where "direction TB" drops the whole line.
_SYNTAX = re.compile(r"[\"#$%&*/:;<=>@\[\\\]^_`{|}~\N{WORD JOINER}]|\.(?=\w)|(?<=direction) ")
# Version 11 reads these pairs even when they are escaped, as maths, line breaks, icons and its own marks for entities.
_PAIRS = re.compile(r"\$(?=\$)|\\(?=n)|fa(?=\w?:fa-)|ﬂ(?=°)|¶(?=ß)")


class Mermaid:
    media_type: ClassVar[str] = "text/vnd.mermaid"
    extension: ClassVar[str] = "mmd"

    def __init__(self, summary: Summary) -> None:
        self._steps = summary.total_steps
        self._tips: dict[str, int] = {}
        self._edges = self._bytes = self._left_out = 0

    def opening(self) -> bytes:
        styles = "".join(f"  classDef {name} {style}\n" for name, style in _STYLES.items())
        empty = "" if self._steps else '  empty["No thoughts yet"]\n'
        return f"flowchart TD\n{styles}{empty}".encode()

    def step(self, entry: Entry) -> bytes:
        if self._left_out:
            return b""
        edges = self._edges_to(entry)
        text = "".join(f"  {line}\n" for line in (_node(entry), *edges)).encode()
        self._edges += len(edges)
        self._bytes += len(text)
        if self._edges <= MAX_EDGES and self._bytes <= MAX_BYTES:
            return text
        self._left_out = self._steps - entry.step + 1
        return f'  more["{wording.counted(self._left_out, "more step")} in the Markdown and JSON exports"]\n'.encode()

    def closing(self) -> bytes:
        return b""

    def _edges_to(self, entry: Entry) -> list[str]:
        before = self._tips.get(entry.branch, entry.branch_from_step)
        self._tips[entry.branch] = entry.step
        edges = [f"s{before} --> s{entry.step}"] if before else []
        if entry.revises_step:
            edges.append(f"s{entry.step} -. revises .-> s{entry.revises_step}")
        return edges


def _node(entry: Entry) -> str:
    heading = f"{entry.step} · {entry.thought_type}" + ("" if entry.branch == TRUNK else f" · {_label(entry.branch)}")
    text = structure.plain(entry.thought[: 5 * LABEL_CHARACTERS])
    style = "finding" if entry.findings else entry.thought_type
    return f's{entry.step}["{heading}<br>{_label(text)}"]' + (f":::{style}" if style in _STYLES else "")


def _label(text: str) -> str:
    text = wording.one_line(text)
    label = text[:LABEL_CHARACTERS] + ("…" if len(text) > LABEL_CHARACTERS else "")
    separated = _PAIRS.sub("\\g<0>\N{WORD JOINER}", label)
    return _SYNTAX.sub(lambda found: f"#{ord(found[0])};", separated)
