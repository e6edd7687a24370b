"""Chooses the program that runs a local store, and mends what a power cut leaves in its files.

An older Redis may not read what a newer one wrote, and processes that share a store see different `PATH`s. So a folder
keeps the program that it has for as long as that exists, and otherwise gets the oldest one that can read it.
"""

import contextlib
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from thoughtline.settings import misconfigured
from thoughtline.store.local import conda

PROGRAMS = ("redis-server", "valkey-server")
OLDEST = (7, 0)
PINNED = "redis-server=8"
"""What is installed for a new store if `PATH` has no server."""


class _Engine(NamedTuple):
    name: str
    version: tuple[int, int]
    banner: str
    program: str


def choose(folder: Path) -> str:
    """The file `engine` in the folder records the choice: the output of `--version`, and then the program's path."""
    record = folder / "engine"
    recorded = record.read_text() if record.exists() else ""
    owner = _parse(*recorded.partition("\n")[::2])
    chosen = _successor(owner, record) if owner else _first()
    if (text := f"{chosen.banner}\n{chosen.program}") != recorded:
        draft = record.with_suffix(".new")
        draft.write_text(text)
        draft.replace(record)
    return chosen.program


def trim_torn_write(folder: Path) -> None:
    """A power cut can leave zeros in place of the last write. That was never answered, so they are cut off."""
    for path in folder.glob("appendonlydir/*.incr.aof"):
        with path.open("r+b") as file:
            size = end = file.seek(0, os.SEEK_END)
            while end:
                start = file.seek(max(0, end - 2**16))
                if (end := start + len(file.read(end - start).rstrip(b"\0"))) > start:
                    break
            if end < size:
                file.truncate(end)


def _first() -> _Engine:
    for program in _on_path():
        if (engine := _examine(program)) and engine.version >= OLDEST:
            return engine
    if engine := _install(PINNED, PROGRAMS[0]):
        return engine
    raise misconfigured("The Redis from conda-forge does not run here. Install Redis 7+, or set THOUGHTLINE_REDIS_URL.")


def _successor(owner: _Engine, record: Path) -> _Engine:
    def fits(engine: _Engine) -> bool:
        return engine.name == owner.name and engine.version >= owner.version

    if (same := _examine(owner.program)) and fits(same):
        return same
    at_hand = filter(None, map(_examine, [*_on_path(), *map(str, conda.installed(owner.name))]))
    if fitting := list(filter(fits, at_hand)):
        return min(fitting, key=lambda engine: engine.version)
    major, minor = owner.version
    if (engine := _install(f"{owner.name}>={major}.{minor},<{major + 1}", owner.name)) and fits(engine):
        return engine
    raise misconfigured(f"The store in {record.parent} needs the server named in {record}. Put it on PATH.")


def _on_path() -> Iterator[str]:
    return (str(Path(found).absolute()) for found in map(shutil.which, PROGRAMS) if found)


def _install(spec: str, name: str) -> _Engine | None:
    try:
        return _examine(str(conda.install(spec) / name))
    except Exception as error:
        advice = "Put such a server on PATH, or set THOUGHTLINE_REDIS_URL."
        raise misconfigured(f"{spec} could not be installed from conda-forge ({error}). {advice}") from None


def _examine(program: str) -> _Engine | None:
    with contextlib.suppress(OSError):
        return _parse(
            subprocess.run([program, "--version"], capture_output=True, text=True, check=False).stdout, program
        )
    return None


def _parse(banner: str, program: str) -> _Engine | None:
    """Valkey 7's banner has no name, so any server that does not call itself Redis is taken for Valkey."""
    found = re.search(r"v=(\d+)\.(\d+)", banner)
    name = PROGRAMS[0] if banner.startswith("Redis") else PROGRAMS[1]
    return _Engine(name, (int(found[1]), int(found[2])), banner.strip(), program) if found else None
