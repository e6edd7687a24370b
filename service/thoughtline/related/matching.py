"""Decides which earlier sessions are about the same thing as a text. An offer that is beside the point does harm.

Two problems from one area share its nouns, and those alone give a high cosine. So a candidate must still resemble the
text once the meaning of the words that they share is taken out of both. A restatement does; another problem does not.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from thoughtline.memory import languages, words
from thoughtline.memory.corpus import Corpus
from thoughtline.memory.index import Floats, Index
from thoughtline.related import gists

if TYPE_CHECKING:
    from thoughtline.memory.embedder import Embedder

# The log-odds of the same problem, from a logistic regression on the tuning sets. The prior is lowered until nine
# offers in ten are right there.
_PRIOR, _COSINE, _BEYOND_SHARED_WORDS, _BEHIND_THE_BEST, _CROWDING = -5.35, 9.6, 9.7, -33, -12.8
_LEAST_COSINE = 0.45
_CROWD = slice(2, 7)
"""The mean cosine of the sessions at these ranks shows how close a text comes to this scope's sessions by chance."""
_CROWDING_RANGE = 0.3, 0.45
"""The bounds keep a scope of few sessions from lowering the bar, and a problem that keeps coming back from hiding."""

_STRONG_COVERAGE, _LEAST_TERMS, _LEAD_CHARACTERS = 0.7, 3, 80
"""Words match strongly if a session holds this share of those in a text's first lines, and they are this many."""

_TOPIC_TERMS, _ON_TOPIC = 4, 0.42
"""A query of so few terms names a topic and not a problem, and any session with this cosine is on it."""
_FILLER = frozenset(words.terms("stop leave left last time session chat work get got pick decide conclude think"))
_SPARE = 2
_TERMS, _EMBEDDED_WORDS = 200, 20


def related_ids(
    indexes: Sequence[Index],
    thought: str,
    embedder: "Embedder | None",
    exclude: Collection[str],
    most: int,
    is_query: bool,
) -> list[str]:
    """The likeliest first. There may be a few more than `most`, for sessions that turn out to be gone."""
    corpus, text = Corpus(indexes), gists.prose(thought)
    if not len(corpus):
        return []
    if embedder and not embedder.reads(words.language(text)):
        embedder = None

    def best(score: Floats, count: int) -> list[int]:
        rows = corpus.best(score, count + len(exclude))
        return [row for row in rows if corpus.locate(row)[1] not in exclude][:count]

    lead = gists.prose(thought, _LEAD_CHARACTERS)
    if is_query and (topic := _topic(text)):
        rows = best(_on_topic(corpus, topic, embedder), most + _SPARE)
    elif embedder:
        cosines = corpus.similarity(vector := embedder.statement(text))
        nearest = {row: float(cosines[row]) for row in best(cosines, _CROWD.stop)}
        rows = list(_same_problem(corpus, nearest, text, lead, vector, embedder, most))
    else:
        rows = best(_by_words(corpus, lead), most + _SPARE)
    return [corpus.locate(row)[1] for row in rows]


def _topic(query: str) -> str | None:
    """The words of a query that name a topic, as "scope bug" does in "where did I stop on the scope bug"."""
    topic = " ".join(word for word in query.split() if not _FILLER.issuperset(words.telling_terms(word)))
    return topic if 0 < len(words.telling_terms(topic)) <= _TOPIC_TERMS else None


def _on_topic(corpus: Corpus, topic: str, embedder: "Embedder | None") -> Floats:
    """A score for each row, which is 0 for those that are not on the topic."""
    coverage, closest = corpus.coverage(topic), np.zeros(len(corpus), np.float32)
    if embedder:
        closest = corpus.closest(vector := embedder.statement(topic), corpus.similarity(vector))
    return (closest + coverage) * ((closest >= _ON_TOPIC) | (coverage >= _STRONG_COVERAGE))


def _by_words(corpus: Corpus, text: str) -> Floats:
    """A score for each row, which is 0 for those whose words do not match strongly."""
    coverage = corpus.coverage(text)
    says_enough = len(set(words.terms(text, words.language(text)))) >= _LEAST_TERMS
    return coverage * (coverage >= _STRONG_COVERAGE) * says_enough


def _same_problem(
    corpus: Corpus, nearest: dict[int, float], text: str, lead: str, vector: Floats, embedder: "Embedder", most: int
) -> Iterator[int]:
    """Those of the `nearest` rows that are about the text's problem. They come with their cosines, best first."""
    cosines = list(nearest.values())
    crowding = np.clip(sum(cosines[_CROWD]) / (_CROWD.stop - _CROWD.start), *_CROWDING_RANGE)
    for place, (row, cosine) in enumerate(nearest.items()):
        if cosine < _LEAST_COSINE:
            return
        shared, share = _shared_words(corpus, row, lead)
        if share >= _STRONG_COVERAGE and len(set(shared)) >= _LEAST_TERMS:
            yield row  # It is put in the same words, so nothing would be left to compare without them.
        elif place < most:  # The closer look takes an embedding, so the spare rows do not get one.
            shared, _ = _shared_words(corpus, row, text)
            beyond = _cosine_beyond(shared, vector, corpus.gist(row), embedder) if shared else cosine
            odds = _PRIOR + _COSINE * cosine + _BEHIND_THE_BEST * (cosines[0] - cosine) + _CROWDING * crowding
            if odds + _BEYOND_SHARED_WORDS * beyond > 0:
                yield row


def _shared_words(corpus: Corpus, row: int, text: str) -> tuple[list[str], float]:
    """The key words of a text that a row has too, and their share of all its key words."""
    held, language = set(corpus.terms(row, _TERMS)), corpus.language(row)
    own = words.key_words(text, language)
    shared = [word for word in own if words.code(languages.stem(word, language)) in held]
    return shared, len(shared) / max(len(own), 1)


def _cosine_beyond(shared: Sequence[str], first: Floats, second: Floats, embedder: "Embedder") -> float:
    """The cosine of two vectors, once that of the `shared` words is projected out of both."""
    axis = embedder.statement(" ".join(shared[:_EMBEDDED_WORDS]))
    first, second = (vector - axis * (vector @ axis) / (axis @ axis) for vector in (first, second))
    return embedder.gain * float(first @ second) / max(float(np.linalg.norm(first) * np.linalg.norm(second)), 1e-6)
