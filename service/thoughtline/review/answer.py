"""Reads the model's answer, which is untrusted: only a few short findings that quote their steps get through."""

import contextlib
import json
import re
from collections.abc import Sequence
from typing import Any

import msgspec

from thoughtline.reasoning.finding import Finding, excerpt
from thoughtline.reasoning.prose import shortened
from thoughtline.review.transcript import ShownStep

KINDS = ("no_progress", "unsupported_claim", "wrong_claim", "contradiction", "risky_action")
MOST_FINDINGS = 5
MESSAGE_LENGTH = 300
# How many of the model's findings are read, and at how many positions in its answer the JSON is looked for.
_MOST_READ = 50
_MOST_TRIED = 5

_FINDINGS_START = re.compile(r'\{\s*"findings"')


def _object(**properties: object) -> dict[str, object]:
    """OpenAI's strict mode wants every property to be required, and no others to be allowed."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


_TEXT = {"type": "string"}
_FINDING = _object(kind={**_TEXT, "enum": KINDS}, step={"type": "integer"}, quote=_TEXT, message=_TEXT)
SCHEMA = _object(findings={"type": "array", "items": _FINDING})


class _Claimed(msgspec.Struct):
    kind: str
    step: int
    quote: str
    message: str


def findings_in(answer: str, steps: Sequence[ShownStep]) -> list[Finding] | None:
    """The findings that hold up, in order of steps. None if the answer has no list of findings at all."""
    claims = _listed(answer)
    if claims is None:
        return None
    texts = {step.step: step.text for step in steps}
    kept: dict[tuple[int, str], Finding] = {}
    for claim in claims[:_MOST_READ]:
        if len(kept) < MOST_FINDINGS and (finding := _checked(claim, texts)):
            kept.setdefault((finding.step, finding.kind), finding)
    return [kept[key] for key in sorted(kept)]


def _listed(answer: str) -> list[Any] | None:
    """The JSON may be fenced, or follow the model's reasoning, which may hold drafts. So the last one counts."""
    if not answer.lstrip().startswith("{"):
        answer = answer.rpartition("</think>")[2].partition("<think>")[0]
    starts = [found.start() for found in _FINDINGS_START.finditer(answer)][::-1][:_MOST_TRIED]
    for start in (*starts, max(answer.find("{"), 0)):
        with contextlib.suppress(ValueError, RecursionError):
            value, _ = json.JSONDecoder(strict=False).raw_decode(answer, start)
            if isinstance(value, dict) and isinstance(value.get("findings"), list):
                return list(value["findings"])
    return None


def _checked(value: object, texts: dict[int, str]) -> Finding | None:
    try:
        claim = msgspec.convert(value, _Claimed, strict=False)
    except ValueError:
        return None
    kind = re.sub(r"[ -]", "_", claim.kind.strip().lower())
    quote = _passage(claim.quote, texts.get(claim.step, ""))
    message = "".join(filter(str.isprintable, " ".join(claim.message[: 2 * MESSAGE_LENGTH].split())))
    if kind not in KINDS or not quote or not message:
        return None
    return Finding(kind, claim.step, excerpt(quote), shortened(message, MESSAGE_LENGTH), "model")


def _passage(quote: str, text: str) -> str:
    """The quote as it stands in the text, where only its spacing may differ. Empty if it is not there."""
    wanted, words = " ".join(quote.split()), " ".join(text.split())
    start = words.find(wanted)
    if start < 0 or not any(map(str.isalnum, wanted)):
        return ""
    # Both texts have the same characters apart from space, so counting those finds the place.
    places = [at for at, character in enumerate(text) if not character.isspace()]
    first = start - words.count(" ", 0, start)
    return text[places[first] : places[first + len(wanted) - wanted.count(" ") - 1] + 1]
