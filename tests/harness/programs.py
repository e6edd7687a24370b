"""Finds outside programs, and installs those that need no root."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import platformdirs

from thoughtline.store.local.conda import install

ROOT = Path(__file__).parents[2]
THOUGHTLINE = Path(sys.executable).with_name("thoughtline")


@cache
def conda(spec: str, program: str) -> Path:
    """A program from conda-forge, such as `conda("nodejs=24", "node")`."""
    # In a thread, because the installer runs an event loop of its own.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(install, spec).result() / program


def debian(package: str, program: str | None = None) -> Path:
    """A program that conda-forge lacks. `.ci/run` installs these."""
    found = shutil.which(program or package, path=f"{os.environ['PATH']}:/usr/sbin")
    if not found:
        raise RuntimeError(f"{program or package} is not on PATH: install the package {package}")
    return Path(found)


def node() -> Path:
    return conda("nodejs=24", "node")


def node_environment() -> dict[str, str]:
    return {**os.environ, "PATH": f"{node().parent}:{os.environ['PATH']}"}


@cache
def npm(folder: Path) -> Path:
    """Installs the `package.json` of `folder` into the cache, links it there, and returns `node_modules`."""
    manifest = (folder / "package.json").read_bytes()
    home = platformdirs.user_cache_path("thoughtline") / "npm" / hashlib.sha256(manifest).hexdigest()[:16]
    home.mkdir(parents=True, exist_ok=True)
    link = folder / "node_modules"
    with (home / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (home / "installed").exists():
            (home / "package.json").write_bytes(manifest)
            command = [node().with_name("npm"), "install", "--no-audit", "--no-fund", "--loglevel=error"]
            subprocess.run(command, cwd=home, env=node_environment(), check=True, stdout=sys.stderr)
            (home / "installed").touch()
        if link.resolve() != home / "node_modules":
            link.unlink(missing_ok=True)
            link.symlink_to(home / "node_modules")
    return link
