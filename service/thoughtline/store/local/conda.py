"""Installs a program from conda-forge into the user's cache, with no root and no conda."""

import asyncio
import fcntl
import re
import sys
from pathlib import Path

import platformdirs


def install(spec: str) -> Path:
    """Returns the `bin` folder of an environment that holds `spec`, which is installed on first use."""
    cache = platformdirs.user_cache_path("thoughtline", ensure_exists=True)
    name = re.sub(r"\W+", "-", spec)
    prefix = cache / "programs" / name
    finished = prefix / ".installed"
    with (cache / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not finished.exists():
            asyncio.run(_fetch(spec, prefix, cache))
            finished.touch()
    return prefix / "bin"


def installed(program: str) -> list[Path]:
    """Each copy of `program` that `install` has left in the cache."""
    environments = platformdirs.user_cache_path("thoughtline").glob(f"programs/{program}*/.installed")
    return sorted(finished.parent / "bin" / program for finished in environments)


async def _fetch(spec: str, prefix: Path, cache: Path) -> None:
    import rattler  # Large, and needed once in a machine's life.

    print(f"Installing {spec} from conda-forge into {prefix}", file=sys.stderr, flush=True)
    records = await rattler.solve(
        ["conda-forge"],
        [spec],
        gateway=rattler.Gateway(cache_dir=cache / "repodata"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=sys.stderr.isatty())
