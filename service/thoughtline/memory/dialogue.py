"""Finds the episodes that are turns of a dialogue, where one turn is only understood with those around it.

Elsewhere the next note is as likely to be on another subject, and counting it makes recall worse. So context counts
only as far as a stretch of episodes shows that it takes turns.
"""

from functools import cached_property

import numpy as np

from thoughtline.memory.corpus import Corpus
from thoughtline.memory.index import Floats, Rows

_PAUSE_MS = 30 * 60_000
_REACH = 4
_SHARES = {-2: 0.5, -1: 0.5, 1: 0.4, 2: 0.3}
"""How much of a term counts when only a turn so many places away has it."""
_NOTHING_BUT_QUESTIONS = 0.9
_CHANCE, _CERTAIN = 0.4, 0.8
"""A stretch begins to count as a dialogue when the first share of its steps change the speaker, and counts fully at
the second."""


class Timeline:
    """Links each episode to those before and after it, unless a pause lies between. Facts have no neighbours."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        episodes = np.flatnonzero(corpus["episodic"])
        times = corpus["timestamp"][episodes]
        order = np.lexsort((corpus["arrival"][episodes], times))
        self._episodes, self._close = episodes[order], np.diff(times[order]) <= _PAUSE_MS
        earlier, later = self._episodes[:-1][self._close], self._episodes[1:][self._close]
        # A row with no neighbour on one side is its own.
        self.before, self.after = np.arange(len(corpus)), np.arange(len(corpus))
        self.before[later], self.after[earlier] = earlier, later

    @cached_property
    def dialogue(self) -> Floats:
        """From 0 to 1, how surely each row is a turn: two named speakers alternate, or questions and answers do."""
        shares = np.zeros(len(self._corpus), np.float32)
        if not self._close.any():
            return shares
        speakers = (self._corpus["opener"] * self._corpus["labelled"])[self._episodes]
        returns = (speakers > 0) & ((speakers == np.roll(speakers, 2)) | (speakers == np.roll(speakers, -2)))
        changes = (speakers[1:] != speakers[:-1]) & (returns[1:] | returns[:-1])
        asks = self._corpus["asks"][self._episodes]
        answers = np.abs(np.diff(asks)) > _NOTHING_BUT_QUESTIONS
        stretches = np.concatenate([[0], np.cumsum(~self._close)])
        turns = np.bincount(stretches[1:], (changes | answers) & self._close)
        share = turns / np.maximum(np.bincount(stretches[1:], self._close), 1)
        shares[self._episodes] = np.clip((share - _CHANCE) / (_CERTAIN - _CHANCE), 0, 1)[stretches]
        return shares

    def answering(self, matches: Floats) -> Floats:
        """Gives each answer the matches of the question before it."""
        return np.maximum(matches, matches.take(self.before, axis=1) * (self._corpus["asks"] > 0)[self.before])

    def nearby(self, matches: Floats) -> Floats:
        """For each row, the best matches of the turns next to it, discounted by their distance."""
        lent = [matches.take(self._at(offset), axis=1) * np.float32(share) for offset, share in _SHARES.items()]
        return np.asarray(np.max(lent, axis=0))

    def best_around(self, values: Floats) -> Floats:
        for step in (self.before, self.after) * _REACH:
            values = np.maximum(values, values.take(step))
        return values

    def _at(self, offset: int) -> Rows:
        step = rows = self.after if offset > 0 else self.before
        for _ in range(abs(offset) - 1):
            rows = step[rows]
        return rows
