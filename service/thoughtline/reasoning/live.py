"""The checks that are cheap enough to run on each thought as it arrives: arithmetic and circling."""

import string
from itertools import islice
from zlib import crc32

from thoughtline.reasoning.checks import arithmetic, circling, total
from thoughtline.reasoning.finding import Finding, excerpt
from thoughtline.reasoning.prose import sentences
from thoughtline.reasoning.sums.screen import may_hold_wrong_sum

# These run on the event loop, so their work is capped. `analyze_reasoning` reads everything.
READ_LENGTH = 8192
READ_SENTENCES = 200
PARSE_LENGTH = 1200
_LEAST_COST = 60
MAX_SUMS = 3
READ_TOTALS = 3

_MARK = 4
_TRAIL = circling.WINDOW * _MARK

_PLAIN = bytes.maketrans(f"{string.ascii_uppercase}.,;:!?\n".encode(), f"{string.ascii_lowercase}       ".encode())


def check(text: str, step: int, trail: bytes) -> tuple[list[Finding], bytes]:
    """The findings on one thought, and the trail to pass with the next. A session starts with an empty trail.

    The trail holds a checksum of each recent thought, and is the same in every process.
    """
    utf8 = text.encode()
    findings = _wrong_sums(text, step) if may_hold_wrong_sum(text[:READ_LENGTH]) else []
    # A longer thought's totals are left to the analysis, since a list that is cut short would not add up.
    if len(text) <= READ_LENGTH and "\n" in text and total.states_total(text):
        findings += filter(None, islice(total.check_text(text, step), READ_TOTALS))
    letters = utf8.translate(_PLAIN).strip() if len(utf8) <= READ_LENGTH else utf8
    if letters.startswith((b"step", b"thought")) and len(letters) > circling.SHORT // 2:
        letters = letters.removeprefix(b"step").removeprefix(b"thought").lstrip(b"0123456789/# ")
    mark = crc32(letters).to_bytes(_MARK)
    if (times := trail.count(mark)) >= 2 and _stalls(trail, mark, times, text):
        message = f"You keep repeating this thought. {circling.ADVICE}"
        findings.append(Finding(circling.KIND, step, excerpt(text, 80), message))
    return findings, trail[_MARK - _TRAIL :] + mark


def _stalls(trail: bytes, mark: bytes, times: int, text: str) -> bool:
    if circling.is_bare_state(text):
        return trail.endswith(mark * 2)
    if trail.count(trail[-_MARK:]) >= 2 or mark * 2 in trail:
        return True
    return times >= circling.OFTEN and len(text) >= circling.SHORT


def _wrong_sums(text: str, step: int) -> list[Finding]:
    parts = list(islice(sentences(text[:READ_LENGTH]), READ_SENTENCES + 1))
    if len(text) > READ_LENGTH or len(parts) > READ_SENTENCES:
        del parts[-1:]  # it may have been cut short
    findings: list[Finding] = []
    budget = PARSE_LENGTH
    for sentence in parts:
        cost = max(len(sentence), _LEAST_COST)
        if cost <= budget and may_hold_wrong_sum(sentence):
            budget -= cost
            findings += arithmetic.check_sentence(sentence, step, {})
            if len(findings) == MAX_SUMS:
                break
    return findings
