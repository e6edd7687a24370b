"""Which steps lie on branches that the reasoning tried and then left behind."""

import re

from thoughtline.reasoning.trace import Trace, Work

# The choice is looked for in so many of the last sentences.
_REACH = 20
_CHOICE = re.compile(
    r"(?<!not )(?<!never )\b(?:choose|chose|pick|select|adopt|recommend|use|take|go with|going with|decision ,) "
    r"((?:(?!,|over |not |instead |rather |because )\S+ ?){1,4})"
    r"|((?:[^\s,]+ ){1,3})(?:wins|is (?:the )?(?:best|better|winner))\b"
)
_WORD = re.compile(r"[^\W_]+")


def rejected_steps(trace: Trace) -> Work[set[int]]:
    """The steps that do not lead to the last one, but for those of a branch that the ending chooses by its name."""
    last = len(trace.passages)
    aside = [passage for passage in trace.passages if not trace.builds_on(last, passage.place)]
    choices: list[set[str]] = []
    for sentence in trace.sentences[-_REACH:] if aside else ():
        yield
        if trace.builds_on(last, sentence.step):
            choices += [set(_WORD.findall(found[1] or found[2])) for found in _CHOICE.finditer(sentence.plain)]
    chosen = set()
    for branch in {passage.step.branch for passage in aside}:
        yield
        name = set(_WORD.findall(branch.lower())) - {"option", "branch", "approach"}
        if name and any(name <= choice for choice in choices):
            chosen.add(branch)
    return {passage.place for passage in aside if passage.step.branch not in chosen}
