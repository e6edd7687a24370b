"""The phrases that all views of a session share, and how they make control characters visible and harmless."""

import re

from thoughtline.reasoning.finding import Finding
from thoughtline.thinking.thought import Entry

# Control characters drive a terminal, and the direction overrides make text read as other text.
_PICTURES = {
    **{code: chr(0x2400 + code) for code in range(0x20) if chr(code) not in "\t\n"},
    0x7F: "\N{SYMBOL FOR DELETE}",
    **dict.fromkeys([*range(0x80, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)], "\N{REPLACEMENT CHARACTER}"),
}
_HIDDEN = re.compile(f"[{re.escape(''.join(map(chr, _PICTURES)))}]")
# Those beyond ASCII. Each pattern starts with one fixed byte, which `re` finds much faster than a choice.
_HIDDEN_IN_UTF8 = re.compile(rb"\xc2[\x80-\x9f]"), re.compile(rb"\xe2(?:\x80[\xaa-\xae]|\x81[\xa6-\xa9])")


def visible(text: str) -> str:
    text = text.replace("\r\n", "\n")
    return text.translate(_PICTURES) if _HIDDEN.search(text) else text


def one_line(text: str) -> str:
    return " ".join(visible(text).split())


def inert(json: bytes) -> bytes:
    """The same JSON, safe to print. An encoder leaves the control characters beyond ASCII unescaped."""
    for character in {found for pattern in _HIDDEN_IN_UTF8 for found in pattern.findall(json)}:
        json = json.replace(character, b"\\u%04x" % ord(character.decode()))
    return json


def title(text: str) -> str:
    return one_line(text) or "Empty session"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def labels(labels: dict[str, str]) -> list[str]:
    return [f"{key}:{value}" for key, value in labels.items()]


def kind(finding: Finding) -> str:
    return finding.kind + (", by the reviewer model" if finding.by == "model" else "")


def revision(entry: Entry) -> str | None:
    if entry.revises_step:
        return f"revises step {entry.revises_step}"
    return "revision" if entry.is_revision else None
