"""Splits a step into sentences, leaving out its blocks of code."""

import re
from collections.abc import Iterator
from itertools import chain

from thoughtline.reasoning.finding import excerpt

# A longer run of text is data rather than a sentence. The cap also bounds the work between two pauses of an analysis.
SENTENCE_LENGTH = 2000

# A stop before an operator ends an abbreviation ("3 ft. + 4 ft."), and a line that opens with "=" continues a sum.
_END = re.compile(
    r"[.!?\n。！？](?:(?<=[.!?])(?<!\bvs\.)(?<!e\.g\.)(?<!i\.e\.)(?<!approx\.) +(?![-+*/=×] |x )"
    r"|(?<=\n)(?![ \t]{0,40}=)\s*|(?<=[。！？]))"
)


def sentences(text: str) -> Iterator[str]:
    """Each sentence as written, but for fenced code. One that is too long is read by its clauses, or not at all."""
    for passage in filter(None, text.split("```")[::2]):
        start = 0
        for end in chain((match.end() for match in _END.finditer(passage)), [len(passage)]):
            sentence, start = passage[start:end], end
            for part in [sentence] if len(sentence) <= SENTENCE_LENGTH else sentence.split(", "):
                if len(part) <= SENTENCE_LENGTH and (part := part.strip()):
                    yield part


def shortened(text: str, length: int) -> str:
    """`text` in at most `length` characters. If it is longer, it is cut between words and ends in "…"."""
    text = text.strip()
    return text if len(text) <= length else f"{excerpt(text, length - 1).rstrip()}…"


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


FUNCTION_WORDS = vocabulary(
    ", a an the this that these those i we you he she it they me us my our your its their them his her is are was were "
    "be been am has have had do does did will would should could can may might must need let to of in on at for from "
    "by with as and or but so if then than because since given which who what where when how why there here now just "
    "also again still once more very really about hmm wait ok okay well get gets though although while however "
    "maybe perhaps"
)
NEGATIONS = vocabulary("not no never nothing neither nor without hardly")

_QUOTED = re.compile(r'"[^"]*"|“[^“”]*”')
_CONTRACTIONS = {
    "can't": "can not",
    "won't": "will not",
    "let's": "let us",
    "n't": " not",
    "'ll": " will",
    "'ve": " have",
    "'re": " are",
    "'m": " am",
    "'d": " would",
    **{f"{word}'s": f"{word} is" for word in ("it", "that", "there", "he", "what", "here")},
}
_SPELLINGS = {", ": " , ", "; ": " , ", ": ": " , ", " - ": " , ", "—": " , ", "cannot": "can not", "`": "", "**": ""}
_SPELLINGS |= {"(": ", ", ")": " ,"}


def words_of(sentence: str) -> tuple[str, ...]:
    """Lower-case words with contractions spelled out, "," for each pause, and without what the sentence quotes."""
    text = sentence.lower().rstrip(".!?").lstrip("-*#> ").replace("’", "'")
    if '"' in text or "“" in text:
        text = _QUOTED.sub(lambda quoted: "…" if " " in quoted[0] else quoted[0][1:-1], text)
    if "'" in text:
        for short, long in _CONTRACTIONS.items():
            text = text.replace(short, long)
    for written, plain in _SPELLINGS.items():
        if written in text:
            text = text.replace(written, plain)
    return tuple(text.split())
