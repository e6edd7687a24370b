"""What an index needs of a text. It is stored beside the text, so that a node builds its index without reading any."""

import re
from array import array
from collections import Counter
from collections.abc import Generator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Self

import msgspec
from msgspec.structs import replace

from thoughtline.memory import dates, languages, words
from thoughtline.memory.record import Memory

if TYPE_CHECKING:
    from thoughtline.memory.embedder import Embedder

_REVISION = 2
"""Raise it with any change to what a trace holds, or to how a text becomes terms."""

_OPENING = 2000
"""The language of a text and its yes-or-no traits are judged from this many of its first characters."""
_PIECE = re.compile(r".{1,8000}(?:\S{0,200})", re.DOTALL)
_REVISES = re.compile(
    r"\b(?:now|no longer|any ?more|instead|these days|going forward|as of|new|(?:up|down|back) to|took over|rewritten"
    r"|(?:mov|chang|switch|swapp|replac|renam|migrat|convert|port|relocat|updat|upgrad|increas|rais|bump|lower|reduc"
    r"|extend|shorten|reschedul|postpon|delay|push|stopp|dropp)ed)\b"
    r"|现在|改为|改成|不再",
    re.IGNORECASE,
)
_NUMBERED = re.compile(
    r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|twelve|fifteen|twenty|thirty|forty|fifty|sixty|hundred"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)days?)\b",
    re.IGNORECASE,
)


class Trace(msgspec.Struct, frozen=True, array_like=True):
    """Stored by position, so a new field goes last and has a default."""

    id: str
    episodic: bool
    importance: float
    timestamp: int
    fresh_at: int
    arrival: int
    terms: bytes
    """The code of each distinct term, as 32 bits, in the order of the text."""
    counts: bytes
    """How often each of them occurs, up to 255."""
    opener: int
    """The code of the first word."""
    labelled: bool
    """Whether that word is a label, as in `Ada: …`."""
    asks: float
    """The share of the text that is questions."""
    dated: bool
    """Whether the text says when something happened."""
    model: str = ""
    """The fingerprint of the model that made `vectors`."""
    vectors: bytes = b""
    """An 8-bit vector for each passage."""
    version: int = 0
    language: str = languages.ENGLISH
    revises: bool = False
    """Whether the text speaks of a change."""
    numbered: bool = False
    """Whether it states a number or a day."""
    shares: bytes = b""
    """How much of the text each passage is, from 1 to 255."""

    def of_memory(self, memory: Memory) -> Self:
        """Adds a memory's id, times, importance and tags to the trace of its content."""
        counts = dict(zip(array("I", self.terms), self.counts, strict=True))
        for tag in memory.tags:
            for code in (tag_code(tag), *map(words.code, words.terms(tag, self.language))):
                counts.setdefault(code, 1)
        return replace(
            self,
            id=memory.memory_id,
            episodic=memory.type == "episodic",
            importance=memory.importance,
            timestamp=memory.timestamp,
            fresh_at=memory.fresh_at,
            arrival=memory.arrival,
            terms=array("I", counts).tobytes(),
            counts=bytes(counts.values()),
        )


@cache
def current_version() -> int:
    """Changes with the revision and with the stemmer. A trace of another version is made again."""
    return words.code(f"{_REVISION} {languages.stemmer_version()}")


def tag_code(tag: str) -> int:
    """The code of a whole tag, whatever its case. The leading space keeps it apart from the codes of words."""
    return words.code(f" {tag.casefold()}")


def tracing(
    text: str, embedder: "Embedder | None", passages: Sequence[str] | None = None
) -> Generator[None, None, Trace]:
    """Makes the trace of a text. It yields every few milliseconds, so that other work can run in between."""
    opening = text.lstrip()[:_OPENING]
    language, counts, questions = words.language(opening), Counter[int](), 0
    opener, labelled = words.opener(opening)
    dated, revises, numbered = dates.tells_time(opening), _REVISES.search(opening), _NUMBERED.search(opening)
    for piece in _PIECE.findall(text):
        yield
        counts.update(map(words.code, words.terms(piece, language)))
        questions += sum(len(sentence) for sentence in words.sentences(piece) if sentence.endswith(("?", "？")))
    passages = passages or words.passages(text)
    longest, vectors = max(map(len, passages)), b""
    if embedder:
        for passage in passages:
            yield
            vectors += embedder.passage(passage)
    return Trace(
        id="",
        episodic=False,
        importance=0,
        timestamp=0,
        fresh_at=0,
        arrival=0,
        terms=array("I", counts).tobytes(),
        counts=bytes(min(count, 255) for count in counts.values()),
        opener=words.code(opener),
        labelled=labelled,
        asks=questions / len(text),
        dated=dated,
        model=embedder.fingerprint if embedder else "",
        vectors=vectors,
        version=current_version(),
        language=language,
        revises=revises is not None,
        numbered=numbered is not None,
        shares=bytes(1 + 254 * len(passage) // longest for passage in passages),
    )


def traced(text: str, embedder: "Embedder | None" = None) -> Trace:
    """Runs `tracing` to its end, for a caller that does not share its thread."""
    steps = tracing(text, embedder)
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
