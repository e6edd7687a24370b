"""A session as a document. Each format writes one thought at a time, so no session has to fit in memory."""

import asyncio
import re
import time
from collections.abc import AsyncIterable, AsyncIterator, Iterable
from typing import ClassVar, Literal, Protocol
from urllib.parse import quote

from thoughtline.exports.json import Json
from thoughtline.exports.markdown import Markdown
from thoughtline.exports.mermaid import Mermaid
from thoughtline.thinking.summary import Summary
from thoughtline.thinking.thought import Entry

Format = Literal["markdown", "mermaid", "json"]

NAME_CHARACTERS = 50
_WORD = r"[^\W_]+"

TURN_SECONDS = 0.002
"""An export yields to the event loop whenever it has rendered for this long."""


class Document(Protocol):
    media_type: ClassVar[str]
    extension: ClassVar[str]

    def __init__(self, summary: Summary) -> None: ...

    def opening(self) -> bytes: ...

    def step(self, entry: Entry) -> bytes: ...

    def closing(self) -> bytes: ...


DOCUMENTS: dict[Format, type[Document]] = {"markdown": Markdown, "mermaid": Mermaid, "json": Json}


def disposition(summary: Summary, document: Document) -> bytes:
    """A `Content-Disposition` that names the file by the session's title and the start of its id (RFC 6266)."""

    def name(word: str) -> str:
        words = "-".join(re.findall(word, summary.title.lower()))[:NAME_CHARACTERS].rstrip("-")
        return f"{words}-{summary.session_id[:11]}.{document.extension}".lstrip("-")

    # `curl -OJ` reads only the first name, which must be ASCII.
    return f"attachment; filename=\"{name('[a-z0-9]+')}\"; filename*=UTF-8''{quote(name(_WORD))}".encode()


async def render(document: Document, chunks: AsyncIterable[Iterable[Entry]]) -> AsyncIterator[bytes]:
    yield document.opening()
    async for entries in chunks:
        parts, deadline = [], time.monotonic() + TURN_SECONDS
        for entry in entries:
            parts.append(document.step(entry))
            if time.monotonic() > deadline:
                await asyncio.sleep(0)
                deadline = time.monotonic() + TURN_SECONDS
        yield b"".join(parts)
    yield document.closing()
