"""Git repositories for a client to work in."""

import os
import subprocess
from pathlib import Path


def git(folder: Path, *arguments: object) -> None:
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    subprocess.run(["git", "-C", folder, *author, *map(str, arguments)], env=env, check=True, capture_output=True)


def repository(folder: Path, remote: str | None = None) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Begin")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder
