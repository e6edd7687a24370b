"""The scores and advice of an analysis. docs/reasoning.md gives each formula; they describe the text, not the truth."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from statistics import fmean

import msgspec

from thoughtline.reasoning.checks import biases
from thoughtline.reasoning.finding import Finding
from thoughtline.reasoning.prose import vocabulary
from thoughtline.reasoning.trace import TRUNK, Passage, Trace, Work, terms_of

ERROR_KINDS = ("arithmetic", "contradiction", "stale_conclusion")
ERROR_FACTOR = 0.5
LAPSE_FACTOR = 0.8
OVERSTATED = 0.2
UNREAD = 0.5
"""The credit for what the rules cannot tell, because it is not in English."""

_GROUNDS = vocabulary(
    "because since shows show showed shown measured observed according given evidence data log logs confirms confirmed "
    "found says said reports returns"
)
_VERIFYING = vocabulary(
    "verify verified verifying check checked checking test tests tested testing confirm confirms confirmed validate "
    "validated measure measured benchmark reproduce reproduced double-check"
)
_WEIGHING = vocabulary(
    "alternative alternatives alternatively option options instead versus vs compare compared otherwise"
)
_ENGLISH = vocabulary("the is are be and of to that this it we i for with not about have should but")
# Words about thinking itself, which fit any problem. A step that has little else is filler.
_FILLER = terms_of(
    vocabulary(
        "think thought consider reflect ponder analyze analyse analysis examine explore evaluate assess review look "
        "understand weigh reason continue proceed move keep make take go come work try see seem ensure sure step next "
        "first further forward deep deeply careful thorough overall general important relevant key good best right "
        "possible potential various different many several all every each some other another any not no up into out "
        "through over before after problem issue question task matter thing aspect factor angle side perspective "
        "approach way idea point detail picture situation context implication solution answer result progress plan "
        "account mind time everything something therefore thus conclusion conclude final complex interesting clear "
        "part"
    )
    | _GROUNDS
    | _VERIFYING
    | _WEIGHING
)
_SPECIFIC_TERMS = 2
_FIGURE = re.compile(r"[0-9]+(?:(?:/| of )[0-9]+)?([.):、](?![0-9]))?")
_COUNTED = vocabulary("step thought point aspect part angle factor number iteration round pass")
_READ_LENGTH = 4000


class Quality(msgspec.Struct):
    logical_consistency: float
    evidence_support: float
    completeness: float


class Scores(msgspec.Struct):
    coherence: float
    quality: Quality
    assessment: str
    advice: list[str]


def score(trace: Trace, findings: Sequence[Finding]) -> Work[Scores]:
    """`findings` are those that count against the reasoning."""
    grounds: list[float] = []
    substance: list[float] = []
    stated: list[float] = []
    verifies = weighs = concludes = False
    unread = 0
    for passage in trace.passages:
        yield
        if not trace.stands(passage.place):
            continue
        step = passage.step
        is_concrete = _is_concrete(step.text[:_READ_LENGTH])
        in_english = is_english(passage)
        is_filler = in_english and not is_concrete and not _is_specific(passage)
        words = frozenset() if is_filler else passage.words
        has_grounds = is_concrete or step.type in ("evidence", "observation") or not _GROUNDS.isdisjoint(words)
        grounds.append(1 if has_grounds else 0 if in_english else UNREAD)
        substance.append(0 if is_filler else 1 if in_english or is_concrete else UNREAD)
        unread += not in_english
        weighs = weighs or step.alternatives > 0 or step.branch != TRUNK or not _WEIGHING.isdisjoint(words)
        if not is_filler:
            concludes = concludes or passage.concludes
            verifies = verifies or step.type == "verification" or not _VERIFYING.isdisjoint(words)
        stated += [] if step.confidence is None else [step.confidence]
    is_read = unread * 2 < len(grounds)

    count = Counter(finding.kind for finding in findings)
    errors = sum(count[kind] for kind in ERROR_KINDS)
    consistency = ERROR_FACTOR**errors
    evidence = fmean(grounds) * LAPSE_FACTOR ** sum(count[kind] for kind in biases.KINDS)
    parts = [part or (0 if is_read else UNREAD) for part in (concludes, verifies, weighs)]
    completeness = fmean(parts) * LAPSE_FACTOR ** count["open_branch"]
    merit = 0.2 + 0.3 * fmean(substance) + 0.3 * evidence + 0.2 * completeness
    coherence = consistency * LAPSE_FACTOR ** (len(findings) - errors) * merit

    # That a step tests, weighs or grounds nothing cannot be told from the words that it lacks, so no advice says so.
    advice = []
    if is_read and len(substance) > 2 and fmean(substance) < 0.5:
        advice.append("Most steps say nothing specific. Give facts, measurements or reasons.")
    if is_read and not concludes and not trace.completed:
        advice.append("State a conclusion.")
    quality = Quality(round(consistency, 2), round(evidence, 2), round(completeness, 2))
    assessment = _assessment(stated, coherence) if is_read else "The rules read only the sums and repeats of this text."
    return Scores(round(coherence, 2), quality, assessment, advice)


def _is_concrete(text: str) -> bool:
    """Whether it has a name from code, or a figure that does not merely number a step or an item."""
    if "`" in text or "_" in text:
        return True
    for figure in _FIGURE.finditer(text):
        before = text[max(figure.start() - 30, 0) : figure.start()].rpartition("\n")[2].lower().split()
        words = [word for each in before if (word := each.strip("*#-("))]
        is_label = figure[1] and len(words) <= 1
        if not is_label and _COUNTED.isdisjoint(words[-1:]):
            return True
    return False


def _is_specific(passage: Passage) -> bool:
    terms = (term for term in passage.terms if term not in _FILLER and not term[0].isdigit())
    return len(list(islice(terms, _SPECIFIC_TERMS))) == _SPECIFIC_TERMS


def is_english(passage: Passage) -> bool:
    start = passage.step.text[:_READ_LENGTH]
    if len(start.encode("utf-8", "replace")) > 1.3 * len(start):
        return False  # Most of its letters are of another script.
    return not _ENGLISH.isdisjoint(passage.words) or passage.terms <= _FILLER


def _assessment(stated: list[float], coherence: float) -> str:
    if not stated:
        return "The steps state no confidence."
    mean = fmean(stated)
    verdict = (
        "is higher than the text supports" if mean - coherence > OVERSTATED else "is not above what the text supports"
    )
    return f"The mean stated confidence, {mean:.2f}, {verdict} ({coherence:.2f})."
