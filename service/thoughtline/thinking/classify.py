"""Gives a thought one of the nine types, and finds the sentence that earned it.

Only prose counts. A thought is often half list and code, and a stray "test" there says nothing about what the thought
does. This runs on every append, so it reads the opening sentence closely and only skims the rest.
"""

import re
from itertools import islice
from typing import Literal, cast

from thoughtline.reasoning.prose import shortened

ThoughtType = Literal[
    "question",
    "observation",
    "hypothesis",
    "verification",
    "insight",
    "conclusion",
    "refinement",
    "reflection",
    "analysis",
]
HIGHLIGHT_CHARACTERS = 300
READ_CHARACTERS = 4096
# A shorter sentence, such as "Aha!", says too little to be a highlight by itself.
_SHORT_SENTENCE = 16
# So many marks or cues are tried, which bounds the work on a text that is all code.
_MOST_TRIED = 30


class _Cues:
    """The cues of each type, as patterns that must stand between `before` and `after`."""

    def __init__(self, before: str, after: str, **cues: str) -> None:
        # `re` rejects an alternative by its first character only if it is in no group, so the search has no groups,
        # and a second pattern tells which type was found.
        self.pattern = re.compile(f"{before}(?:{'|'.join(cues.values())}){after}")
        self._named = re.compile(f"{before}(?:{'|'.join(f'(?P<{k}>{cue})' for k, cue in cues.items())}){after}")

    def type_of(self, found: re.Match[str]) -> ThoughtType:
        named = self._named.match(found.string, found.start())
        return cast(ThoughtType, named and named.lastgroup)


# A cue is a whole word, and not the start of a path or a name such as `test.py`, `check-in` or `verify()`.
_WORD_END = r"(?![\w/(=-]|\.\w)"
_FILLER = r"(?:now|ok|okay|so|next|first|then|finally|good|great|wait|hmm|actually|but|and|also|alors|maintenant)"
_INTENT = (
    r"(?:let me|let's|i(?:'ll|'ve|'m| have| am| will| should| need to| want to| must)?|time to|to|key|my)"
    r"(?: also| now| quickly)?"
)

# Cues that count at the start of the opening sentence, in English, French and Chinese.
_OPENERS = _Cues(
    rf"[ *_]*+(?:{_FILLER}[,.!:—]? )*(?:{_INTENT} )?",
    _WORD_END,
    question=r"(?:what|how|why|which) (?:is|are|was|were|do|does|did|can|could|should|would)(?! not)",
    observation=r"observations?|observed|found|findings?|looking at|reading|i(?: have|'ve)? (?:can see|see|saw|found)"
    r"|je (?:vois|constate|remarque)|constat",
    hypothesis=r"suppose|what if|my guess|it (?:could|might|may) be|this (?:could|might|may) be|je suppose",
    verification=r"verify|verifying|verified|verification|check|checking|checked|double-check(?:ing)?|sanity check"
    r"|test|testing|tested|validate|validating|confirm|confirming|confirmed|vérifi(?:ons|er|cation)",
    insight=r"now i (?:see|understand)|that explains|this explains|found it|je comprends",
    conclusion=r"(?:final )?(?:conclusions?|summary|answer|decision|recommendation|verdict)(?=\**(?: ?:|$))"
    r"|to (?:conclude|summari[sz]e|sum up)|in (?:summary|short)|thus|hence|overall|i recommend|donc|en résumé",
    refinement=r"refine|refining|refinement|improve|improving|improvement|revise|revising|revised|revision"
    r"|correction|simplify|simplifying|adjust|adjusting|better|a (?:better|simpler|cleaner)|affinons|améliorons",
    reflection=r"reflect|reflecting|reflection|looking back|stepping back|step back|reconsider|reconsidering"
    r"|rethink|on second thought|avec le recul",
)
# Cues that count anywhere in the opening sentence. The first one in it decides.
_PHRASES = _Cues(
    r" \**+",
    _WORD_END,
    observation=r"i (?:also )?noticed?|we noticed?|i observed?|we observed?|logs? shows?|output shows|trace shows",
    hypothesis=r"perhaps|maybe|hypothesis|hypotheses|i suspect|possible causes?|likely causes?|one possibility"
    r"|peut-être|hypothèses?",
    verification=r"to verify|should verify|must verify|to double-check|je vérifie|dois vérifier",
    insight=r"aha|insights?|i (?:just |now )?reali[sz]ed?|we reali[sz]ed?|turns out|je réalise",
    conclusion=r"therefore|in conclusion|i conclude|root cause is|the answer is|en conclusion",
    refinement=r"to refine|can improve|could improve|can be improved|can simplify|better approach",
    reflection=r"on reflection|in hindsight|in retrospect|thinking about|thought about",
)
# Chinese has no spaces to anchor a cue, so these count anywhere in the opening sentence.
_CHINESE = _Cues(
    "",
    "",
    observation="注意到|观察到|我看到|可以看到|我发现|日志显示|结果显示",
    hypothesis="也许|或许|假设|猜测|推测|怀疑|可能是|可能的原因|可能原因",
    verification="验证一下|来验证|我验证|需要验证|检查一下|确认一下|核对|复核",
    insight="意识到|原来|明白了|关键在于|洞察",
    conclusion="综上|总结|结论|总之|因此|最终方案|最终决定|根本原因是",
    refinement="改进|细化|完善|修正|进一步优化|优化一下|调整一下",
    reflection="反思|回顾|回头看|重新思考|重新审视|复盘",
)
# Cues that count at the start of a later sentence. Most thoughts end by naming the next thing to check or improve, so
# such words do not count there.
_LATER = _Cues(
    r"\.[ *]*+(?![-.\da-z])",
    "(?![a-ce-z_/-])",
    observation="I notice",
    hypothesis="Maybe|Perhaps|I suspect|My hypothesis|Peut-être|也许|或许",
    insight=r"Aha|I (?:now )?reali[sz]e|The key insight|Key insight|That explains|This explains|我意识到|原来",
    conclusion="Therefore|In conclusion|Conclusion|So the (?:root cause|answer)|En conclusion|综上|结论|因此",
)


