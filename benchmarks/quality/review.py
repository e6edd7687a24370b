"""Scores the reviewer that THOUGHTLINE_REVIEWER_URL, _MODEL, _KEY and _TIMEOUT name, through a real server.

python -m benchmarks.quality.review            the model-labelled tasks in reasoning_tasks/
python -m benchmarks.quality.review FILE...    your own tasks, in the same form

Each task is one review. docs/reviewer.md describes the files and the scores.
"""

import argparse
import os
from collections import Counter
from pathlib import Path

from benchmarks.quality.reasoning import TASKS, Found, report_kinds, rows, share, tally
from tests.harness.api import Api
from tests.harness.servers import Node, Redis

_FAILED = "The review failed"


def score(api: Api, path: Path) -> None:
    outcomes: Counter[str] = Counter()

    def review(steps: list[str]) -> Found:
        analysis = api.tool("analyze_reasoning", reasoning_steps=steps)["content"]
        found = {(each["kind"], each["step"]) for each in analysis["findings"] if each.get("by") == "model"}
        failure = next((warning for warning in analysis.get("warnings", []) if warning.startswith(_FAILED)), None)
        outcomes[failure or ("Reviewed, with findings." if found else "Reviewed, with none.")] += 1
        return found

    tasks = rows(path)
    report_kinds(path.stem, tally(tasks, review))
    for outcome, count in outcomes.most_common():
        print(f"{share(count, len(tasks)):20}{outcome}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs="*", default=sorted(TASKS.glob("*.jsonl")))
    files = parser.parse_args().files
    settings = {name: value for name, value in os.environ.items() if name.startswith("THOUGHTLINE_REVIEWER_")}
    if not settings.get("THOUGHTLINE_REVIEWER_URL"):
        parser.error("Set THOUGHTLINE_REVIEWER_URL and THOUGHTLINE_REVIEWER_MODEL.")
    # Only the reviewer's own time limit applies.
    settings |= {"THOUGHTLINE_REVIEWS_PER_HOUR": "1000000", "COGNITIVE_TIMEOUT_MS": "3600000"}
    with Redis() as redis, Node(redis.url, **settings) as node, Api(node.url) as api:
        api.timeout = None
        for path in files:
            score(api, path)


if __name__ == "__main__":
    main()
