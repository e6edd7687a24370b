"""Weighs the signals into an activation, and picks the best memories."""

from collections.abc import Callable

import numpy as np

from thoughtline.memory import dates
from thoughtline.memory.index import Floats, Index, Rows
from thoughtline.memory.record import Hit, Query
from thoughtline.memory.signals import Timeline, gather

# In the order of `Signals`, and close to what `benchmarks.quality.recall_weights` fits. Beside meaning, words get a
# little more, so that an exact identifier passes the threshold by itself.
WITH_MEANING = np.array([4, 1.5, 2.5, 5, 2, -2.5, 5, 10])
BY_WORDS = np.array([5, 3.5, 2.5, 5.5, 3, -1.5, 0, 0])
# The scores that give an activation of 0.76. They put the default threshold just above what unrelated cues reach.
_SCALE_WITH_MEANING, _SCALE_BY_WORDS = 12.5, 7

_IMPORTANCE, _RECENCY = 0.04, 0.01
"""The most by which each can raise a score, as a share of it."""
_HALF_LIFE_MS = 30 * dates.DAY_MS
_ASSOCIATIONS = 3


def rank(index: Index, query: Query, embed: Callable[[str], Floats | None] | None) -> tuple[list[Hit], int]:
    """The best hits, and how many memories reach the threshold.

    A score is never scaled by the best one found, so an activation means the same whatever the cue.
    """
    if not len(index):
        return [], 0
    traits, timeline = index.traits, Timeline(index)
    signals, embedded = gather(index, timeline, query.cue, query.now, embed)
    weights = np.array([WITH_MEANING / _SCALE_WITH_MEANING, BY_WORDS / _SCALE_BY_WORDS])
    score = np.where(embedded, *np.einsum("ws,sr->wr", weights, np.array(signals)))
    recency = np.exp2((traits["fresh_at"] - traits["fresh_at"].max()) / _HALF_LIFE_MS)
    score *= 1 + _IMPORTANCE * traits["importance"] + _RECENCY * recency
    activation = np.round(np.tanh(score), 3)

    wanted = (activation >= query.threshold) & (activation > 0)
    if query.kind != "both":
        wanted &= traits["episodic"] == (query.kind == "episodic")
    found = np.flatnonzero(wanted)
    best = found[np.lexsort((-traits["arrival"][found], -score[found]))[: query.most]]
    linked = _associations(index, timeline, best)
    return [Hit(index.ids[row], float(activation[row]), ids) for row, ids in zip(best, linked, strict=True)], len(found)


def _associations(index: Index, timeline: Timeline, rows: Rows) -> list[list[str]]:
    """For each hit, the other hits that are the episodes next to it, then those that share the most terms with it."""
    terms = dict(zip(rows.tolist(), index.terms(rows, 100), strict=True))
    linked = []
    for row, own in terms.items():
        neighbours = (timeline.before[row], timeline.after[row])
        ties = {other: (other in neighbours, len(own & theirs)) for other, theirs in terms.items() if other != row}
        close = sorted((other for other, tie in ties.items() if tie > (False, 1)), key=ties.__getitem__, reverse=True)
        linked.append([index.ids[other] for other in close[:_ASSOCIATIONS]])
    return linked
