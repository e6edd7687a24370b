"""Computes the signs that each memory answers a cue. `ranking` weighs them into a score."""

import re
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from thoughtline.memory import dates, words
from thoughtline.memory.corpus import MAX_CUE_TERMS, Corpus
from thoughtline.memory.dialogue import Timeline
from thoughtline.memory.index import Flags, Floats

if TYPE_CHECKING:
    from thoughtline.memory.embedder import Embedder

_TOLD_BEFORE_DAYS, _TOLD_AFTER_DAYS = 2, 7
_DATE_OF_A_NOTE = 0.6
"""A note often names a day other than the one on which it was written, so its own date counts less than a turn's."""
_SPEAKER_OF = 3
_WORD = re.compile(r"([^\W\d_]+)(?:['’]s\b)?")
_ANYTHING = frozenset(
    words.terms(
        "happen work talk discuss say tell learn decide remember note anything everything save store record memory "
        "show list thing stuff done get go add new change"
    )
)


class Signals(NamedTuple):
    """Each is about 0 to 1, with a value for each row. The last three are 0 outside a dialogue."""

    words: Floats
    """BM25, as a share of a full match. In a dialogue, the turns next to it complete it."""
    meaning: Floats
    """The mean of the cosines with its closest sentence and with its whole text."""
    date: Floats
    """It is on the cue's topic, and was recorded on or near a date that the cue names."""
    speaker: Floats
    """It is labelled with a name that the cue mentions."""
    meaning_around: Floats
    """What the meaning of the turns around it adds."""
    tells_when: Floats
    """The cue asks when, and it says when."""
    asks: Floats
    """The share of it that is questions, which seldom hold the answer."""


class Days(NamedTuple):
    """The days that a cue names."""

    nearness: Floats
    """How near each row is to the days that it names."""
    topic: str
    """The rest of the cue. It is empty for one such as "what happened today?"."""


def days_asked(corpus: Corpus, cue: str, now: int) -> Days | None:
    days = corpus["timestamp"] // dates.DAY_MS
    spans, rest = dates.read(cue, now, _years(days) if dates.may_name_days(cue) else [])
    if spans:
        return Days(_nearness(days, spans), rest if _has_topic(rest) else "")
    # After a holiday, "recently" still means the last days on which anything was noted.
    spans, rest = dates.read_recent(cue, min(now // dates.DAY_MS, int(days.max())))
    return Days(_nearness(days, spans), "") if spans and not _has_topic(rest) else None


def gather(
    corpus: Corpus, timeline: Timeline, cue: str, days: Days | None, embedder: "Embedder | None"
) -> tuple[Signals, Flags]:
    """The signals, and the rows whose meaning is among them."""
    nothing = np.zeros(len(corpus), np.float32)
    speaker, topic = _speaker(corpus, cue)
    matches = corpus.matches(cue)
    vector = embedder.cue(topic) if embedder else None
    own, meaning = matches.sum(axis=0), nothing
    if vector is not None:
        whole = corpus.similarity(vector)
        meaning = (whole + corpus.closest(vector, whole)) / 2
    meaning_around = nothing
    if (dialogue := timeline.dialogue).any():
        answering = timeline.answering(matches)
        # The turns around it count most for a turn that matches the cue a little by itself.
        claim = 0.3 + 4 * answering.sum(axis=0) + 4 * np.maximum(meaning - 0.1, 0) + speaker
        trust = dialogue * np.minimum(claim, 1)
        own = own + trust * (np.maximum(answering, timeline.nearby(matches)).sum(axis=0) - own)
        meaning_around = trust * (timeline.best_around(meaning) - meaning)
    if days and days.topic:  # A memory of that very day need not spell the day out.
        own = np.maximum(own, corpus.matches(days.topic).sum(axis=0) * (days.nearness == 1))
    on_topic = np.clip(own + np.maximum(meaning + meaning_around - 0.2, 0), 0, 1)
    turn_on_topic = dialogue * np.minimum(4 * on_topic, 1)
    signals = Signals(
        words=own,
        meaning=meaning,
        date=np.maximum(_DATE_OF_A_NOTE * on_topic, turn_on_topic) * days.nearness if days else nothing,
        speaker=speaker,
        meaning_around=meaning_around,
        tells_when=turn_on_topic * corpus["dated"] * dates.asks_time(cue),
        asks=turn_on_topic * corpus["asks"],
    )
    return signals, (corpus["passages"] > 0) & (vector is not None)


def _has_topic(text: str) -> bool:
    return not _ANYTHING.issuperset(words.telling_terms(text))


def _speaker(corpus: Corpus, cue: str) -> tuple[Floats, str]:
    """The rows labelled with a name in the cue, and the cue without such names, which would swamp its meaning."""
    labels = corpus["opener"] * corpus["labelled"]
    speaker = np.zeros(len(corpus), np.float32)

    def take(word: re.Match[str]) -> str:
        spoken = labels == words.code(word[1].casefold())
        if np.count_nonzero(spoken) < _SPEAKER_OF or not words.telling_terms(word[1]):
            return word[0]
        speaker[spoken] = 1
        return ""

    topic = _WORD.sub(take, cue)
    return speaker, topic if words.telling_terms(topic) else cue


def _years(days: NDArray[np.int64]) -> list[int]:
    """The years that hold the most memories."""
    held = np.bincount(days.astype("datetime64[D]").astype("datetime64[Y]").astype(np.intp))
    return [1970 + int(year) for year in np.argsort(-held)[:20] if held[year]]


def _nearness(days: NDArray[np.int64], spans: list[dates.Span]) -> Floats:
    """1 within a span. After a date of the calendar it fades slowly, since things are mostly told after they happen."""
    distance = np.full(len(days), np.inf, np.float32)
    for first, last, is_relative in spans[:MAX_CUE_TERMS]:
        outside = np.maximum((first - days) / _TOLD_BEFORE_DAYS, (days - last) / _TOLD_AFTER_DAYS)
        np.minimum(distance, np.where(outside > 0, np.inf if is_relative else outside, 0), out=distance)
    return np.asarray(np.exp(-distance), np.float32)
