"""Tells which language a text is in, and cuts its words down to their stems.

A script that one language dominates decides by itself. Languages in the Latin script are told apart by their commonest
words, and a text with too few of those counts as English.
"""

import re
import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import snowballstemmer

ENGLISH = "english"

_COMMON = {
    language: frozenset(words.split())
    for language, words in {
        ENGLISH: """a about above after again all also am an and any are aren as at be because been before being below
            between both but by can could couldn did didn do does doesn doing don down during each few for from further
            had hadn has hasn have haven having he her here hers herself him himself his how i if in into is isn it its
            itself just me might more most must my myself no nor not now of off on once only or other our ours ourselves
            out over own same shall she should shouldn so some such than that the their theirs them themselves then
            there these they this those through to too under until up us very was wasn we were weren what when where
            which while who whom whose why will with would wouldn you your yours yourself""",
        "french": """a au aux avec ce ces cette comment dans de des du elle en est et il ils je la le les mais ne nous
            on ou par pas pour pourquoi qu quand que quel quelle qui se sont sur un une vous""",
        "german": """am auf aus bei das dem den der des die ein eine einen es fur ich im in ist mit nach nicht sich sie
            sind und von wann warum was welche werden wie wir wird wo wurde zu zum zur""",
        "spanish": """a al como con cual cuando de del donde el en es esta estan la las lo los no para pero por que se
            son su un una y""",
        "portuguese": """a ao as com como da das de do dos e em esta foi mas na nao no o onde os para por qual quando
            que sao se um uma""",
        "italian": """a al che come con da dei del della delle di dove e gli i il in la le nel nella non per quale
            quando si sono su un una""",
        "dutch": """aan bij dat de die een en het hoe ik in is met naar niet om op te van voor waar wanneer wat we
            worden wordt zijn""",
        "swedish": "ar att av de den det en ett for fran har hur i inte jag med nar och om pa som till vad var vi",
        "polish": "ale co czy dla do gdzie i jak jest kiedy na nie o od oraz po przez sa sie to w z za ze",
        "russian": "а в где для за и из или к как какой когда кто мы на не но о от по почему с у что это я",
    }.items()
}
_SCRIPTS = {
    "russian": "\u0400-\u04ff",
    "greek": "\u0370-\u03ff",
    "armenian": "\u0530-\u058f",
    "arabic": "\u0600-\u06ff",
    "hindi": "\u0900-\u097f",
    "tamil": "\u0b80-\u0bff",
}
_OTHER_SCRIPT = "other"
_NOT_LATIN = re.compile("|".join([*(f"(?P<{name}>[{span}])" for name, span in _SCRIPTS.items()), r"[^\0-\u036f]"]))
_LEAST_COMMON_WORDS = 2
_LONGEST_WORD = 50

# A stemmer changes English endings only, so the common verbs and nouns that change inside are listed.
_IRREGULAR = {
    form: forms.split("/")[0]
    for forms in """become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught
    child/children choose/chose/chosen come/came draw/drew/drawn drive/drove/driven eat/ate/eaten fall/fell/fallen
    feel/felt find/found fly/flew/flown forget/forgot/forgotten freeze/froze/frozen get/got/gotten give/gave/given
    go/went/gone/goes grow/grew/grown hang/hung hear/heard hide/hid/hidden hold/held index/indices keep/kept
    know/knew/known lead/led learn/learnt lose/lost make/made man/men mean/meant meet/met pay/paid person/people
    ride/rode/ridden run/ran say/said see/saw/seen sell/sold send/sent sing/sang/sung sit/sat sleep/slept
    speak/spoke/spoken spend/spent stand/stood steal/stole/stolen swim/swam take/took/taken teach/taught tell/told
    think/thought throw/threw/thrown understand/understood wear/wore/worn win/won woman/women
    write/wrote/written""".split()  # noqa: SIM905
    for form in forms.split("/")[1:]
}


class _Stemmers(threading.local):
    """A Snowball stemmer keeps state, so each thread has its own."""

    def __init__(self) -> None:
        self._made: dict[str, Any] = {}

    def stem(self, language: str, word: str) -> str:
        if language not in self._made:
            self._made[language] = snowballstemmer.stemmer(language)
        return str(self._made[language].stemWord(word))


_stemmers = _Stemmers()


def detect(words: Sequence[str]) -> str:
    """The language of some words that have neither capitals nor accents."""
    scripts = [script for word in words if (script := _script(word))]
    if 2 * len(scripts) > len(words):
        return max(sorted(set(scripts)), key=scripts.count)
    distinct = set(words)
    counts = {language: len(common & distinct) for language, common in _COMMON.items()}
    likeliest = max(counts, key=counts.__getitem__)  # English is the first, so it wins a tie.
    return likeliest if counts[likeliest] >= _LEAST_COMMON_WORDS else ENGLISH


def telling(words: Sequence[str], language: str) -> list[str]:
    """All but the commonest words of `language`, and of English, which turns up in texts of every language."""
    common = _COMMON.get(language, frozenset())
    return [word for word in words if word not in common and word not in _COMMON[ENGLISH]]


@cache
def stemmer_version() -> str:
    """snowballstemmer hands its work to PyStemmer where that is installed. Both follow Snowball's version numbers."""
    from importlib.metadata import version

    package = "PyStemmer" if snowballstemmer.stemmer.__module__ == "Stemmer" else "snowballstemmer"
    return ".".join(version(package).split(".")[:2])


def stem(word: str, language: str) -> str:
    """The stem of a word in a text of `language`."""
    return _stem(word, language) if len(word) <= _LONGEST_WORD else word


@lru_cache(maxsize=2**14)
def _stem(word: str, language: str) -> str:
    if script := _script(word):
        return word if script == _OTHER_SCRIPT else _stemmers.stem(script, word)
    if language in (ENGLISH, _OTHER_SCRIPT, *_SCRIPTS):
        return _stemmers.stem(ENGLISH, _IRREGULAR.get(word, word))
    # Without its accents, an ending such as the French "-ées" comes off in two steps.
    return _stemmers.stem(language, _stemmers.stem(language, word))


def _script(word: str) -> str | None:
    found = None if word.isascii() else _NOT_LATIN.match(word)
    return (found.lastgroup or _OTHER_SCRIPT) if found else None
