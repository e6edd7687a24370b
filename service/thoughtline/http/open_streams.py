"""A worker's open event streams: counts them, and ends those that must not go on."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from thoughtline.access.gate import Gate
from thoughtline.caller import Identity
from thoughtline.errors import Code, Failure
from thoughtline.monitoring.tally import tally

STALLED_CHECKS = 15
"""A reader that takes nothing for so many of the worker's checks is cut off. It can resume by id."""


@dataclass(eq=False, slots=True)
class OpenStream:
    identity: Identity
    end: Callable[[], None]
    stalled: int | None = None
    """For how many checks the current write has been waiting."""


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
        """Ends the streams whose reader has stalled, or whose credential has been revoked or has expired."""
        streams = list(self._open)
        identities = {id(stream.identity): stream.identity for stream in streams}
        ended = {key for key, identity in identities.items() if not await gate.is_still_valid(identity)}
        for stream in streams:
            if stream.stalled is not None:
                stream.stalled += 1
            if id(stream.identity) in ended or (stream.stalled or 0) > STALLED_CHECKS:
                stream.end()
