"""Looks after the local store's server: purges deleted text from its files, and stops it once its last user has gone.

server.py runs this file in the store's folder, with the standard library alone.
"""

import contextlib
import fcntl
import os
import re
import signal
import socket
import sys
import threading
import time
from pathlib import Path
from typing import IO

PURGE_SECONDS = 20
STOP_SECONDS = 30
PURGED = Path("purged")
"""Exists while the store is stopped, if its files hold no deleted text. After a crash, they may."""

# Users' text is always deleted by one of these two commands. DEL is left out, since it runs all the time on indexes.
_DELETIONS = re.compile(r"cmdstat_(?:unlink|hdel):calls=\d+")


class Purger:
    """The append-only file keeps all that was ever written, until Redis rewrites it from what it holds now."""

    def __init__(self) -> None:
        self._is_clean_start = PURGED.exists()
        self._purged: object = None
        """The server's run and its counts of deletions, at the last purge."""
        self._lock = threading.Lock()
        PURGED.unlink(missing_ok=True)

    def keep_purging(self) -> None:
        while True:
            time.sleep(PURGE_SECONDS)
            self.purge()

    def purge(self) -> bool:
        """Returns whether the files are free of deleted text."""
        with self._lock, contextlib.suppress(OSError):
            report = _ask("INFO server commandstats")
            run, deletions = re.findall(r"run_id:\w+", report), _DELETIONS.findall(report)
            if self._is_clean_start:
                self._is_clean_start, self._purged = False, (run, [])
            if (run, deletions) != self._purged:
                _await_rewrite()  # One that is under way may have begun before the deletion.
                if not _ask("BGREWRITEAOF").startswith("+") or "aof_last_bgrewrite_status:ok" not in _await_rewrite():
                    return False
                self._purged = run, deletions
            return True
        return False


def stop(server_lock: IO[str], how: signal.Signals = signal.SIGTERM) -> bool:
    """Ends the server that holds `server_lock`, by the process id in that file, and returns whether it is gone."""
    deadline = time.monotonic() + STOP_SECONDS
    is_asked = False
    while time.monotonic() < deadline + 1:
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(server_lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            fcntl.flock(server_lock, fcntl.LOCK_UN)
            return True
        if not is_asked or time.monotonic() > deadline:
            if not (pid := os.pread(server_lock.fileno(), 20, 0).strip()):
                return False
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL if is_asked else how)
            is_asked = True
        time.sleep(0.01)
    return False


def _await_rewrite() -> str:
    while re.search(r"aof_rewrite_(in_progress|scheduled):1", report := _ask("INFO persistence")):
        time.sleep(0.02)
    return report


def _ask(command: str) -> str:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(STOP_SECONDS)
        connection.connect("socket")
        connection.sendall(f"{command}\r\nQUIT\r\n".encode())
        return b"".join(iter(lambda: connection.recv(2**16), b"")).decode(errors="replace")


def main(watcher_lock: int) -> None:
    with Path("users.lock").open("a") as users, Path("server.lock").open("a+") as server:
        purger = Purger()
        threading.Thread(target=purger.keep_purging, daemon=True).start()
        fcntl.flock(users, fcntl.LOCK_EX)  # From here on, a new user waits until the server has gone.
        is_purged = purger.purge()
        with contextlib.suppress(OSError):
            _ask("SHUTDOWN")
        stop(server)
        if is_purged:
            with contextlib.suppress(OSError):
                PURGED.touch()
        os.close(watcher_lock)


if __name__ == "__main__":
    main(int(sys.argv[1]))
