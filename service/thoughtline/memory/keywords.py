"""Looks for the words of a query in text that has no index, at about the speed of `str.find`."""

import os.path
import re

from thoughtline.errors import Code, Failure
from thoughtline.memory import words

MAX_WORDS = 32


class Keywords:
    """A word matches, in any case and inflection, at the start of a word or of a part of an identifier."""

    def __init__(self, query: str) -> None:
        runs = words.runs(words.spelled_out(query))
        placed = [
            (literal, word, before) for (literal, word), (_, before) in zip(runs, [("", ""), *runs], strict=False)
        ]
        telling = [each for each in placed if each[0] or words.telling_terms(each[1])] or placed
        needles = dict(_needle(*each) for each in telling or [(_fold(query), "", "")])
        if len(needles) > MAX_WORDS:
            raise Failure(Code.INVALID_INPUT, f"query must have at most {MAX_WORDS} words", field="query")
        self._needles = [(1 << place, *needle) for place, needle in enumerate(needles.items())]
        self.all = (1 << len(needles)) - 1

    def find(self, text: str, found: int) -> int:
        """Returns the bit mask `found`, with the bit of each word that is in `text` set too."""
        folded, spelled = _fold(text), None
        for bit, start, pattern in self._needles:
            if found & bit or start not in folded:
                continue
            if pattern.search(folded) or pattern.search(spelled := spelled or _fold(words.spelled_out(text))):
                found |= bit
        return found


def _needle(literal: str, word: str, before: str) -> tuple[str, re.Pattern[str]]:
    if literal:
        return literal, re.compile(re.escape(literal))
    word = word.casefold()
    # What all inflections start with: "quer" for "query" and "queries".
    shared = os.path.commonprefix([word, *words.telling_terms(word)[:1]])  # noqa: RUF071
    start = word if len(shared) < 3 else shared.removesuffix("i") if len(shared) > 4 else shared
    same_kind = "[0-9]" if word.isdigit() else "[a-z]"
    end = f"(?!{same_kind})" if word.isdigit() or len(start) < 3 else ""
    # The letters go first, which lets the regular expression skip ahead to them. "GitHub" must also find "github".
    letters, joined = re.escape(start), f"|(?<={re.escape(before.casefold() + start)})" if before else ""
    return start, re.compile(f"{letters}(?:(?<!{same_kind}{letters}){joined}){end}")


def _fold(text: str) -> str:
    return words.unaccented(text).casefold()
