"""The last release, from this repository's history, for tests of an upgrade."""

import io
import subprocess
import sys
import tarfile
from pathlib import Path

from tests.harness.programs import ROOT

FORMAT_1 = "0e1f523"


def released(folder: Path) -> Path:
    """Unpacks the release of format 1 into `folder`, and returns its `thoughtline` command."""
    archive = subprocess.run(["git", "-C", ROOT, "archive", FORMAT_1, "service"], check=True, capture_output=True)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    command = folder / "service" / "run"
    command.write_text(f"#!{sys.executable}\nfrom thoughtline.cli import main\n\nmain()\n")
    command.chmod(0o755)
    return command
