"""The connections to one Redis server, with automatic pipelining.

Whatever is asked in one turn of the event loop goes out in one write, whichever tenants ask. Redis answers a
connection in order, so commands that would hold others up travel in lanes of their own: writes that wait for replicas,
and commands that carry or fetch much data.
"""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any

from redis import exceptions

from thoughtline.store.redis.connection import Command, Connection, pack

CONNECTIONS_A_LANE = 4
BATCH = 32
"""So many requests are sent without waiting for the turn to end, so that Redis works while the worker does."""
EAGER_BYTES = 2**13
"""So is a request of this size, which is a whole batch of writes."""
MAX_WAITING = 4096
"""Requests in one lane that wait for a connection."""

_Waiter = tuple[asyncio.Future[list[Any]], int]
"""Where a request's replies go, and how many they are."""


class Overloaded(Exception):
    """Too many commands are waiting for a connection."""


class Pool:
    """Also a circuit breaker: once the server is silent, every command fails at once until a probe is answered."""

    def __init__(self, connect: Callable[[], Connection], waits: Callable[[], list[Command]]) -> None:
        """`waits` gives the commands that end each batch of replicated writes."""
        self.connect = connect
        self.answers = 0
        self.probe: Connection | None = None
        self.lanes = (Lane(self, list), Lane(self, list)), (Lane(self, waits), Lane(self, waits))
        """Indexed by whether a request waits for replicas, and then by whether it is bulky."""

    def hang_up(self) -> None:
        """Closes the idle connections, which have probably gone the way of one that has just failed."""
        for lane in self._all_lanes():
            lane.hang_up()

    def close(self) -> None:
        if self.probe:
            self.probe.close()
        for lane in self._all_lanes():
            lane.close()

    def trip(self) -> None:
        for lane in self._all_lanes():
            lane.fail_waiting(TimeoutError())
            lane.hang_up()
        if not self.probe:
            self.probe = self.connect()
            self.probe.send(pack(("PING",)), 1, self._hear_probe)

    def _hear_probe(self, outcome: object) -> None:
        """Even a refused connection will do: all that matters is that commands no longer hang."""
        probe, self.probe = self.probe, None
        if probe:
            probe.close()
        if isinstance(outcome, TimeoutError):
            self.trip()

    def _all_lanes(self) -> tuple["Lane", ...]:
        return *self.lanes[False], *self.lanes[True]


class Lane:
    """Each of its connections carries one batch at a time. While all are busy, the next batch keeps growing."""

    def __init__(self, pool: Pool, trailer: Callable[[], list[Command]]) -> None:
        self._pool = pool
        self._trailer = trailer
        self._loop = asyncio.get_running_loop()
        self._idle: list[Connection] = []
        self._busy: dict[Connection, list[_Waiter]] = {}
        self._packed: list[bytes] = []
        self._waiters: list[_Waiter] = []
        self._count = 0

    def ask(self, packed: bytes, count: int) -> asyncio.Future[list[Any]]:
        """The replies to `count` packed commands, followed by those to the trailer of their batch."""
        waiting = len(self._waiters)
        if not waiting:
            if self._pool.probe:
                raise TimeoutError
            self._loop.call_soon(self._flush)
        elif waiting >= MAX_WAITING:
            raise Overloaded
        answer: asyncio.Future[list[Any]] = self._loop.create_future()
        self._packed.append(packed)
        self._waiters.append((answer, count))
        self._count += count
        if waiting + 1 == BATCH or len(packed) > EAGER_BYTES:
            self._flush()
        return answer

    def fail_waiting(self, error: Exception) -> None:
        _fail(self._waiters, error)
        self._packed, self._waiters, self._count = [], [], 0

    def hang_up(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def close(self) -> None:
        self.fail_waiting(exceptions.ConnectionError("The connection was closed"))
        self.hang_up()
        for connection in list(self._busy):
            connection.close()

    def _flush(self) -> None:
        if not self._waiters or len(self._busy) == CONNECTIONS_A_LANE:
            return
        while (connection := self._idle.pop() if self._idle else self._pool.connect()).is_closed:
            pass
        packed, count, trailer = self._packed, self._count, self._trailer()
        self._busy[connection] = self._waiters
        self._packed, self._waiters, self._count = [], [], 0
        if trailer:
            packed += map(pack, trailer)
        receiver = partial(self._receive, connection, count, self._pool.answers)
        connection.send(b"".join(packed), count + len(trailer), receiver)

    def _receive(self, connection: Connection, count: int, answers: int, replies: list[Any] | Exception) -> None:
        waiters = self._busy.pop(connection, None)
        if waiters is None:
            connection.close()  # It was idle, and has been lost or has said something that nobody asked for.
        elif isinstance(replies, Exception):
            _fail(waiters, replies)
            if isinstance(replies, TimeoutError) and self._pool.answers == answers:
                self._pool.trip()
        else:
            self._pool.answers += 1
            self._idle.append(connection)
            start, trailer = 0, replies[count:]
            for answer, size in waiters:
                if not answer.done():
                    answer.set_result(replies[start : start + size] + trailer)
                start += size
        if self._waiters:
            self._flush()


def _fail(waiters: list[_Waiter], error: Exception) -> None:
    for answer, _ in waiters:
        if not answer.done():
            answer.set_exception(error)
