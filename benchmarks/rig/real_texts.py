"""Generated thoughts with the shape of those that coding agents really send.

The median has 526 characters, a tenth are under 176 and a tenth over 1,300. 58% are in English, 31% in Chinese and the
rest in French. Lists are in 72% and make half of all characters; bold is in 34%, inline code in 13%, fences in 4% and
headings in 1%. Hardly any states an equation.
"""

import math
import random
from functools import cache
from typing import NamedTuple

from benchmarks.rig import texts

MEDIAN, LONGEST = 526, 3536
_SPREAD_BELOW, _SPREAD_ABOVE = (abs(math.log(tenth / MEDIAN)) / 1.2816 for tenth in (176, 1300))


class _Language(NamedTuple):
    preambles: tuple[str, ...]
    openings: tuple[str, ...]
    things: tuple[str, ...]
    verbs: tuple[str, ...]
    circumstances: tuple[str, ...]
    space: str = " "
    stop: str = "."

    def clause(self, rng: random.Random, marks: str = "") -> str:
        subject, *rest = map(rng.choice, (self.things, self.verbs, self.things, self.circumstances))
        return self.space.join([f"{marks}{subject}{marks}", *rest])


LANGUAGES = {
    "English": _Language(
        ("The user is asking me to find out why ", "Let me think step by step.\n\n", "", ""),
        texts.OPENINGS, texts.THINGS, texts.VERBS,
        tuple(each for each in texts.CIRCUMSTANCES if "`" not in each),
    ),
    "Chinese": _Language(
        ("用户要求我查明为什么", "让我仔细分析一下这个问题。\n\n", "", ""),
        (*[""] * 20, "也许", "我注意到", "因此", "接下来，"),
        ("缓存层", "重试逻辑", "这个索引", "计费任务", "Redis 连接池", "数据迁移脚本", "消息队列", "API 网关"),
        ("依赖于", "明显慢于", "必须等待", "会重复写入", "可以替代", "一直访问不到", "掩盖了"),
        ("，尤其在高负载时", "，重启之后更明显", "，从 2.4 版本开始", "，影响约 15% 的用户", "，日志里也是这样", ""),
        "", "。",
    ),
    "French": _Language(
        ("L'utilisateur veut savoir pourquoi ", ""),
        (*[""] * 20, "Peut-être que ", "Je remarque que ", "Donc "),
        ("le cache", "la boucle de réessai", "cet index", "la tâche de facturation", "l'analyseur", "la file"),
        ("dépend de", "est plus lent que", "doit attendre", "écrit deux fois dans", "pourrait remplacer"),
        ("sous charge", "après un redémarrage", "depuis la version 2.4", "pour 15 % des clients", "en fin de mois"),
    ),
}  # fmt: skip
_CODE = ("`config.yaml`", "`load_items()`", "`src/api/orders.ts`", "`max_retries`")
_FENCE = "\n```python\nfor item in cart.items:\n    total += price(item.id) * item.count\n```\n"


def real_thought(rng: random.Random, language: str, *, is_first: bool = False) -> str:
    words, deviation = LANGUAGES[language], rng.gauss()
    length = min(LONGEST, int(MEDIAN * math.exp(deviation * (_SPREAD_ABOVE if deviation > 0 else _SPREAD_BELOW))))
    has_list, has_bold, has_code, has_fence, has_heading = (rng.random() < p for p in (0.72, 0.34, 0.13, 0.04, 0.01))

    def sentence(marks: str = "") -> str:
        text = rng.choice(words.openings) + words.clause(rng, marks)
        return text[0].upper() + text[1:] + ("?" if rng.random() < 0.01 else words.stop) + words.space

    text = f"## {words.clause(rng)}\n\n" * has_heading
    preamble, bold = rng.choice(words.preambles) * is_first, "**" * has_bold
    text += preamble + words.clause(rng, bold) + words.stop + words.space if preamble else sentence(bold)
    text += f"{rng.choice(_CODE)} {words.clause(rng)}{words.stop}{words.space}" * has_code + _FENCE * has_fence
    if rng.random() < 0.002:
        text += texts.arithmetic(rng) + " "
    while len(text) < length * (0.15 if has_list else 0.95):
        text += sentence()
    if has_list:
        text, is_numbered, count = text.rstrip() + "\n", rng.random() < 0.5, 0
        while not count or len(text) < length * 0.85:
            count += 1
            text += f"\n{f'{count}.' if is_numbered else '-'} {words.clause(rng, bold)}"
        text += "\n\n"
        while len(text) < length * 0.95:
            text += sentence()
    return text.rstrip()


@cache
def real_thoughts() -> list[str]:
    """A prime count, so that a session does not meet the same text again each time a load comes round to it."""
    rng = random.Random(526)
    return [real_thought(rng, language) for language in rng.choices(list(LANGUAGES), (58, 31, 11), k=4099)]
