"""The ranking that recall has to match: the sum of the z-scores of BM25 and of one embedding of the whole text."""

from collections import Counter

import numpy as np

from thoughtline.memory import model, words

K1, B = 1.2, 0.75


def plain_sum(model_name: str, texts: list[str], cues: list[str]) -> list[list[int]]:
    """For each cue, the places of all texts, best first. There is no threshold."""
    embed = model.load(model_name).embed
    vectors, counts = np.array([embed(text) for text in texts]), [Counter(words.terms(text)) for text in texts]
    lengths = np.array([each.total() for each in counts])
    orders = []
    for cue in cues:
        found = np.array([[each[term] for each in counts] for term in set(words.terms(cue))])
        holders = np.count_nonzero(found, axis=1)
        rarity = np.log(1 + (len(texts) - holders + 0.5) / (holders + 0.5))
        bm25 = rarity @ (found * (K1 + 1) / (found + K1 * (1 - B + B * lengths / lengths.mean())))
        orders.append(np.argsort(-_z(bm25) - _z(vectors @ embed(cue))).tolist())
    return orders


def _z(scores: np.ndarray) -> np.ndarray:
    return (scores - scores.mean()) / (scores.std() or 1)
