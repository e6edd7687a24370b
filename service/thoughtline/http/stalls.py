"""Writes long answers a piece at a time, and cuts off the readers that stop taking them.

A reader that has stalled holds the rest of its answer, and whatever that is being made from. So it gets a limited time,
and much less once its tenant's readers hold more than their share of `CROWDED_BYTES`. No further large
answer is made for such a tenant meanwhile, which bounds the memory however many readers it has.
"""

import asyncio
import time
from collections import Counter
from typing import NamedTuple

from starlette.requests import ClientDisconnect
from starlette.types import Send

from thoughtline.turns import FairQueue

PIECE_BYTES = 64 * 2**10
STALL_SECONDS = 30.0
CROWDED_BYTES = 32 * 2**20
CROWDED_STALL_SECONDS = 1.0


class _Write(NamedTuple):
    moved_at: float
    size: int
    tenant: str | None


class Stalls:
    def __init__(self, large_reads: FairQueue) -> None:
        self._large_reads = large_reads
        self._writes: dict[asyncio.Timeout, _Write] = {}
        self._checked_at = 0.0

    async def write(self, send: Send, data: bytes, tenant: str | None) -> None:
        """Sends a part of a body. Raises `ClientDisconnect` if its reader is cut off."""
        if len(data) > PIECE_BYTES and time.monotonic() > self._checked_at + CROWDED_STALL_SECONDS / 10:
            self.check()
        limit = asyncio.timeout(None)
        try:
            async with limit:
                for start in range(0, len(data), PIECE_BYTES):
                    self._writes[limit] = _Write(time.monotonic(), len(data), tenant)
                    piece = data[start : start + PIECE_BYTES]
                    await send({"type": "http.response.body", "body": piece, "more_body": True})
        except TimeoutError:
            raise ClientDisconnect from None
        finally:
            self._writes.pop(limit, None)
            if tenant in self._large_reads.paused:
                self.check()

    def check(self) -> None:
        self._checked_at = now = time.monotonic()
        held: Counter[str | None] = Counter()
        for write in self._writes.values():
            held[write.tenant] += write.size
        for limit, write in sorted(self._writes.items(), key=lambda item: item[1].moved_at):
            is_crowding = held[write.tenant] > CROWDED_BYTES / len(held)
            if now - write.moved_at > (CROWDED_STALL_SECONDS if is_crowding else STALL_SECONDS):
                held[write.tenant] -= write.size
                if not limit.expired():
                    limit.reschedule(0)
        self._large_reads.pause({tenant for tenant, size in held.items() if size > CROWDED_BYTES / len(held)})
