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

_ENOUGH_CHARACTERS, _MOST_CHARACTERS = 80, 500
_READ_CHARACTERS = 2000
_PLAN = re.compile(
    r"\n\n.{0,40}(?:\b(?:plan|steps|approach|need to|should|will)|计划|步骤)\W{0,3}[:：]\W{0,3}\n", re.IGNORECASE
)
_SHARES = bytes([255, 170])
"""The problem counts for more than its outcome."""

_decode = msgspec.msgpack.Decoder(Trace).decode


def opening(thought: str) -> str:
    """What a thought is about. The plan that often follows would fit any task, and would make them all look alike."""
    text, start = "", thought.lstrip()[:_READ_CHARACTERS]
    for line in list(prose_lines(_PLAN.split(start, 1)[0])) or prose_lines(start):
        text = f"{text} {line}".lstrip()
        if len(text) >= _ENOUGH_CHARACTERS:
            break
    return (text or thought.strip())[:_MOST_CHARACTERS]


async def passages(history: History, session: Session) -> list[str]:
    """Empty if the session has no thought, or cannot be read."""
    head = session.head
    steps = dict.fromkeys([head.opening] if head.conclusion else [head.opening, head.last]) if head.steps else {}
    with damage.skipped(head.id):
        texts = [entry.thought for entry in await history.at(session, list(steps))]
        return [opening(text) for text in [*texts, *([head.conclusion] if head.conclusion and head.steps > 1 else [])]]
    return []


def making(id: str, written: int, texts: Sequence[str], embedder: "Embedder | None") -> Generator[None, None, Trace]:
    """`written` marks which state of the session it shows."""
    text = "\n".join(texts)
    # Vectors of a language that the model cannot read would never be used.
    reader = embedder if embedder and embedder.reads(words.language(text)) else None
    trace = replace((yield from tracing(text, reader, texts)), model=embedder.fingerprint if embedder else "")
    return replace(trace, id=id, timestamp=written // 1000, arrival=written, shares=_SHARES[: len(texts)])


def encode(gist: Trace) -> bytes:
    return msgspec.msgpack.encode(gist)


def decode(stored: bytes) -> Trace | None:
    try:
        return _decode(stored)
    except ValueError:
        return None
