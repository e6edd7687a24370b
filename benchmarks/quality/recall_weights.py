"""Fits the weights of recall's signals, and checks them on a conversation that the fit has not seen.

    python -m benchmarks.quality.recall_weights LOCOMO.jsonl

The fit maximises the likelihood of the evidence under a softmax of the scores. The figures ignore the threshold.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from thoughtline.memory.corpus import Corpus
from thoughtline.memory.dialogue import Timeline
from thoughtline.memory.embedder import Embedder
from thoughtline.memory.index import Index
from thoughtline.memory.record import Memory
from thoughtline.memory.signals import Signals, days_asked, gather
from thoughtline.memory.trace import traced
from thoughtline.settings import Settings

NOTES = Path(__file__).with_name("recall_notes.json")
RIDGE = 0.3


def indexed(turns: list[dict], embedder: Embedder) -> Corpus:
    index = Index.for_model(embedder)
    for place, turn in enumerate(turns):
        at = turn.get("timestamp", 0)
        memory = Memory(f"{place:016x}", turn["content"], "episodic", 0.5, at, at, place)
        index.update([traced(memory.content, embedder).of_memory(memory)])
    return Corpus([index])


def example(corpus: Corpus, cue: str, relevant: list[bool], embedder: Embedder | None) -> tuple[np.ndarray, np.ndarray]:
    days = days_asked(corpus, cue, int(corpus["timestamp"].max()))
    signals, _ = gather(corpus, Timeline(corpus), cue, days, embedder)
    return np.array(signals, float).T, np.array(relevant) / sum(relevant)


def fit(examples: list) -> np.ndarray:
    """Newton's method, with short steps at first."""
    weights = np.zeros(len(Signals._fields))
    for _ in range(15):
        gradient, curvature = RIDGE * weights, RIDGE * np.eye(len(weights))
        for signals, truth in examples:
            chances = np.exp(signals @ weights)
            chances /= chances.sum()
            mean = chances @ signals
            gradient += mean - truth @ signals
            curvature += (signals.T * chances) @ signals - np.outer(mean, mean)
        step = np.linalg.solve(curvature, gradient)
        weights -= step / max(1, np.abs(step).max() / 2)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("locomo", type=Path)
    conversations = [json.loads(line) for line in parser.parse_args().locomo.read_bytes().splitlines()]
    notes = json.loads(NOTES.read_bytes())["sets"]["tuning"]["notes"]
    embedder = Embedder(Settings().embedding_model)
    indexes, noted = [indexed(each["turns"], embedder) for each in conversations], indexed(notes, embedder)

    for label, embed in (("With the model", embedder), ("On words alone", None)):
        folds = [
            [
                example(index, question["cue"], [turn["id"] in question["evidence"] for turn in each["turns"]], embed)
                for question in each["questions"]
            ]
            for index, each in zip(indexes, conversations, strict=True)
        ]
        # The paraphrases are few, so each counts twice. They avoid their notes' words, so words learn nothing there.
        always = [example(noted, n["paraphrase"], [m is n for m in notes], embed) for n in notes if embed] * 2
        found = []
        for unseen in folds:
            weights = fit(always + [each for fold in folds if fold is not unseen for each in fold])
            found += [truth[np.argsort(-signals @ weights)[:10]].sum() for signals, truth in unseen]
        weights = fit(always + [each for fold in folds for each in fold])
        print(f"{label}: R@10 {np.mean(found):.3f}, leaving one conversation out")
        print("  ", ", ".join(f"{name} {weight:.1f}" for name, weight in zip(Signals._fields, weights, strict=True)))


if __name__ == "__main__":
    main()
