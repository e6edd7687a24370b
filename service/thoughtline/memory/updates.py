"""Tells when one memory may be an update of another, so that `remember` can say so and `recall` can put it first.

An old fact tends to match a cue better than its update does: "The API listens on port 8080" has all the words of "Which
port does the API listen on?", and "The API moved to port 9090" has not. So the scores alone get this wrong.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from thoughtline.memory import dates, languages, words
from thoughtline.memory.corpus import MAX_CUE_TERMS, Corpus
from thoughtline.memory.index import Floats

if TYPE_CHECKING:
    from thoughtline.memory.embedder import Embedder

_CANDIDATES = 12
_TERMS = 100
_LEAST_LIKENESS = 0.47
_SIMILAR, _SIMILAR_IF_IT_REVISES = 0.63, 0.53

# The log-odds that a later memory is the update that a cue asks for, from a logistic regression on the tuning sets.
_PRIOR = -4.5
_ACTIVATION, _LIKENESS, _CROWDING, _SHORTFALL = 8.5, 4.0, -10.7, -9.1
_BOTH_NUMBERED, _REVISES, _PAST_TENSE, _DIALOGUE = 2.3, 1.8, -2.3, -3.3

_WORD = re.compile(r"\w+")


def likeness(corpus: Corpus, rows: Sequence[int], embedder: "Embedder | None") -> Floats:
    """For each pair of rows, how much they are about the same thing. From about 0.6, they mostly are."""
    terms = [corpus.terms(row, _TERMS) for row in rows]
    places = {code: place for place, code in enumerate({code for own in terms for code in own})}
    held = np.zeros((len(rows), len(places)), np.float32)
    for line, own in zip(held, terms, strict=True):
        line[[places[code] for code in own]] = 1
    held *= corpus.rarity(list(places))
    held /= np.linalg.norm(held, axis=1, keepdims=True)
    overlap = np.einsum("it,jt->ij", held, held)
    by_words = 0.33 + 1.4 * overlap
    if embedder is None:
        return np.asarray(by_words, np.float32)
    gists = np.array([corpus.gist(row) for row in rows])
    read = np.array([corpus.is_understood(row, embedder) for row in rows])
    by_meaning = embedder.gain * np.einsum("iw,jw->ij", gists, gists) + 0.6 * overlap
    return np.asarray(np.where(read & read[:, None], by_meaning, by_words), np.float32)


def similar(corpus: Corpus, row: int, embedder: "Embedder | None") -> list[int]:
    """The rows that `row` may outdate, likeliest first."""
    if embedder and corpus.is_understood(row, embedder):
        closeness = corpus.similarity(corpus.gist(row))
    else:
        codes = corpus.terms(row, MAX_CUE_TERMS)
        closeness = np.einsum("t,tr->r", corpus.rarity(codes) ** 2, np.sign(corpus.counts(codes)))
        closeness /= np.sqrt(corpus["term_total"])
    others = [other for other in corpus.best(closeness, _CANDIDATES) if other != row]
    alike = dict(zip(others, likeness(corpus, [row, *others], embedder)[0, 1:].tolist(), strict=True))
    least = _SIMILAR_IF_IT_REVISES if corpus["revises"][row] else _SIMILAR
    return sorted((other for other in others if alike[other] >= least), key=alike.__getitem__, reverse=True)


def newer_first(
    corpus: Corpus, rows: list[int], score: Floats, dialogue: Floats, cue: str, embedder: "Embedder | None"
) -> list[int]:
    """Takes the best rows in the order of their scores, and moves each update ahead of the first that it changes."""
    if len(rows) < 2 or dates.asks_past(cue):
        return rows
    alike = likeness(corpus, rows, embedder)
    np.fill_diagonal(alike, 0)
    # A fact and its update are most like each other. Where many rows are alike, they merely share a topic.
    crowding = np.sort(alike, axis=1)[:, -4:-1].sum(axis=1) / 3
    # A line for each earlier memory, and a column for each later one.
    odds = (
        _PRIOR
        + _ACTIVATION * np.tanh(score[rows])
        + _LIKENESS * alike
        + _CROWDING * (crowding + crowding[:, None]) / 2
        + _SHORTFALL * (alike.max(axis=1, keepdims=True) - alike)
        + _BOTH_NUMBERED * (corpus["numbered"][rows] & corpus["numbered"][rows, None])
        + _REVISES * corpus["revises"][rows]
        + _PAST_TENSE * dates.is_in_past_tense(cue)
        + _DIALOGUE * dialogue[rows]
    )
    times = list(zip(corpus["fresh_at"][rows].tolist(), corpus["arrival"][rows].tolist(), strict=True))

    def changes(old: int, new: int) -> bool:
        is_likely = times[new] > times[old] and alike[old, new] >= _LEAST_LIKENESS and odds[old, new] > 0
        return bool(is_likely) and not _singles_out(corpus, cue, rows[old], rows[new])

    order: list[int] = []
    for new in range(len(rows)):
        order.insert(next((place for place, old in enumerate(order) if changes(old, new)), len(order)), new)
    return [rows[place] for place in order]


def _singles_out(corpus: Corpus, cue: str, old_row: int, new_row: int) -> bool:
    """Whether the cue names what sets the two apart, as "gold" does beside "silver"."""
    old, new, language = corpus.terms(old_row, _TERMS), corpus.terms(new_row, _TERMS), corpus.language(old_row)
    spelled = _WORD.findall(cue)[:MAX_CUE_TERMS]
    stems = [[languages.stem(each, language) for each in languages.telling(words.words(w), language)] for w in spelled]
    asked = [words.code(each[0]) if each else None for each in stems]
    lacking = set(old).intersection(asked).difference(new)
    word_before = {word: before for before, word in pairwise(new)}
    lacks_name = any(
        code in lacking and (word.istitle() or word.isdigit())
        for code, word in zip(asked[1:], spelled[1:], strict=True)
    )
    has_other_qualifier = any(
        qualifier in lacking and noun in old and noun in word_before and word_before[noun] not in old
        for qualifier, noun in pairwise(asked)
    )
    has_other_subject = old[0] in lacking and new[0] not in old and old[1:2] == new[1:2]
    return lacks_name or has_other_subject or (has_other_qualifier and not corpus["revises"][new_row])
