"""A worker's open event streams: counts them, keeps them alive, and ends those that must not go on."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from thoughtline.access.gate import Gate
from thoughtline.caller import Identity
from thoughtline.errors import Code, Failure
from thoughtline.monitoring.tally import tally

HEARTBEAT_SECONDS = 15.0


@dataclass(eq=False, slots=True)
class OpenStream:
    identity: Identity
    end: Callable[[], None]
    beat: Callable[[], None] | None
    """Sends a heartbeat, for a stream that has none of its own."""
    beat_at: float = 0


class OpenStreams:
    def __init__(self) -> None:
        self.is_draining = False
        self._open: set[OpenStream] = set()
        self._by_tenant: Counter[str] = Counter()

    def of_tenant(self, tenant: str) -> int:
        return self._by_tenant[tenant]

    def check_room(self, identity: Identity) -> None:
        if self.is_draining:
            raise Failure(Code.UNAVAILABLE, "This node is stopping. Connect again.", retry_after=1)
        limit = identity.limits.tenant_streams
        if self._by_tenant[identity.tenant] >= limit:
            message = f"A tenant may have {limit} streams open on a node (THOUGHTLINE_TENANT_STREAMS). Close some."
            raise Failure(Code.RATE_LIMITED, message, retry_after=5)

    def add(self, stream: OpenStream) -> None:
        stream.beat_at = time.monotonic() + HEARTBEAT_SECONDS
        self._open.add(stream)
        tally.open_streams += 1
        self._by_tenant[stream.identity.tenant] += 1

    def remove(self, stream: OpenStream) -> None:
        self._open.remove(stream)
        tally.open_streams -= 1
        self._by_tenant[tenant := stream.identity.tenant] -= 1
        if not self._by_tenant[tenant]:
            del self._by_tenant[tenant]

    def drain(self) -> None:
        """Open streams would keep a server from ever stopping."""
        self.is_draining = True
        for stream in self._open:
            stream.end()

    async def check(self, gate: Gate) -> None:
        """Ends the streams whose credential has been revoked or has expired, and sends the heartbeats that are due.

        One pass over all of them costs far less than a timer and a task's wake-up for each.
        """
        streams, now = list(self._open), time.monotonic()
        for stream in streams:
            if stream.beat and stream.beat_at <= now:
                stream.beat_at = now + HEARTBEAT_SECONDS
                stream.beat()
        identities = {id(stream.identity): stream.identity for stream in streams}
        if ended := {key for key, identity in identities.items() if not await gate.is_still_valid(identity)}:
            for stream in streams:
                if id(stream.identity) in ended:
                    stream.end()
