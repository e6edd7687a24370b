"""Reads a URL's query into a struct. Unlike a JSON object, a query may repeat a name, and has nothing but text."""

from functools import cache
from typing import Any, TypeVar
from urllib.parse import parse_qsl

import msgspec

from thoughtline.cache import Cache
from thoughtline.caller import Caller
from thoughtline.decoding import decode, describe, json_type
from thoughtline.errors import Code, Failure, Problem
from thoughtline.thinking.address import SessionName

S = TypeVar("S", bound=msgspec.Struct)

CACHE_BYTES = 4 * 2**20
ENTRY_BYTES = 256
_KNOWN_EVERYWHERE = ("scope", "inferredscope", "sessionid", "tenant", "ticket")


class Names(msgspec.Struct, rename="camel", frozen=True):
    """What any request may say of its caller."""

    session_id: SessionName | None = None
    scope: SessionName | None = None
    inferred_scope: SessionName | None = None
    """From a command that runs in the user's repository."""

    def fill(self, caller: Caller) -> Caller:
        caller.session, caller.scope, caller.inferred_scope = self.session_id, self.scope, self.inferred_scope
        return caller


_names: Cache[bytes, Names] = Cache(CACHE_BYTES)


def pairs(query: bytes) -> list[tuple[str, str]]:
    try:
        return parse_qsl(query.decode(), keep_blank_values=True)
    except UnicodeDecodeError:
        raise Failure(Code.INVALID_INPUT, "The query must be UTF-8.") from None


def read(kind: type[S], query: bytes, *, strict: bool = False) -> S:
    """A field that is a list or a tuple gets every value of its parameter, and any other field the last.

    With `strict`, a parameter that `kind` lacks is refused, unless it begins with `_` or any route takes it.
    """
    is_list = _fields(kind)
    values: dict[str, Any] = {}
    unknown = []
    for name, value in pairs(query):
        key = _plain(name)
        if name.startswith("_") or key not in is_list:
            if not (name.startswith("_") or key in _KNOWN_EVERYWHERE):
                unknown.append(name)
        elif value and is_list[key]:
            values.setdefault(key, []).append(value)
        elif value:
            values[name] = value
    if strict and unknown:
        raise _unknown(kind, unknown[0][:100])
    return decode(kind, values)


def names(query: bytes) -> Names:
    """Cached, since a client sends the same query with every call."""
    found = _names.get(query)
    if found is None:
        _names.put(query, found := read(Names, query), len(query) + ENTRY_BYTES)
    return found


@cache
def _fields(kind: type[msgspec.Struct]) -> dict[str, bool]:
    """Whether each field is a list, by its plain name."""
    return {_plain(field.name): json_type(field.type) == "array" for field in describe(kind)}


def _plain(name: str) -> str:
    """The decoder takes a name in any case, and with or without separators."""
    return name.replace("_", "").replace("-", "").lower()


def _unknown(kind: type[msgspec.Struct], name: str) -> Failure:
    known = ", ".join(dict.fromkeys([*(field.name for field in describe(kind)), "scope"]))
    return Failure.of([Problem((name,), f"This route has no parameter {name!r}. Choose from: {known}.")])