_INLINE_CODE = re.compile(r"`[^`\n]*`")
# A line is not prose if it is indented, quoted, a fence, a row of a table or an item of a list.
_PROSE_LINE = r"^(?![-*+•]\s|[|>\s]|```|\d{1,3}(?:[.)]\s|[、）]|\.[^\x00-\x7f]))"
_starts_prose = re.compile(_PROSE_LINE, re.MULTILINE).match
_SENTENCE = r"(?:[^.!?\n。！？؟`]++|[.!?](?![\s*]|$)|`[^`\n]*`|`)*+[^\n]?"
_sentence = re.compile(_SENTENCE).match
_opening = re.compile(
    rf"""{_PROSE_LINE} [\#*]*+[ ]?
    (?:(?:Step|Thought)[ ]\d+(?:/\d+)?[:.]\**[ ])?
    (?:(?:Good|Great|OK|Okay|Right|Wait|Hmm|Interesting|Perfect)[.!]+[ ])?
    ({_SENTENCE})""",
    re.MULTILINE | re.VERBOSE,
).search
_QUESTION_MARK = re.compile(
    r"""\?(?<=[^\s?]\?) [?!]*+ ["'”’»)\]*_]*+ (?:\s|\Z)  # right after a word, and before a space
      | \?(?<=\w\s\?) [ \t\r]*+ $                        # after a space, as in French, where no operand follows
      | ？ | ؟
    """,
    re.VERBOSE | re.MULTILINE,
)


def classify(text: str, closing: bool = False) -> ThoughtType:
    """The type of a thought. A `closing` one, which ends its task, is a conclusion unless it asks something."""
    text = text.lstrip()[:READ_CHARACTERS]
    if closing and _question(text) is None:
        return "conclusion"
    return _judge(text)[0]


def highlight(text: str, kind: ThoughtType) -> str:
    """The sentence that makes a thought a `kind`, or the start of the thought if no sentence does.

    A conclusion runs on past its first sentence, and so does a sentence that only introduces what follows.
    """
    text = text.lstrip()
    found, start = _judge(text[:READ_CHARACTERS])
    if found != kind and (later := _later_cue(text[:READ_CHARACTERS], 0, kind)):
        found, start = later
    if found != kind or kind == "analysis":
        return shortened(text, HIGHLIGHT_CHARACTERS)
    sentence = cast(re.Match[str], _sentence(text, start, start + READ_CHARACTERS))[0].strip()
    runs_on = kind == "conclusion" or len(sentence) < _SHORT_SENTENCE or sentence[-1] not in ".!?。！？؟"
    return shortened(text[start:] if runs_on else sentence, HIGHLIGHT_CHARACTERS)


def _judge(text: str) -> tuple[ThoughtType, int]:
    """The type, and where the sentence that earned it starts."""
    opening = _opening(text)
    while opening and opening.start() and text.count("```", 0, opening.start()) % 2:
        fence_end = text.find("```", opening.start())
        opening = _opening(text, fence_end + 3) if fence_end >= 0 else None
    if opening is None:
        return "analysis", 0
    question = _question(text)
    if question is not None and question < opening.end():
        return "question", opening.start()
    sentence = f" {opening[1].lower()}"
    if "`" in sentence:
        sentence = _INLINE_CODE.sub("`", sentence)
    if found := _OPENERS.pattern.match(sentence):
        return _OPENERS.type_of(found), opening.start()
    if found := _PHRASES.pattern.search(sentence):
        return _PHRASES.type_of(found), opening.start()
    if not sentence.isascii() and (found := _CHINESE.pattern.search(sentence)):
        return _CHINESE.type_of(found), opening.start()
    if question is not None:
        return "question", 1 + max(text.rfind(end, 0, question) for end in ("\n", ". ", "。"))
    return _later_cue(text, opening.end() - 1) or ("analysis", 0)


def _question(text: str) -> int | None:
    """Where the first question mark of a sentence of prose is."""
    if "?" in text or "？" in text or "؟" in text:
        for mark in islice(_QUESTION_MARK.finditer(text), _MOST_TRIED):
            if _is_prose(text, mark.start()):
                return mark.start()
    return None


def _later_cue(text: str, start: int, wanted: ThoughtType | None = None) -> tuple[ThoughtType, int] | None:
    # With one mark for every end of a sentence, the pattern starts with a literal, which `re` finds far sooner.
    stops = text.replace("\n", ".").replace("。", ".")
    for _ in range(_MOST_TRIED):
        if not (found := _LATER.pattern.search(stops, start)):
            break
        start, kind = found.start() + 1, _LATER.type_of(found)
        if wanted in (None, kind) and _is_prose(text, start):
            return kind, start
    return None


def _is_prose(text: str, at: int) -> bool:
    """Whether the place is on a line of prose, and neither in a fence nor between backticks."""
    line = text.rfind("\n", 0, at) + 1
    return bool(_starts_prose(text, line)) and not (text.count("```", 0, line) % 2 or text.count("`", line, at) % 2)
