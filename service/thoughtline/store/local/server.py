"""The local store: one real Redis for all of this user's Thoughtline processes, for as long as any of them runs.

File locks hold it together, since the system releases them however a process ends. Each user shares `users.lock`, the
server holds `server.lock`, and the reaper holds `watcher.lock` and stops the server once no user is left.
"""

import contextlib
import fcntl
import logging
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from thoughtline.errors import Code, Failure
from thoughtline.settings import misconfigured
from thoughtline.store.local import engine, reaper

FULL_DISK_BYTES = 4 * 2**20
"""With less room than this, a failure of the server is put down to the disk."""

_LONGEST_SOCKET_PATH = 100
# The socket's path is relative to the folder, where it is short enough however long the folder's own path is.
_SETTINGS = {"port": "0", "unixsocket": "socket", "appendonly": "yes", "appendfsync": "always", "save": ""}

log = logging.getLogger(__name__)


class LocalStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._membership: IO[str] | None = None
        self._server_lock: IO[str] | None = None
        self._inodes: dict[str, int] = {}

    def join(self) -> Path:
        """Starts the server unless it runs, and returns its socket once it answers. Blocks."""
        try:
            if not self.is_intact():
                self._abandon()
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._membership = self._membership or self._lock("users", fcntl.LOCK_SH)
            self._server_lock = self._server_lock or (self.folder / "server.lock").open("a+")
            with self._lock("start", fcntl.LOCK_EX):
                path = self._serve(self._server_lock)
            marks = (str(self.folder / name) for name in ("users.lock", "appendonlydir"))
            self._inodes = {mark: Path(mark).stat().st_ino for mark in marks}
        except OSError as error:
            raise self.full_disk() or misconfigured(f"THOUGHTLINE_DATA_DIR cannot be used: {error}") from None
        return path

    def is_intact(self) -> bool:
        """Whether the folder still holds the files that we joined. Redis would go on writing to deleted ones."""
        try:
            return all(os.stat(mark).st_ino == inode for mark, inode in self._inodes.items())  # noqa: PTH116
        except OSError:
            return False

    def full_disk(self) -> Failure | None:
        """Redis exits when it cannot write, so all that a client sees of a full disk is a closed connection."""
        with contextlib.suppress(OSError):
            if shutil.disk_usage(self.folder).free < FULL_DISK_BYTES:
                return Failure(
                    Code.QUOTA_EXCEEDED, f"The disk that holds {self.folder} is full. Free some space on it."
                )
        return None

    def _abandon(self) -> None:
        log.warning("The local store's files in %s were deleted or moved. It starts again, empty.", self.folder)
        if self._server_lock and self._membership:
            reaper.stop(self._server_lock, signal.SIGKILL)
            self._server_lock.close()
            self._membership.close()
        self._membership, self._server_lock, self._inodes = None, None, {}

    def _serve(self, server_lock: IO[str]) -> Path:
        server, path = None, self._recorded_socket()
        with self._if_free("server") as lock:
            is_running = lock is None
        if not (is_running and path and path.exists()):
            path = self._record_socket(path)
            # If a server runs without its socket, that has been deleted, and only a new server can make another.
            if not path.exists() and not reaper.stop(server_lock):
                raise misconfigured(
                    f"The Redis in {self.folder} cannot be reached. Stop all that use it, and try again."
                )
            with self._if_free("server") as lock:
                if lock:
                    server = self._start_server(lock)
        with self._if_free("watcher") as lock:
            if lock:
                self._spawn([sys.executable, "-I", "-S", reaper.__file__, str(lock.fileno())], lock)
        while server and not _answers(path):
            if server.poll() is not None:
                raise self.full_disk() or misconfigured(self._why_not_started())
            time.sleep(0.01)
        return path

    def _recorded_socket(self) -> Path | None:
        with contextlib.suppress(FileNotFoundError):
            path = Path((self.folder / "socket-path").read_text())
            # Once the temporary folder has been cleaned, another user may have taken the name of a link's folder.
            if path.name and (path.parent == self.folder or path.parent.lstat().st_uid == os.getuid()):
                return path
        return None

    def _record_socket(self, recorded: Path | None) -> Path:
        """A socket's path must be short, so one in a deep folder is reached by a link in the temporary folder."""
        path = self.folder / "socket"
        if len(bytes(path)) > _LONGEST_SOCKET_PATH:
            if recorded and recorded.is_symlink() and recorded.readlink() == path:
                return recorded
            link = Path(tempfile.mkdtemp(prefix="thoughtline-")) / "socket"
            link.symlink_to(path)
            path = link
        if path != recorded:
            (self.folder / "socket-path").write_text(str(path))
        return path

    def _start_server(self, lock: IO[str]) -> subprocess.Popen[bytes]:
        options = (part for name, value in _SETTINGS.items() for part in (f"--{name}", value))
        command = [engine.choose(self.folder), *options]
        engine.trim_torn_write(self.folder)
        # Written in place, and once before the start, so that a full disk cannot leave a server without its id.
        with (self.folder / "server.lock").open("r+b", buffering=0) as file:
            os.pwrite(file.fileno(), b" " * 20, 0)
            server = self._spawn(command, lock)
            os.pwrite(file.fileno(), str(server.pid).encode(), 0)
        return server

    def _why_not_started(self) -> str:
        output = self.folder / "log"
        last_lines = output.read_text(errors="replace").splitlines()[-3:]
        if not any("append only file" in line or "AOF" in line for line in last_lines):
            return f"The local Redis did not start. See {output}."
        program = Path(engine.choose(self.folder))
        fixer, manifest = program.with_name(program.name.replace("server", "check-aof")), "appendonly.aof.manifest"
        return (
            f"The local store's files are damaged. Make a copy of {self.folder}. Then keep what comes before the "
            f'damage with: {fixer} --fix "{self.folder / "appendonlydir" / manifest}"'
        )

    def _spawn(self, command: list[str], lock: IO[str]) -> subprocess.Popen[bytes]:
        # In a session of its own, so that Ctrl-C in this terminal does not take it from the other users.
        with (self.folder / "log").open("ab") as output:
            return subprocess.Popen(
                command,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )

    def _lock(self, name: str, how: int) -> IO[str]:
        file = (self.folder / f"{name}.lock").open("a")
        try:
            fcntl.flock(file, how)
        except OSError:
            file.close()
            raise
        return file

    @contextlib.contextmanager
    def _if_free(self, name: str) -> Iterator[IO[str] | None]:
        try:
            lock = self._lock(name, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            yield None
        else:
            with lock:
                yield lock


def _answers(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe, contextlib.suppress(OSError):
        probe.connect(str(path))
        probe.sendall(b"PING\r\n")
        return probe.recv(16).startswith(b"+PONG")
    return False
