"""Scores `analyze_reasoning` through a real server.

python -m benchmarks.quality.reasoning            the model-labelled traces in reasoning_traces/
python -m benchmarks.quality.reasoning FOLDER     also arithmetic-mistakes.jsonl and sound-solutions.jsonl in FOLDER

docs/reasoning.md describes the files and the scores.
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import Any

from tests.harness.api import Api
from tests.harness.servers import Node, Redis

TRACES = Path(__file__).with_name("reasoning_traces")


def rows(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]


def first_wrong_sum(api: Api, steps: list[str]) -> int | None:
    findings = api.tool("analyze_reasoning", reasoning_steps=steps)["content"]["findings"]
    return next((finding["step"] for finding in findings if finding["kind"] == "arithmetic"), None)


def session_findings(api: Api, steps: list[Any]) -> set[tuple[str, int]]:
    """Stores the steps as a completed session, since only a session has branches, and analyses it."""
    session = None
    for number, step in enumerate(steps, 1):
        thought = {"thought": step} if isinstance(step, str) else step
        place = {"sessionId": session, "thoughtNumber": number, "totalThoughts": len(steps)}
        session = api.tool("sequential_thinking", **thought, **place)["sessionId"]
    findings = api.tool("analyze_reasoning", sessionId=session)["content"]["findings"]
    return {(finding["kind"], finding["step"]) for finding in findings}


def tally(api: Api, traces: list[Any]) -> dict[str, Counter[str]]:
    """Counts by kind: findings, those that are `right`, labels, and those that are `caught`.

    A label lists every step in which its fault shows, and a finding of its kind may name any of them.
    """
    counts = {name: Counter[str]() for name in ("findings", "right", "labels", "caught")}
    for trace in traces:
        findings = session_findings(api, trace["steps"])
        for kind, step in findings:
            counts["findings"][kind] += 1
            counts["right"][kind] += any(fault["kind"] == kind and step in fault["steps"] for fault in trace["faults"])
        for fault in trace["faults"]:
            counts["labels"][fault["kind"]] += 1
            counts["caught"][fault["kind"]] += any((fault["kind"], step) in findings for step in fault["steps"])
    return counts


def share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / whole:.1%})" if whole else "0/0"


def report_traces(api: Api, path: Path) -> None:
    counts = tally(api, rows(path))
    kinds = sorted(counts["findings"] | counts["labels"])
    print(f"\n{path.stem:24}{'precision':20}recall")
    for title, some in [*((kind, [kind]) for kind in kinds), ("all", kinds)]:
        total = {name: sum(counter[kind] for kind in some) for name, counter in counts.items()}
        print(f"{title:24}{share(total['right'], total['findings']):20}{share(total['caught'], total['labels'])}")


def report_arithmetic(api: Api, folder: Path) -> None:
    flawed, sound = rows(folder / "arithmetic-mistakes.jsonl"), rows(folder / "sound-solutions.jsonl")
    right = sum(first_wrong_sum(api, row["steps"]) == row["firstMistake"] for row in flawed)
    flagged = sum(first_wrong_sum(api, row["steps"]) is not None for row in sound)
    print(f"First mistake right: {share(right, len(flawed))}")
    print(f"Sound solutions flagged: {share(flagged, len(sound))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    folder = parser.parse_args().folder
    with Redis() as redis, Node(redis.url) as node, Api(node.url) as api:
        if folder:
            report_arithmetic(api, folder)
        for path in sorted(TRACES.glob("*.jsonl")):
            report_traces(api, path)


if __name__ == "__main__":
    main()
