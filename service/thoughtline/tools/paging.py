"""Pages of results: by count for programs, and by size for models, which pay for each token."""

from collections.abc import Iterable
from typing import Annotated, Generic, TypeVar

import msgspec
from msgspec import Meta

from thoughtline.caller import Caller
from thoughtline.decoding import UNLISTED
from thoughtline.errors import bad_cursor

T = TypeVar("T")

DEFAULT_LIMIT = 100
MAX_LIMIT = 1000
MAX_BYTES = 4 * 2**20
MODEL_CHARACTERS = 40_000

Cursor = Annotated[Annotated[str, Meta(max_length=200)] | None, Meta(description="nextCursor of the last page")]
Limit = Annotated[Annotated[int, Meta(ge=1, le=MAX_LIMIT)] | None, UNLISTED]

_encode = msgspec.json.Encoder().encode


class Page(Generic[T]):
    def __init__(self, caller: Caller, limit: int | None) -> None:
        self.items: list[T] = []
        self.chunk = limit or DEFAULT_LIMIT
        """How many items are worth fetching at once."""
        self._for_model = caller.is_model
        self._limit = limit or (MAX_LIMIT if caller.is_model else DEFAULT_LIMIT)
        self._room = MODEL_CHARACTERS if caller.is_model else MAX_BYTES

    def fill(self, items: Iterable[T]) -> bool:
        """Takes the items that fit, but always one, and says whether there is room for more."""
        for item in items:
            encoded = _encode(item)
            self._room -= 1 + len(encoded.decode() if self._for_model else encoded)
            if self._room < 0 and self._for_model and self.items:
                return False
            self.items.append(item)
            if self._room < 0 or len(self.items) == self._limit:
                return False
        return True


def position(cursor: str | None) -> int | None:
    if cursor is None:
        return None
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) < 19):
        raise bad_cursor()
    return int(cursor)
