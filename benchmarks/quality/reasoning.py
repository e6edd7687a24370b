"""Scores the rules and the types of thoughts through a real server.

python -m benchmarks.quality.reasoning            the model-labelled reasoning_traces/ and reasoning_tasks/
python -m benchmarks.quality.reasoning FOLDER     also the four public samples in FOLDER

docs/reasoning.md describes the files and the scores.
"""

import argparse
import json
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tests.harness.api import Api
from tests.harness.servers import Node, Redis

TRACES = Path(__file__).with_name("reasoning_traces")
TASKS = Path(__file__).with_name("reasoning_tasks")

Found = set[tuple[str, int]]
"""The kind and the step of each finding."""


def rows(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]


def first_wrong_sum(api: Api, steps: list[str]) -> int | None:
    findings = api.tool("analyze_reasoning", reasoning_steps=steps)["content"]["findings"]
    return next((finding["step"] for finding in findings if finding["kind"] == "arithmetic"), None)


def store(api: Api, steps: list[Any]) -> list[Any]:
    """Stores the steps as a completed session, and returns the result of each."""
    results: list[Any] = []
    for number, step in enumerate(steps, 1):
        thought = {"thought": step} if isinstance(step, str) else step
        session = results[-1]["sessionId"] if results else None
        place = {"sessionId": session, "thoughtNumber": number, "totalThoughts": len(steps)}
        results.append(api.tool("sequential_thinking", **thought, **place))
    return results


def analysed(api: Api, results: list[Any]) -> list[Any]:
    return api.tool("analyze_reasoning", sessionId=results[-1]["sessionId"])["content"]["findings"]


def is_flagged(api: Api, results: list[Any]) -> bool:
    """Whether a live check or the analysis finds anything."""
    return any("findings" in result for result in results) or bool(analysed(api, results))


def session_findings(api: Api, steps: list[Any]) -> Found:
    """The steps are stored, since only a session has branches."""
    return {(finding["kind"], finding["step"]) for finding in analysed(api, store(api, steps))}


def tally(traces: list[Any], find: Callable[[list[Any]], Found]) -> dict[str, Counter[str]]:
    """Counts by kind: findings, those that are `right`, labels, and those that are `caught`.

    A label lists every step in which its fault shows, and a finding of its kind may name any of them.
    """
    counts = {name: Counter[str]() for name in ("findings", "right", "labels", "caught")}
    for trace in traces:
        findings = find(trace["steps"])
        for kind, step in findings:
            counts["findings"][kind] += 1
            counts["right"][kind] += any(fault["kind"] == kind and step in fault["steps"] for fault in trace["faults"])
        for fault in trace["faults"]:
            counts["labels"][fault["kind"]] += 1
            counts["caught"][fault["kind"]] += any((fault["kind"], step) in findings for step in fault["steps"])
    return counts


def share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / whole:.1%})" if whole else "0/0"


def report_kinds(name: str, counts: dict[str, Counter[str]]) -> None:
    kinds = sorted(counts["findings"] | counts["labels"])
    print(f"\n{name:24}{'precision':20}recall")
    for title, some in [*((kind, [kind]) for kind in kinds), ("all", kinds)]:
        total = {count: sum(counter[kind] for kind in some) for count, counter in counts.items()}
        print(f"{title:24}{share(total['right'], total['findings']):20}{share(total['caught'], total['labels'])}")


def report_public(api: Api, folder: Path) -> None:
    flawed = rows(folder / "arithmetic-mistakes.jsonl")
    right = sum(first_wrong_sum(api, row["steps"]) == row["firstMistake"] for row in flawed)
    print(f"arithmetic-mistakes: first mistake right in {share(right, len(flawed))}")
    for name in ("sound-solutions", "sound-science", "sound-tracking"):
        sound = rows(folder / f"{name}.jsonl")
        flagged = sum(is_flagged(api, store(api, list(filter(str.strip, row["steps"])))) for row in sound)
        print(f"{name}: any finding in {share(flagged, len(sound))}")


def report_tasks(api: Api) -> None:
    tasks = rows(TASKS / "sound.jsonl")
    stored = [store(api, task["steps"]) for task in tasks]
    print(f"\nSound tasks with any finding: {share(sum(is_flagged(api, each) for each in stored), len(tasks))}")
    faulty = rows(TASKS / "faulty.jsonl")
    flagged = sum(is_flagged(api, store(api, task["steps"])) for task in faulty)
    print(f"Faulty tasks with any finding: {share(flagged, len(faulty))}")
    typed = [
        (result["thoughtType"], label, result["nextThoughtNeeded"])
        for task, results in zip(tasks, stored, strict=True)
        for result, label in zip(results, task["types"], strict=True)
    ]
    for title, some in (("All thoughts", typed), ("Without closing ones", [each for each in typed if each[2]])):
        fits = sum(given == label != "analysis" for given, label, _ in some)
        given, labelled = (sum(each[at] != "analysis" for each in some) for at in (0, 1))
        print(f"{title} ({len(some)}), but for analysis: {share(fits, given)} fit, {share(fits, labelled)} found")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    folder = parser.parse_args().folder
    with Redis() as redis, Node(redis.url) as node, Api(node.url) as api:
        if folder:
            report_public(api, folder)
        for path in sorted(TRACES.glob("*.jsonl")):
            report_kinds(path.stem, tally(rows(path), lambda steps: session_findings(api, steps)))
        report_tasks(api)


if __name__ == "__main__":
    main()
