"""Makes a session's default title out of its first thought, which is often Markdown and often opens with preamble."""

import re
import unicodedata
from collections.abc import Iterator

TITLE_CHARACTERS = 80
_READ_CHARACTERS = 2000

_FENCED = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)", re.DOTALL | re.MULTILINE)
_LIST_MARK = r"[-*+•]\s|\d{1,3}(?:[.)]\s|[、）]|\.(?=[^\x00-\x7f]))|\[[ xX]\]\s"
_BLOCK_MARKS = re.compile(rf"\A(?:\s|#{{1,6}}\s|>|{_LIST_MARK})+")
_CLOSING_HASHES = re.compile(r"\s#+\s*$")
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")
# The marks inside `a * b`, `snake_case` and `2**8` are not emphasis.
_EMPHASIS = re.compile(r"(?<![A-Za-z0-9*_])(\*{1,3}|_{1,3}|~~)(?=\S)(.+?)(?<=\S)\1(?![A-Za-z0-9*_])")
_LONE_MARKS = re.compile(r"(?<![A-Za-z0-9])\*{2,}|\*{2,}(?![A-Za-z0-9])")
_PREAMBLE = re.compile(
    r"""(?:(?:ok|okay|so|alright|hmm|well|好的|好)[,.!，。]\s*)?
    (?: (?:let\ me|let's|i\ need\ to|i'll|i\ will)\ (?:think|break|work|analy[sz]e|start|begin)
          (?:\ (?:about|through|this|it|that|the|problem|request|task|down|carefully|systematically|step|by))*
          (?:[.:!…]+\s*|$)
      | (?:让我|我来|我需要)(?:先|来|仔细|逐步|一步一步地?)*(?:思考|分析|想想)(?:一下)?(?:这个问题)?(?:[。：:！]\s*|$)
      | the\ user\ (?:is\ asking|asks|asked|has\ asked|wants|would\ like|needs)(?:\ me)?(?:\ to\ |\ about\ |:\s*)
      | 用户(?:要求|希望|想要|想让|让|请)我[：:]?
    )?""",
    re.IGNORECASE | re.VERBOSE,
)
_WORD = re.compile(r"[^\W\d_]{2,}")
_CLAUSE_END = re.compile(r".*(?=[，。；、：！？])", re.DOTALL)


def default_title(thought: str) -> str:
    """The first line of prose that says something, without Markdown marks, and cut at a word."""
    for line in prose_lines(thought):
        return _cut(line)
    text = thought.lstrip()[:_READ_CHARACTERS]
    prose = (line for line in map(_plain, _unfenced(text).splitlines()) if any(map(str.isalnum, line)))
    code = (line.strip() for line in text.splitlines() if not line.lstrip().startswith(("```", "~~~")))
    return _cut(next(prose, "") or next(filter(None, code), ""))


def prose_lines(thought: str) -> Iterator[str]:
    """The first lines of prose that say something, without Markdown marks or preamble."""
    for written in filter(None, _unfenced(thought.lstrip()[:_READ_CHARACTERS]).splitlines()):
        line = _plain(written)
        said = _PREAMBLE.sub("", line, 1)
        if _says_something(said, is_label=written.lstrip().startswith(("#", "|")) or line.endswith((":", "："))):
            yield _capitalized(said) if said != line else said


def _unfenced(text: str) -> str:
    return _FENCED.sub("", text) if "```" in text or "~~~" in text else text


def _plain(line: str) -> str:
    """Each pattern takes microseconds to scan a line, so it runs only where its mark occurs."""
    line = _BLOCK_MARKS.sub("", line, 1)
    line = _CLOSING_HASHES.sub("", line) if "#" in line else line
    parts = (_LINK.sub(r"\1", line) if "[" in line else line).split("`")
    # Code keeps its own marks. It is set aside meanwhile, since emphasis may stand around it.
    code = iter(parts[1::2])
    prose = "`".join(parts[::2]) + "`" * (len(parts) % 2 == 0)
    for pattern, kept in ((_EMPHASIS, r"\2"), (_EMPHASIS, r"\2"), (_LONE_MARKS, "")):
        if "*" in prose or "_" in prose or "~" in prose:
            prose = pattern.sub(kept, prose)
    return " ".join(re.sub("`", lambda _: next(code, ""), prose.strip("| ")).split())


def _says_something(line: str, *, is_label: bool) -> bool:
    """A heading or a lead-in needs more words, since "Problem analysis" would fit any task."""
    start, least = line[:TITLE_CHARACTERS], 4 if is_label else 2
    return len(_WORD.findall(start)) >= least or sum(map(_is_wide, filter(str.isalpha, start))) >= 2 * least


def _capitalized(line: str) -> str:
    first = line.partition(" ")[0]
    return line[0].upper() + line[1:] if first.isalpha() and first.islower() else line


def _cut(line: str) -> str:
    if len(line) <= TITLE_CHARACTERS:
        return line.removesuffix(":").removesuffix("：")
    # Chinese and Japanese have no spaces. There the end of a clause is the surest end of a word.
    if (clause := _CLAUSE_END.match(line, 0, TITLE_CHARACTERS)) and clause.end() > TITLE_CHARACTERS // 4:
        return f"{clause[0]}…"
    ends = (
        at for at in range(TITLE_CHARACTERS - 1, 0, -1) if line[at] == " " or any(map(_is_wide, line[at - 1 : at + 1]))
    )
    return line[: next(ends, TITLE_CHARACTERS - 1)].rstrip(" ,;:.") + "…"


def _is_wide(character: str) -> bool:
    return unicodedata.east_asian_width(character) == "W"
