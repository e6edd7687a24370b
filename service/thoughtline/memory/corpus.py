"""Reads several indexes as one, since a search ranks private, shared and `default` memories together.

It also gives the two measures that every search starts from: how well the words match, and how well the meaning does.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from thoughtline.memory import languages, words
from thoughtline.memory.index import Flags, Floats, Index
from thoughtline.memory.trace import tag_code

if TYPE_CHECKING:
    from thoughtline.memory.embedder import Embedder

MAX_CUE_TERMS = 64

_K1, _B = 1.2, 0.6  # BM25
_UNSEEN = 100
"""Rarity is judged as if there were this many more rows, so that a small scope scores as a large one does."""
_FULL_CUE = 2.0
"""The sum of rarities from which a cue counts as long. A memory need not match all the words of a long cue."""


class Corpus:
    """It is valid only while its indexes do not change, and its methods need at least one row."""

    def __init__(self, indexes: Sequence[Index]) -> None:
        self._indexes = indexes
        self._starts = [0, *accumulate(map(len, indexes))]
        self._traits: dict[str, NDArray[Any]] = {}

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, trait: str) -> NDArray[Any]:
        if trait not in self._traits:
            self._traits[trait] = np.concatenate([index[trait] for index in self._indexes])
        return self._traits[trait]

    def locate(self, row: int) -> tuple[int, str]:
        """The place of a row's index among the others, and the row's id."""
        index, row = self._within(row)
        return self._indexes.index(index), index.ids[row]

    def terms(self, row: int, most: int) -> list[int]:
        index, row = self._within(row)
        return index.terms(row, most)

    def gist(self, row: int) -> Floats:
        index, row = self._within(row)
        return index.gist(row)

    def language(self, row: int) -> str:
        index, row = self._within(row)
        return index.languages[int(index["language"][row])]

    def is_understood(self, row: int, embedder: "Embedder") -> bool:
        """Whether a row has vectors that mean something."""
        return bool(self["passages"][row]) and embedder.reads(self.language(row))

    def tagged(self, tags: Sequence[str]) -> Flags:
        """The rows that have all of `tags`."""
        return np.asarray(self.counts([tag_code(tag) for tag in tags]).all(axis=0))

    def counts(self, codes: Sequence[int]) -> Floats:
        return np.hstack([index.counts(codes) for index in self._indexes], dtype=np.float32)

    def similarity(self, vector: Floats) -> Floats:
        return np.concatenate([index.similarity(vector) for index in self._indexes])

    def closest(self, vector: Floats, similarity: Floats) -> Floats:
        parts = zip(self._indexes, np.split(similarity, self._starts[1:-1]), strict=True)
        return np.concatenate([index.closest(vector, own) for index, own in parts])

    def rarity(self, codes: Sequence[int]) -> Floats:
        """The inverse document frequency of each term, scaled to be 1 for a term that at most one row has."""
        return self._rarity(np.sum([index.holders(codes) for index in self._indexes], axis=0))

    def matches(self, cue: str) -> Floats:
        """The BM25 score of each word of the cue in each row, scaled so that matching all of them gives about 1."""
        counts, rarity = self._cue_terms(cue)
        held = counts.any(axis=1)
        weights = rarity / np.sqrt(rarity.sum() * min(rarity.sum(), _FULL_CUE))
        counts, weights = counts[held], weights[held]
        # Without a bound, a word in one long document among short notes could never reach the threshold.
        damping = _K1 * (1 - _B + _B * np.minimum(self["length"] / self["length"].mean(), 2))
        return np.asarray(weights[:, None] * counts * (_K1 + 1) / (counts + damping), np.float32)

    def coverage(self, cue: str) -> Floats:
        """The share of the cue's words that each row has, with the rarer ones counting for more."""
        counts, rarity = self._cue_terms(cue)
        return np.asarray(np.einsum("t,tr->r", rarity / rarity.sum(), np.sign(counts)), np.float32)

    def best(self, score: Floats, most: int) -> list[int]:
        """The rows with the highest scores above 0, best first, and newest first among equals."""
        least = np.partition(score, -most)[-most] if most < len(score) else 0
        rows = np.flatnonzero((score >= least) & (score > 0))
        order = np.lexsort((-self["arrival"][rows], -self["timestamp"][rows], -score[rows]))
        return list(rows[order[:most]].tolist())

    def _cue_terms(self, cue: str) -> tuple[Floats, Floats]:
        """The counts of each of the cue's words in each row, and its rarity."""
        language = words.language(cue)
        distinct = {languages.stem(word, language): word for word in words.key_words(cue, language)}
        counts = np.hstack([_word_counts(index, list(distinct.values())[:MAX_CUE_TERMS]) for index in self._indexes])
        return counts, self._rarity(np.count_nonzero(counts, axis=1))

    def _rarity(self, holders: NDArray[Any]) -> Floats:
        total = len(self) + _UNSEEN
        return np.asarray(np.log(total / np.clip(holders, 1, max(len(self), 1))) / np.log(total), np.float32)

    def _within(self, row: int) -> tuple[Index, int]:
        place = bisect_right(self._starts, row) - 1
        return self._indexes[place], row - self._starts[place]


def _word_counts(index: Index, cue: Sequence[str]) -> Floats:
    """A cue is too short to tell its language by, so each row is compared with its stems in the row's language."""
    codes = [words.code(languages.stem(word, language)) for language in index.languages for word in cue]
    counts = index.counts(codes).reshape(len(index.languages), len(cue), len(index))
    is_own_language = index["language"] == np.arange(len(index.languages))[:, None, None]
    return np.asarray((counts * is_own_language).max(axis=0, initial=0), np.float32)
