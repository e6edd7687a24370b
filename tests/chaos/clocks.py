"""Moves the wall clock of one program, through libfaketime. Its monotonic clock runs on, as in a real jump."""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

from tests.harness.servers import Server

S = TypeVar("S", bound=Server)

LIBRARY = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)


def lacking() -> str | None:
    return None if LIBRARY else "Clock jumps need the package faketime."


def adjustable(server: S) -> S:
    """Call it before the server starts."""
    if LIBRARY:
        _set(server, "+0")
        server.env |= {
            "LD_PRELOAD": str(LIBRARY),
            "FAKETIME_TIMESTAMP_FILE": str(server.folder / "clock"),
            "FAKETIME_CACHE_DURATION": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",
            "NO_FAKE_STAT": "1",
        }
        server.start = partial(_start_tidily, server, server.start)
    return server


@contextlib.contextmanager
def moved(server: Server, offset: str) -> Iterator[None]:
    """`offset` is such as "+365d" or "-2h". The server follows within two seconds."""
    _set(server, offset)
    try:
        yield
    finally:
        _set(server, "+0")


def _start_tidily(server: S, start: Callable[[], object]) -> S:
    """The library leaves two files in /dev/shm when its process is killed, and needs neither once that has started."""
    try:
        start()
    finally:
        for name in ("faketime_shm", "sem.faketime_sem"):
            Path(f"/dev/shm/{name}_{server.process.pid}").unlink(missing_ok=True)
    return server


def _set(server: Server, offset: str) -> None:
    draft = server.folder / "clock.new"
    draft.write_text(offset)
    draft.replace(server.folder / "clock")
