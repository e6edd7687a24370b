"""Runs every check on a line of reasoning, and scores it. The same steps always give the same answer."""

from collections import Counter
from collections.abc import Sequence

import msgspec

from thoughtline.reasoning.checks import (
    arithmetic,
    biases,
    circling,
    contradiction,
    open_branch,
    stale_conclusion,
    total,
)
from thoughtline.reasoning.finding import Finding
from thoughtline.reasoning.rejection import rejected_steps
from thoughtline.reasoning.scores import Quality, score
from thoughtline.reasoning.trace import Step, Trace, Work, read

CHECKS = (
    arithmetic.check,
    total.check,
    contradiction.check,
    stale_conclusion.check,
    open_branch.check,
    circling.check,
    biases.check,
)
SHOWN_OF_A_KIND = 10
NO_FINDINGS = "No findings, which does not prove it sound."


class Analysis(msgspec.Struct, omit_defaults=True):
    findings: list[Finding]
    coherence_score: float
    confidence_assessment: str
    detected_biases: list[str]
    suggested_improvements: list[str]
    reasoning_quality: Quality
    omitted_findings: int = 0
    warnings: list[str] = []


def analyze(steps: Sequence[Step], completed: bool = True) -> Work[Analysis]:
    """Analyses one or more steps. Open branches count only once the reasoning is `completed`.

    A fault on a branch that was rejected is still shown, but lowers no score and needs no mending.
    """
    trace = yield from read(steps, completed)
    findings = yield from find(trace)
    rejected = yield from rejected_steps(trace)
    counted = [each for each in findings if each.step not in rejected or each.kind == open_branch.KIND]
    scores = yield from score(trace, counted)
    shown = first_of_each_kind(findings, SHOWN_OF_A_KIND)
    places: dict[str, dict[str, None]] = {}
    for finding in first_of_each_kind(counted, SHOWN_OF_A_KIND):
        places.setdefault(finding.kind, {})[str(finding.step)] = None
    mend = [f"Mend the {kind.replace('_', ' ')} in step {', '.join(where)}." for kind, where in places.items()]
    detected = list(dict.fromkeys(each.kind for each in shown if each.kind in biases.KINDS))
    found = f"{len(findings)} finding{'s' * (len(findings) > 1)}."
    assessment = f"{found if findings else NO_FINDINGS} {scores.assessment}"
    omitted = len(findings) - len(shown)
    return Analysis(shown, scores.coherence, assessment, detected, mend + scores.advice, scores.quality, omitted)


def with_review(analysis: Analysis, findings: list[Finding], warnings: list[str]) -> Analysis:
    """Adds a model's findings. They leave the scores alone, so that the same steps still get the same scores."""
    known = {(finding.kind, finding.step) for finding in analysis.findings}
    added = [finding for finding in findings if (finding.kind, finding.step) not in known]
    assessment = analysis.confidence_assessment
    if added:
        assessment = assessment.replace(NO_FINDINGS, "No findings by the rules.")
        assessment += f" The reviewer model adds {len(added)}, which the scores leave out."
    merged = sorted(analysis.findings + added, key=lambda finding: finding.step)
    return msgspec.structs.replace(analysis, findings=merged, confidence_assessment=assessment, warnings=warnings)


def find(trace: Trace) -> Work[list[Finding]]:
    """The findings in order of steps. A fault in a step that was since revised is mended, and is left out."""
    findings = []
    for check in CHECKS:
        for finding in check(trace):
            if finding is None:
                yield
            elif trace.stands(finding.step):
                findings.append(finding)
    return sorted(findings, key=lambda finding: finding.step)


def first_of_each_kind(findings: list[Finding], most: int) -> list[Finding]:
    seen: Counter[str] = Counter()
    kept = []
    for finding in findings:
        seen[finding.kind] += 1
        if seen[finding.kind] <= most:
            kept.append(finding)
    return kept
