"""The local store: one real Redis for all of this user's Thoughtline processes, for as long as any of them runs.

File locks hold it together, since the system releases them however a process ends. Each user shares `users.lock`, the
server holds `server.lock`, and a small watcher holds `watcher.lock` and stops the server once no user is left.
"""

import contextlib
import fcntl
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from thoughtline.settings import misconfigured
from thoughtline.store.local import conda

PROGRAMS = ("redis-server", "valkey-server")
OLDEST = (7, 0)
_LONGEST_SOCKET_PATH = 100
_SETTINGS = {"port": "0", "appendonly": "yes", "appendfsync": "always", "save": "", "maxmemory-policy": "noeviction"}


class LocalStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._membership: IO[str] | None = None

    def join(self) -> Path:
        """Starts the server unless it runs, and returns its socket once it answers. Blocks."""
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._membership = self._membership or self._lock("users", fcntl.LOCK_SH)
        except OSError as error:
            raise misconfigured(f"THOUGHTLINE_DATA_DIR cannot be used: {error}") from None
        with self._lock("start", fcntl.LOCK_EX):
            server = None
            with self._if_free("server") as lock:
                if lock:
                    server = self._start_server(lock)
            with self._if_free("watcher") as lock:
                if lock:
                    watcher = Path(__file__).with_name("reaper.py")
                    self._spawn([sys.executable, "-I", "-S", str(watcher), str(lock.fileno())], lock)
            path = Path((self.folder / "socket-path").read_text())
            while server and not _answers(path):
                if server.poll() is not None:
                    raise misconfigured(f"The local Redis did not start. See {self.folder / 'log'}.")
                time.sleep(0.01)
            return path

    def _start_server(self, lock: IO[str]) -> subprocess.Popen[bytes]:
        program = self._choose_program()
        path = self.folder / "socket"
        if len(bytes(path)) > _LONGEST_SOCKET_PATH:
            path = Path(tempfile.mkdtemp(prefix="thoughtline-")) / "socket"
        (self.folder / "socket-path").write_text(str(path))
        settings = {**_SETTINGS, "unixsocket": str(path)}
        return self._spawn(
            [program, *(part for name, value in settings.items() for part in (f"--{name}", value))], lock
        )

    def _choose_program(self) -> str:
        """A server that can read the folder: the engine that wrote it, in that version or a later one."""
        record = self.folder / "engine"
        owner = _engine(record.read_text()) if record.exists() else None
        for program in _candidates(owner):
            banner = subprocess.run([program, "--version"], capture_output=True, text=True, check=False).stdout
            engine = _engine(banner)
            if engine and (engine[1] >= OLDEST if owner is None else engine[0] == owner[0] and engine[1] >= owner[1]):
                record.write_text(banner)
                return program
        raise misconfigured(f"The store in {self.folder} needs the server named in {record}. Put it on PATH.")

    def _spawn(self, command: list[str], lock: IO[str]) -> subprocess.Popen[bytes]:
        # In a session of its own, so that Ctrl-C in this terminal does not take it from the other users.
        with (self.folder / "log").open("ab") as log:
            return subprocess.Popen(
                command,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )

    def _lock(self, name: str, how: int) -> IO[str]:
        file = (self.folder / f"{name}.lock").open("w")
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


def _candidates(owner: tuple[str, tuple[int, int]] | None) -> Iterator[str]:
    yield from filter(None, map(shutil.which, PROGRAMS))
    name = owner[0] if owner else PROGRAMS[0]
    try:
        folder = conda.install(name)
    except Exception as error:
        advice = "Install Redis 7 or later, or set THOUGHTLINE_REDIS_URL."
        raise misconfigured(f"{name} could not be installed from conda-forge ({error}). {advice}") from None
    yield str(folder / name)


def _engine(banner: str) -> tuple[str, tuple[int, int]] | None:
    """The engine and version in the output of `--version`. Valkey 7 gives no name."""
    found = re.search(r"v=(\d+)\.(\d+)", banner)
    name = "redis-server" if banner.startswith("Redis") else "valkey-server"
    return (name, (int(found[1]), int(found[2]))) if found else None


def _answers(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe, contextlib.suppress(OSError):
        probe.connect(str(path))
        probe.sendall(b"PING\r\n")
        return probe.recv(16).startswith(b"+PONG")
    return False
