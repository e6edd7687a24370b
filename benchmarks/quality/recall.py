"""Measures recall through the real tools, on a node with default settings, with the model and without it.

    python -m benchmarks.quality.recall [LOCOMO.jsonl] [--set "held out"]

A line of the file holds a conversation's `name`, its `turns` as {id, content, timestamp} and its `questions` as
{cue, evidence}. The model-labelled notes, messages and updates beside this script are always scored.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from benchmarks.quality.recall_baseline import plain_sum
from benchmarks.rig.usage import peak_bytes
from tests.harness.api import Api
from tests.harness.memory import Scope, node_with
from thoughtline.settings import Settings

NOTES, MESSAGES, LANGUAGES = (
    json.loads(Path(__file__).with_name(f"recall_{name}.json").read_bytes())["sets"]
    for name in ("notes", "messages", "languages")
)
START, DAY, GAP = 1_700_000_000_000, 86_400_000, 90_000

Cue = tuple[str, list[int]]
"""A cue, and the places of the texts that answer it."""
Labelled = tuple[list[tuple[str, int]], list[Cue], list[Cue], set[int]]
"""Texts with their times; ordinary cues; cues with an old fact and its update; and the texts that follow up on one."""


def answers(scope: Scope, ids: list[str], cues: list[Cue]) -> list[tuple[list[str], list[str]]]:
    """For each cue, what comes back and what should."""
    return [(scope.ids(cue), [ids[place] for place in places]) for cue, places in cues]


def recall_at_10(answered: list) -> float:
    return mean(mean(each in found[:10] for each in wanted) for found, wanted in answered)


def first_right(answered: list) -> float:
    return mean(bool(found) and found[0] in wanted for found, wanted in answered)


def conversation_answers(api: Api, conversation: dict) -> list:
    scope = Scope(api)
    ids = {
        turn["id"]: scope.remember(turn["content"], context={"timestamp": turn["timestamp"]})
        for turn in conversation["turns"]
    }
    return [
        (scope.ids(each["cue"]), [ids.get(turn) for turn in each["evidence"]]) for each in conversation["questions"]
    ]


def note_rates(api: Api, name: str) -> dict[str, float]:
    labelled, scope = NOTES[name], Scope(api)
    ids = [scope.remember(note["content"]) for note in labelled["notes"]]
    rates = {}
    for kind in ("paraphrase", "identifier"):
        answered = answers(scope, ids, [(note[kind], [place]) for place, note in enumerate(labelled["notes"])])
        rates |= {f"{kind} found": recall_at_10(answered), f"{kind} first": first_right(answered)}
    for kind in ("unrelated", "other_software"):
        rates[f"{kind} empty"] = mean(not scope.ids(cue) for cue in labelled[kind])
    return rates


def across_languages(api: Api, name: str) -> str:
    scope, notes = Scope(api), LANGUAGES[name]
    ids = [scope.remember(note["content"]) for note in notes]
    answered = answers(scope, ids, [(note["cue"], [place]) for place, note in enumerate(notes)])
    return f"found {recall_at_10(answered):.0%}, first {first_right(answered):.0%} of {len(notes)}"


def pooled(name: str) -> Labelled:
    """The messages of all users with their times, as if one person ran every project."""
    messages, cues, updates = [], [], []
    for user in MESSAGES[name]["users"]:
        first = len(messages)
        messages += [(m["text"], START + m["day"] * DAY + (first + n) * GAP) for n, m in enumerate(user["messages"])]
        cues += [(each["cue"], [first + place for place in each["evidence"]]) for each in user["cues"]]
        updates += [(each["cue"], [first + each["old"], first + each["new"]]) for each in user["updates"]]
    return messages, cues, updates, {place for _, places in cues + updates for place in places[1:]}


def paired(name: str) -> Labelled:
    """Facts with their updates, and with siblings that change nothing. The later of each two comes 90 days on."""
    pairs, siblings = MESSAGES[name]["pairs"], MESSAGES[name]["siblings"]
    both = [(each["old"], each["new"]) for each in pairs] + [(each["asked"], each["later"]) for each in siblings]
    facts = [(text, START + (n + 90 * half) * DAY) for n, pair in enumerate(both) for half, text in enumerate(pair)]
    cues = [(each["cue"], [2 * n]) for n, each in enumerate(siblings, len(pairs))]
    return (
        facts,
        cues,
        [(each["cue"], [2 * n, 2 * n + 1]) for n, each in enumerate(pairs)],
        set(range(1, len(facts), 2)),
    )


def scored(
    api: Api, texts: list[tuple[str, int]], cues: list[Cue], updates: list[Cue], related: set[int]
) -> Iterator[str]:
    scope, told = Scope(api), {}
    for place in sorted(range(len(texts)), key=lambda place: texts[place][1]):
        told[place] = scope.call("remember", content=texts[place][0], context={"timestamp": texts[place][1]})
    ids = [told[place]["memory_id"] for place in range(len(texts))]
    similar = [[each["memory_id"] for each in told[place].get("similar", [])] for place in range(len(texts))]
    ordinary, changed = answers(scope, ids, cues), answers(scope, ids, updates)
    yield f"R@10 {recall_at_10(ordinary + changed):.3f} over {len(cues + updates)} cues"
    yield f"first right {first_right(ordinary):.0%} of {len(cues)}"
    above = sum(new in found and old not in found[: found.index(new)] for found, (old, new) in changed)
    yield f"update above {above} of {len(updates)}"
    yield f"similar shows the old {sum(ids[old] in similar[new] for _, (old, new) in updates)} of {len(updates)}"
    unrelated = [similar[place] for place in range(len(texts)) if place not in related]
    yield f"similar empty {unrelated.count([])} of {len(unrelated)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("locomo", type=Path, nargs="?")
    parser.add_argument("--models", nargs="+", default=[Settings().embedding_model, "off"])
    parser.add_argument("--set", choices=list(NOTES), default="tuning")
    options = parser.parse_args()
    conversations = [json.loads(line) for line in options.locomo.read_bytes().splitlines()] if options.locomo else []
    for model in options.models:
        print(f"Model: {model}")
        with node_with(model) as (node, api):
            if answered := [answer for each in conversations for answer in conversation_answers(api, each)]:
                print(f"  conversations: R@10 {recall_at_10(answered):.3f}, first right {first_right(answered):.0%}")
            print("  notes:", ", ".join(f"{name} {rate:.0%}" for name, rate in note_rates(api, options.set).items()))
            print("  messages:", ", ".join(scored(api, *pooled(options.set))))
            print("  facts:", ", ".join(scored(api, *paired(options.set))))
            print("  other languages, by an English cue:", across_languages(api, options.set))
            print(f"  the worker's peak memory: {peak_bytes(node.process.pid) / 1e6:.0f} MB")
        if model != "off":
            messages, cues, updates, _ = pooled(options.set)
            ranked = plain_sum(model, [text for text, _ in messages], [cue for cue, _ in cues + updates])
            answered = [(order, places) for order, (_, places) in zip(ranked, cues + updates, strict=True)]
            print(f"  messages, by the plain sum: R@10 {recall_at_10(answered):.3f}")


if __name__ == "__main__":
    main()
