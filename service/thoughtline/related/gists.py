"""Makes and keeps a session's gist: the trace of its problem, and of its conclusion or else its last thought.

A gist is made when a search first needs it, never by an append, and is stored with the session for other nodes.
"""

import re
from collections.abc import Generator, Sequence
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from thoughtline.memory import words
from thoughtline.memory.trace import Trace, tracing
from thoughtline.store import damage
from thoughtline.store.sessions.history import History
from thoughtline.store.sessions.session import Session
from thoughtline.thinking.title import prose_lines

if TYPE_CHECKING:
    from thoughtline.memory.embedder import Embedder

_ENOUGH_CHARACTERS, _MOST_CHARACTERS = 160, 300
"""Reading further finds few more sessions, and each 100 characters take a millisecond to embed."""
_READ_CHARACTERS = 2000
_PLAN = re.compile(
    r"\n\n.{0,40}(?:\b(?:plan|steps|approach|need to|should|will)|计划|步骤)\W{0,3}[:：]\W{0,3}\n", re.IGNORECASE
)
_SHARES = bytes([255, 128])
"""In the vector of a session as a whole, the problem counts twice as much as its outcome."""

_decode = msgspec.msgpack.Decoder(Trace).decode


def prose(thought: str, enough: int = _ENOUGH_CHARACTERS) -> str:
    """The lines of a thought that say what it is about, up to the one that reaches `enough` characters.

    A plan is left out. It would fit any task, and would make them all look alike.
    """
    text, start = "", thought.lstrip()[:_READ_CHARACTERS]
    for line in list(prose_lines(_PLAN.split(start, 1)[0])) or prose_lines(start):
        text = f"{text} {line}".lstrip()
        if len(text) >= enough:
            break
    return (text or thought.strip())[:_MOST_CHARACTERS]


async def passages(history: History, session: Session) -> list[str]:
    """The prose of a session's problem and of its outcome. It is empty if there is no thought that can be read."""
    head = session.head
    steps = dict.fromkeys([head.opening] if head.conclusion else [head.opening, head.last]) if head.steps else {}
    with damage.skipped(head.id):
        texts = [entry.thought for entry in await history.at(session, list(steps))]
        return [prose(text) for text in [*texts, *([head.conclusion] if head.conclusion and head.steps > 1 else [])]]
    return []


def making(id: str, written: int, texts: Sequence[str], embedder: "Embedder | None") -> Generator[None, None, Trace]:
    """Makes a gist in short steps. It records `written`, the time of the last write, to show when it is outdated."""
    # The vector of a passage in a language that the model cannot read would be noise.
    read = [text for text in texts if embedder and embedder.reads(words.language(text))]
    trace = yield from tracing("\n".join(texts), embedder if read else None, read)
    model, shares = embedder.fingerprint if embedder else "", _SHARES[: len(read)]
    return replace(trace, id=id, timestamp=written // 1000, arrival=written, model=model, shares=shares)


def encode(gist: Trace) -> bytes:
    return msgspec.msgpack.encode(gist)


def decode(stored: bytes) -> Trace | None:
    try:
        return _decode(stored)
    except ValueError:
        return None
