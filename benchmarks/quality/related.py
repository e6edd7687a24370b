"""Measures `related` through first thoughts over MCP, with the model and without it.

    python -m benchmarks.quality.related [--set "thoughts, held out"]

Each problem is stored as a completed session. Then a new session starts with it in other words, which should be offered
that session alone, and another with a near miss from the same area, which should be offered nothing. Each runs twice:
as it stands, and dressed as a model's first thought, with a preamble and a plan that would fit any task.
"""

import argparse
import json
import random
from collections.abc import Callable
from pathlib import Path

from tests.harness.memory import Scope, node_with
from thoughtline.settings import Settings

PROBLEMS = json.loads(Path(__file__).with_name("related_problems.json").read_bytes())["sets"]
PREAMBLES = ("Let me think through this step by step.\n\n", "The user is asking: ", "## Problem analysis\n\n", "")
STEPS = (
    "**Understand** the current situation and the constraints",
    "Look at the relevant code and configuration",
    "List the possible approaches, with their trade-offs",
    "Check my assumptions against the evidence",
    "Propose a solution and **verify** that it works",
    "Summarise the findings for the user",
)


def dressed(text: str) -> str:
    rng = random.Random(text)
    plan = "\n".join(f"{number}. {step}" for number, step in enumerate(rng.sample(STEPS, rng.randint(3, 6)), 1))
    return f"{rng.choice(PREAMBLES)}{text}\n\nMy plan:\n{plan}"


def rates(scope: Scope, problems: list[dict], dress: Callable[[str], str]) -> tuple[int, int]:
    """How many restatements were offered their session, and how many offers there were in all."""
    ids = [scope.conclude(dress(each["problem"]), each["conclusion"]) for each in problems]
    scope.wait_for_offer(dress(problems[0]["problem"]), ids[0])
    found = offers = 0
    for id, each in zip(ids, problems, strict=True):
        again, near_miss = (scope.offers(dress(each[kind])) for kind in ("again", "near_miss"))
        found += id in [offer["sessionId"] for offer in again]
        offers += len(again) + len(near_miss)
    return found, offers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--models", nargs="+", default=[Settings().embedding_model, "off"])
    parser.add_argument("--set", choices=list(PROBLEMS), default="thoughts, tuning")
    options = parser.parse_args()
    problems = PROBLEMS[options.set]
    for model in options.models:
        print(f"Model: {model}")
        with node_with(model) as (_, api):
            for name, dress in (("plain", str), ("dressed", dressed)):
                found, offers = rates(Scope(api), problems, dress)
                print(f"  {name}: finds {found} of {len(problems)}; {found} of {offers} offers are right")


if __name__ == "__main__":
    main()
