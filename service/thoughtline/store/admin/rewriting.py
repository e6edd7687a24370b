"""Rewrites the thoughts of a live session. A stream's entries cannot be changed, so a new one is built beside it."""

import os
from collections.abc import Callable
from typing import Any

from thoughtline.store import schema
from thoughtline.store.admin import scripts
from thoughtline.store.damage import damaged
from thoughtline.store.sessions.session import Session
from thoughtline.store.store import Store
from thoughtline.store.tenant import tenant_of

CHUNK, CHUNK_CHARACTERS = 250, 2**18


def chunk_of(session: Session) -> int:
    """How many of a session's thoughts to read at once."""
    return max(1, min(CHUNK, CHUNK_CHARACTERS // (session.head.longest + 1)))


async def rewrite(store: Store, tenant: str, session: Session, change: Callable[[bytes], bytes]) -> None:
    """Puts each sealed entry through `change`, in order.

    The caller must check the result. A few thoughts that arrive at the last moment are copied as they are, and nothing
    changes if Redis loses the new stream, or if another rewrite of the session finishes first.
    """
    thoughts, chunk = session.stream, chunk_of(session)
    staged = schema.of(tenant).staging(session.head.id, os.urandom(8).hex())[-1]
    generation = int(await store.redis.call("HGET", session.hash, "generation") or 0)
    done = grown = 0
    outcome = "staged"
    try:
        while outcome in ("staged", "behind"):
            rows: list[Any] = await store.redis.call("XRANGE", thoughts, done + 1, "+", "COUNT", chunk)
            if rows and rows[-1][0] != b"%d-0" % (done + len(rows)):
                raise damaged(thoughts)
            steps = []
            for _, (_, version, _, sealed) in rows:
                steps.append(scripts.Row(version, change(sealed)))
                grown += len(steps[-1].entry) - len(sealed)
            outcome = await scripts.rewrite(
                store.redis,
                tenant=tenant_of(store, tenant),
                session=session.hash,
                thoughts=thoughts,
                staged=staged,
                generation=generation,
                before=done,
                last=len(rows) < chunk,
                grown=grown,
                rows=steps,
            )
            done += len(rows)
    finally:
        await store.redis.call("UNLINK", staged)
