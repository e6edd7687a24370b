"""JSON-RPC over a pair of pipes, one message a line: reads them, runs each as a task, and writes the answers."""

import asyncio
import contextlib
import threading
from collections.abc import Callable, Coroutine, Iterator
from typing import Any, BinaryIO

from thoughtline.mcp import jsonrpc, messages
from thoughtline.mcp.jsonrpc import ProtocolError
from thoughtline.mcp.messages import EDGE_BYTES, Message

MAX_IN_FLIGHT = 256
"""While this many requests are running, further lines wait in the pipe."""


class Lines:
    def __init__(
        self, output: BinaryIO, max_bytes: int, handle: Callable[[Message, bytes], Coroutine[Any, Any, None]]
    ) -> None:
        """`handle` gets each message, with the line that it came in."""
        self._output = output
        self._max_bytes = max_bytes
        self._handle = handle
        self._requests: dict[asyncio.Task[None], Message] = {}
        self._room = threading.Semaphore(MAX_IN_FLIGHT)
        self._ended = asyncio.Event()

    async def serve(self, source: BinaryIO, endless: str | None = None) -> None:
        """Returns once the input has ended and every request has its answer, except those of the method `endless`."""
        # A thread reads the input, since no event loop can wait on a file, or on a pipe under Windows.
        threading.Thread(target=self._read, args=(source, asyncio.get_running_loop()), daemon=True).start()
        await self._ended.wait()
        if due := [task for task, sent in self._requests.items() if sent.method != endless]:
            await asyncio.wait(due)

    def send(self, *lines: bytes) -> None:
        try:
            self._output.writelines([line + b"\n" for line in lines if line])
            self._output.flush()
        except OSError:
            self._ended.set()

    def _read(self, source: BinaryIO, loop: asyncio.AbstractEventLoop) -> None:
        with contextlib.suppress(RuntimeError):  # The loop closes first if the client stops reading.
            try:
                for line in _lines(source, self._max_bytes):
                    self._room.acquire()
                    loop.call_soon_threadsafe(self._take, line)
            finally:
                loop.call_soon_threadsafe(self._ended.set)

    def _take(self, line: bytes | ProtocolError) -> None:
        try:
            if isinstance(line, ProtocolError):
                raise line
            sent = messages.parse(line)
        except ProtocolError as error:
            self.send(error.answer())
            return self._room.release()
        if (id := cancelled_by(sent)) is not None:
            for task in [task for task, request in self._requests.items() if request.id == id]:
                task.cancel()
        task = asyncio.create_task(self._handle(sent, line))
        self._requests[task] = sent
        return task.add_done_callback(self._finish)

    def _finish(self, task: asyncio.Task[None]) -> None:
        del self._requests[task]
        self._room.release()


def cancelled_by(sent: Message) -> int | str | None:
    """The id of the request that a message cancels, if it cancels one."""
    id = sent.given.get("requestId") if sent.method == "notifications/cancelled" else None
    return id if type(id) in (int, str) else None


def _lines(source: BinaryIO, limit: int) -> Iterator[bytes | ProtocolError]:
    """Each line that is not blank. One that is too long is skipped, and never held whole."""
    while line := source.readline(limit + 1):
        if len(line) <= limit or line.endswith(b"\n"):
            if not line.isspace():
                yield line
            continue
        end = line
        while not end.endswith(b"\n") and (more := source.readline(limit)):
            end = end[-EDGE_BYTES:] + more
        text = f"The message is over {limit} bytes (THOUGHTLINE_MAX_BODY_BYTES). Send less."
        yield jsonrpc.invalid(text, messages.id_at_edge(line, end))
