"""A session to read. A thought keeps its own Markdown, and all other text is shown as it was written."""

from typing import ClassVar

from thoughtline.caller import DEFAULT_SCOPE
from thoughtline.exports import wording
from thoughtline.exports.embedding import embed
from thoughtline.thinking.summary import Summary
from thoughtline.thinking.thought import TRUNK, Entry

# CommonMark's inline syntax, and GitHub's tables, strikethrough and maths.
_ESCAPES = str.maketrans({character: f"\\{character}" for character in "\\`*_[]>&#|~$"} | {"<": "&lt;"})


class Markdown:
    media_type: ClassVar[str] = "text/markdown"
    extension: ClassVar[str] = "md"

    def __init__(self, summary: Summary) -> None:
        self._summary = summary

    def opening(self) -> bytes:
        summary = self._summary
        facts = {
            "Session": f"`{summary.session_id}`",
            "Status": f"{summary.status}, {wording.counted(summary.total_steps, 'step')}",
            "Project": "" if summary.scope == DEFAULT_SCOPE else _inline(summary.scope),
            "Labels": _inline(", ".join(wording.labels(summary.labels))),
            "Author": _inline(summary.author or ""),
            "Started": f"{summary.created_at:%Y-%m-%d %H:%M} UTC",
            "Branches": ", ".join(f"{_inline(branch.name)} ({branch.step_count})" for branch in summary.branches),
            "Findings": f"{summary.finding_count:,}" if summary.finding_count else "",
            "Conclusions": ", ".join(f"step {each.step}" for each in summary.conclusions),
        }
        listed = "".join(f"- **{name}:** {value}\n" for name, value in facts.items() if value)
        return f"# {_inline(wording.title(summary.title))}\n\n{listed}".encode()

    def step(self, entry: Entry) -> bytes:
        facts = [
            f"Step {entry.step}",
            entry.thought_type,
            entry.branch != TRUNK and f"on {_inline(entry.branch)}",
            entry.branch_from_step and f"from step {entry.branch_from_step}",
            wording.revision(entry),
            entry.author != self._summary.author and entry.author and f"by {_inline(entry.author)}",
        ]
        blocks = [
            f"## {' · '.join(fact for fact in facts if isinstance(fact, str))}",
            embed(wording.visible(entry.thought)),
            *(f"> **Finding ({wording.kind(each)}):** {_inline(each.message)}" for each in entry.findings),
        ]
        return "".join(f"\n{block}\n" for block in blocks).encode()

    def closing(self) -> bytes:
        return b""


def _inline(text: str) -> str:
    return wording.one_line(text).translate(_ESCAPES)
