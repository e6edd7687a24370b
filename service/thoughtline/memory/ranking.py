"""Weighs the signals into an activation, and picks the best memories."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from thoughtline.memory import dates, updates
from thoughtline.memory.corpus import Corpus
from thoughtline.memory.dialogue import Timeline
from thoughtline.memory.index import Floats, Index
from thoughtline.memory.query import Hit, Query
from thoughtline.memory.signals import Days, days_asked, gather
from thoughtline.memory.trace import Trace

if TYPE_CHECKING:
    from thoughtline.memory.embedder import Embedder

MAX_CUE_CHARACTERS = 4096

# The weights are in the order of `Signals`, and close to what `benchmarks.quality.recall_weights` fits. Meaning weighs
# less here than in that fit, which includes paraphrases that avoid their notes' words on purpose.
WITH_MEANING = np.array([4.5, 10, 5, 2.6, 5, 2.4, -2])
BY_WORDS = np.array([9, 0, 5, 2.5, 0, 3, -1.7])
# The scores that give an activation of 0.76. They put the default threshold just above what unrelated cues reach.
_SCALE_WITH_MEANING, _SCALE_BY_WORDS = 7.5, 7
_FULL_MATCH = 1.5
_KNOWN_FROM, _KNOWN_SUBJECT = 0.31, 0.07
"""Once the best score passes `_KNOWN_FROM`, the scope is known to cover the cue's subject, so a faint likeness of
meaning is less likely to be chance. Every score then rises by up to `_KNOWN_SUBJECT`."""
_CONVINCING_ALONE, _CONVINCING_BESIDE_MEANING = 0.6, 0.8
"""A match of a smaller share of the cue's words may be a coincidence, and is discounted."""

_IMPORTANCE, _RECENCY = 0.04, 0.01
"""The most by which each can raise a score, as a share of it."""
_HALF_LIFE_MS = 30 * dates.DAY_MS
_UPDATES_AMONG = 10
_ASSOCIATIONS = 3


def rank(indexes: Sequence[Index], query: Query, embedder: "Embedder | None") -> tuple[list[Hit], int]:
    """The best hits, and how many memories reach the threshold.

    A score is never divided by the best one found, so an activation means about the same whatever the cue.
    """
    corpus, cue = Corpus(indexes), query.cue.strip()[:MAX_CUE_CHARACTERS]
    if not len(corpus):
        return [], 0
    timeline, wanted = Timeline(corpus), np.ones(len(corpus), bool)
    if query.kind != "both":
        wanted &= corpus["episodic"] == (query.kind == "episodic")
    if query.tags:
        wanted &= corpus.tagged(query.tags)

    days = days_asked(corpus, cue, query.now) if cue else Days(np.ones(len(corpus), np.float32), "")
    if days and not days.topic:
        score = np.asarray(_FULL_MATCH * days.nearness * wanted, np.float32)
    else:
        score = _score(corpus, timeline, cue, days, embedder) * wanted
    end = query.skip + query.most
    rows = corpus.best(score, max(end, _UPDATES_AMONG))
    if days is None:  # A cue that names a day asks about that day, whatever came after it.
        leading = updates.newer_first(corpus, rows[:_UPDATES_AMONG], score, timeline.dialogue, cue, embedder)
        rows[:_UPDATES_AMONG] = leading
        # An update takes on the score of what it has overtaken, so that activations still fall along the list.
        score[leading[::-1]] = np.maximum.accumulate(score[leading[::-1]])

    activation = np.round(np.tanh(score.astype(float)), 3)
    found = (activation >= query.threshold) & (activation > 0)
    best = [row for row in rows[query.skip : end] if found[row]]
    linked = _associations(corpus, timeline, best)
    return [Hit(*corpus.locate(row), float(activation[row]), linked[row]) for row in best], int(found.sum())


def similar(indexes: Sequence[Index], trace: Trace, embedder: "Embedder | None") -> list[Hit]:
    """The memories that a new one may outdate, likeliest first."""
    newcomer = Index.for_model(embedder)
    newcomer.update([trace])
    corpus = Corpus([*indexes, newcomer])
    return [Hit(*corpus.locate(row)) for row in updates.similar(corpus, len(corpus) - 1, embedder)]


def _score(corpus: Corpus, timeline: Timeline, cue: str, days: Days | None, embedder: "Embedder | None") -> Floats:
    signals, embedded = gather(corpus, timeline, cue, days, embedder)
    convincing = np.where(embedded, _CONVINCING_BESIDE_MEANING, _CONVINCING_ALONE)
    signals = signals._replace(words=signals.words * np.minimum(signals.words / convincing, 1))
    weights = np.array([WITH_MEANING / _SCALE_WITH_MEANING, BY_WORDS / _SCALE_BY_WORDS], np.float32)
    score = np.where(embedded, *np.einsum("ws,sr->wr", weights, np.array(signals, np.float32)))
    recency = np.exp2((corpus["fresh_at"] - corpus["fresh_at"].max()).astype(np.float32) / _HALF_LIFE_MS)
    score *= 1 + _IMPORTANCE * corpus["importance"] + _RECENCY * recency
    known = np.clip((score.max() - _KNOWN_FROM) / _KNOWN_SUBJECT, 0, 1)
    return np.asarray(score + _KNOWN_SUBJECT * known * (embedded & (score > 0)), np.float32)


def _associations(corpus: Corpus, timeline: Timeline, rows: list[int]) -> dict[int, list[str]]:
    """For each hit, the other hits that are the episodes next to it, then those that share the most terms with it."""
    terms = {row: set(corpus.terms(row, 100)) for row in rows}
    linked = {}
    for row, own in terms.items():
        neighbours = (timeline.before[row], timeline.after[row])
        ties = {other: (other in neighbours, len(own & theirs)) for other, theirs in terms.items() if other != row}
        close = sorted((other for other, tie in ties.items() if tie > (False, 1)), key=ties.__getitem__, reverse=True)
        linked[row] = [corpus.locate(other)[1] for other in close[:_ASSOCIATIONS]]
    return linked
