"""Splits text into the terms that recall matches on."""

import re
import threading
import unicodedata
import zlib

import snowballstemmer

# Han, kana, Hangul, Thai, Lao, Myanmar and Khmer: scripts whose words are not set apart by spaces, or carry particles.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
# `\w` leaves out the vowel signs of Indic scripts, which would cut their words to pieces.
_LETTER = rf"(?:[^\W{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_RUN = re.compile(rf"([{_UNSPACED}]+)|({_LETTER}+)(?:['’](?:s|t|d|m|re|ve|ll)\b)?")
_BOUNDARY = re.compile(r"_+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\D)(?=\d)|(?<=\d)(?=\D)")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W_])_(?=[^\W_])")
_OPENER = re.compile(r"([^\W\d_]+)(:\s|：)?")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？\n])")
_ACCENT = re.compile("[\u0300-\u036f]")

_COMMON = frozenset(
    """a about above after again all also am an and any are aren as at be because been before being below between both
    but by can could couldn did didn do does doesn doing don down during each few for from further had hadn has hasn
    have haven having he her here hers herself him himself his how i if in into is isn it its itself just me might more
    most must my myself no nor not now of off on once only or other our ours ourselves out over own same shall she
    should shouldn so some such than that the their theirs them themselves then there these they this those through to
    too under until up us very was wasn we were weren what when where which while who whom whose why will with would
    wouldn you your yours yourself""".split()  # noqa: SIM905
)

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
        self.english = snowballstemmer.stemmer("english")


_stemmers = _Stemmers()


def terms(text: str) -> list[str]:
    """The text's telling terms; failing those, its common words, or its symbols."""
    return telling_terms(text) or words(text) or text.split()


def telling_terms(text: str) -> list[str]:
    """The stems of all but the commonest English words, in order."""
    return list(
        _stemmers.english.stemWords([_IRREGULAR.get(word, word) for word in words(text) if word not in _COMMON])
    )


def code(term: str) -> int:
    """A number that stands for a term, so that an index needs no vocabulary."""
    return zlib.crc32(term.encode())


def opener(text: str) -> tuple[str, bool]:
    """The first word, and whether a colon makes it a label."""
    found = _OPENER.search(text)
    return (found[1].casefold(), bool(found[2])) if found else ("", False)


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


def spelled_out(text: str) -> str:
    """The text with its identifiers as separate words."""
    return _HUMP.sub(" ", text)


def words(text: str) -> list[str]:
    """Words without case or accents. An identifier gives itself and its parts; unspaced text, each character pair."""
    found: list[str] = []
    for unspaced, word in runs(text):
        if unspaced:
            # One Han character can be a whole word; one letter of the other scripts cannot.
            found += [sign for sign in unspaced if "\u3400" <= sign <= "\u9fff" or len(unspaced) == 1]
            found += [unspaced[at : at + 2] for at in range(len(unspaced) - 1)]
        elif word.isalpha() and (word.islower() or word.istitle()):
            found.append(word.casefold())
        else:
            parts = [part.casefold() for part in _BOUNDARY.split(word) if part]
            found += ["".join(parts), *parts] if len(parts) > 1 else parts
    return found


def runs(text: str) -> list[tuple[str, str]]:
    """Each stretch of unspaced script as `(stretch, "")`, and each other word as `("", word)`."""
    return _RUN.findall(unaccented(text))


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
