"""Splits text into the terms that recall matches on."""

import math
import re
import unicodedata
import zlib

from thoughtline.memory import languages

MAX_PASSAGES = 8

# Han, kana, Hangul, Thai, Lao, Myanmar and Khmer: scripts whose words are not set apart by spaces, or carry particles.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
# `\w` leaves out the vowel signs of Indic scripts, which would cut their words to pieces.
_LETTER = rf"(?:[^\W{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
# The signs of C++ and F# are part of their names.
_RUN = re.compile(rf"([{_UNSPACED}]+)|([A-Za-z](?:\+\+|#)(?![A-Za-z])|{_LETTER}+)(?:['’](?:s|t|d|m|re|ve|ll)\b)?")
_BOUNDARY = re.compile(r"_+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\D)(?=\d)|(?<=\d)(?=\D)")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W_])_(?=[^\W_])")
_OPENER = re.compile(r"([^\W\d_]+)(:\s|：)?")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？\n])")
# The Russian "й" is a letter of its own, by which the stemmer knows many endings.
_ACCENT = re.compile("(?!(?<=[иИ])\u0306)[\u0300-\u036f]")


def terms(text: str, language: str = languages.ENGLISH) -> list[str]:
    """The stems of the text's key words, in order."""
    return [languages.stem(word, language) for word in key_words(text, language)]


def key_words(text: str, language: str) -> list[str]:
    """The text's telling words; failing those, its common words, or its symbols."""
    found = words(text)
    return languages.telling(found, language) or found or text.split()


def telling_terms(text: str) -> list[str]:
    """The stems of all but the commonest English words, in order."""
    return [languages.stem(word, languages.ENGLISH) for word in languages.telling(words(text), languages.ENGLISH)]


def language(text: str) -> str:
    return languages.detect(words(text))


def code(term: str) -> int:
    """A number that stands for a term, so that an index needs no vocabulary."""
    return zlib.crc32(term.encode())


def opener(text: str) -> tuple[str, bool]:
    """The first word, and whether a colon makes it a label."""
    found = _OPENER.search(text)
    return (found[1].casefold(), bool(found[2])) if found else ("", False)


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


def passages(text: str) -> list[str]:
    """What is embedded of a text: each sentence, since one vector for several blurs them. Many go in groups."""
    found = sentences(text)
    size = math.ceil(len(found) / MAX_PASSAGES)
    return [" ".join(found[at : at + size]) for at in range(0, len(found), size)]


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
