"""Measures recall through the real tools, on a node with default settings, with the model and without it.

    python -m benchmarks.quality.recall [LOCOMO.jsonl]

A line of the file holds a conversation's `name`, its `turns` as {id, content, timestamp} and its `questions` as
{cue, evidence}. The coding notes beside this script are always scored.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from tests.harness.api import Api
from tests.harness.memory import Scope
from tests.harness.servers import Node, Redis
from thoughtline.settings import Settings

NOTES = json.loads(Path(__file__).with_name("recall_notes.json").read_bytes())["sets"]


def evidence_found(api: Api, conversation: dict) -> Iterator[float]:
    """For each question, the share of its evidence turns that come back."""
    scope = Scope(api, conversation["name"])
    ids = {
        turn["id"]: scope.remember(turn["content"], context={"timestamp": turn["timestamp"]})
        for turn in conversation["turns"]
    }
    for question in conversation["questions"]:
        found = scope.ids(question["cue"])
        yield mean(ids.get(turn) in found for turn in question["evidence"])


def note_rates(api: Api, name: str) -> dict[str, float]:
    labelled, scope = NOTES[name], Scope(api)
    ids = [scope.remember(note["content"]) for note in labelled["notes"]]
    rates = {}
    for kind in ("paraphrase", "identifier"):
        answers = [(id, scope.ids(note[kind])) for id, note in zip(ids, labelled["notes"], strict=True)]
        rates[f"{kind} found"] = mean(id in found for id, found in answers)
        rates[f"{kind} first"] = mean([id] == found[:1] for id, found in answers)
    for kind in ("unrelated", "other_software"):
        rates[f"{kind} empty"] = mean(not scope.ids(cue) for cue in labelled[kind])
    return rates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("locomo", type=Path, nargs="?")
    parser.add_argument("--models", nargs="+", default=[Settings().embedding_model, "off"])
    options = parser.parse_args()
    conversations = [json.loads(line) for line in options.locomo.read_bytes().splitlines()] if options.locomo else []
    for model in options.models:
        print(f"Model: {model}")
        with Redis() as redis, Node(redis.url, THOUGHTLINE_EMBEDDING_MODEL=model) as node, Api(node.url) as api:
            if model != "off":
                Scope(api).wait_for_model()
            shares = {each["name"]: list(evidence_found(api, each)) for each in conversations}
            if shares:
                shares["all"] = [share for each in shares.values() for share in each]
            for name, each in shares.items():
                print(f"  {name}: R@10 {mean(each):.3f} over {len(each)} questions")
            for name in NOTES:
                print(f"  notes, {name}:", ", ".join(f"{k} {rate:.0%}" for k, rate in note_rates(api, name).items()))


if __name__ == "__main__":
    main()
