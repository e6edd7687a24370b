"""Decides which earlier sessions are about the same thing as a text. An offer that is beside the point does harm.

Two problems from one area share its nouns, and those alone give a high cosine. So a candidate must also resemble what
is left of the text once the words that they share are taken out. A restatement still does; another problem does not.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from thoughtline.memory import words
from thoughtline.memory.corpus import Corpus
from thoughtline.memory.index import Floats, Index

if TYPE_CHECKING:
    from thoughtline.memory.embedder import Embedder

# The log-odds of the same problem, from a logistic regression on the tuning set. The prior is set for nine
# right offers in ten.
_PRIOR, _WHOLE, _REST, _BEHIND_THE_BEST = -12.35, 17.2, 7.9, -26
_WORTH_A_LOOK, _BEYOND_DOUBT = 0.48, 0.8
_STRONG_COVERAGE, _LEAST_TERMS = 0.7, 3
"""By words alone, a session must hold this share of a text that has this many."""

_TOPIC_TERMS, _ON_TOPIC = 4, 0.42
"""A query of so few terms names a topic and not a problem, and any session with this cosine is on it."""
_FILLER = frozenset(words.terms("stop leave left last time session chat work get got pick decide conclude think"))
_SPARE = 2
_TERMS = 200


def related_ids(
    indexes: Sequence[Index],
    text: str,
    embedder: "Embedder | None",
    exclude: Collection[str],
    most: int,
    is_query: bool,
) -> list[str]:
    """The likeliest first, with a few to spare for sessions that turn out to be gone."""
    corpus = Corpus(indexes)
    if not len(corpus):
        return []
    topic = [word for word in text.split() if not _FILLER.issuperset(words.telling_terms(word))]
    is_topic = is_query and 0 < len(words.telling_terms(" ".join(topic))) <= _TOPIC_TERMS
    text, language = " ".join(topic) if is_topic else text, words.language(text)
    coverage = corpus.coverage(text)
    is_strong = (coverage >= _STRONG_COVERAGE) & (is_topic or len(set(words.terms(text, language))) >= _LEAST_TERMS)

    def best(score: Floats) -> list[int]:
        rows = corpus.best(score, most + _SPARE + len(exclude))
        return [row for row in rows if corpus.locate(row)[1] not in exclude][: most + _SPARE]

    if embedder is None or not embedder.reads(language):
        rows = best(coverage * is_strong)
    else:
        whole = corpus.similarity(vector := embedder.statement(text))
        if is_topic:
            closest = corpus.closest(vector, whole)
            rows = best((closest + coverage) * ((closest >= _ON_TOPIC) | is_strong))
        else:
            rows = best(np.where(corpus["passages"] > 0, whole * (whole >= _WORTH_A_LOOK), coverage * is_strong))
            rows = list(_confirmed(corpus, rows, text, whole, embedder, most))
    return [corpus.locate(row)[1] for row in rows]


def _confirmed(
    corpus: Corpus, rows: list[int], text: str, whole: Floats, embedder: "Embedder", looks: int
) -> Iterator[int]:
    """The rows that are about the same problem. A close look takes an embedding, so only so many get one."""
    for row in rows:
        odds = _PRIOR + _WHOLE * whole[row] + _BEHIND_THE_BEST * (whole[rows].max() - whole[row])
        if odds > 0 or whole[row] >= _BEYOND_DOUBT or not corpus["passages"][row]:
            yield row
        elif looks and odds + _REST * whole[row] > 0:
            looks -= 1
            if odds + _REST * _rest_likeness(corpus, row, text, whole[row], embedder) > 0:
                yield row


def _rest_likeness(corpus: Corpus, row: int, text: str, whole: float, embedder: "Embedder") -> float:
    held, language = set(corpus.terms(row, _TERMS)), corpus.language(row)
    rest = " ".join(word for word in text.split() if held.isdisjoint(map(words.code, words.terms(word, language))))
    # Nothing is left of a text without spaces. For the same problem, the rest tends to keep half of the likeness.
    return float(corpus.gist(row) @ embedder.statement(rest)) if rest else whole / 2
