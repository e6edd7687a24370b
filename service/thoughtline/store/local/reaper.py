"""Stops the local store once its last user has gone. local.py runs this file in the store's folder."""

import contextlib
import fcntl
import os
import socket
import sys
import time
from pathlib import Path


def main(watcher_lock: int) -> None:
    with Path("users.lock").open("w") as users, Path("server.lock").open("w") as server:
        fcntl.flock(users, fcntl.LOCK_EX)  # From here on, a new user waits until the server has gone.
        while Path("socket-path").exists():
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(server, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as connection:
                connection.connect(Path("socket-path").read_text())
                connection.sendall(b"SHUTDOWN\r\n")
                connection.recv(1)
            time.sleep(0.02)
        os.close(watcher_lock)


if __name__ == "__main__":
    main(int(sys.argv[1]))
