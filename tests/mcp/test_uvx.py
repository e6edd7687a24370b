"""The one-line set-up: `uvx --from "thoughtline[embeddings] @ <git URL>" thoughtline stdio`."""

import shutil
import subprocess

import pytest

from tests.harness.mcp import TASK, Pipe
from tests.harness.programs import ROOT, THOUGHTLINE
from tests.harness.servers import clean_environment

pytestmark = pytest.mark.system


def test_uvx_runs_it_from_a_git_url_and_a_later_run_finds_the_thoughts(tmp_path):
    repository = tmp_path / "repository"
    shutil.copytree(ROOT / "service", repository / "service")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, repository)
    git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-q", "--no-gpg-sign", "-m", "The working tree"]):
        subprocess.run([*git, *command], check=True)

    command = [
        THOUGHTLINE.with_name("uvx"),
        "--from",
        f"thoughtline[embeddings] @ git+{repository.as_uri()}",
        "thoughtline",
        "stdio",
    ]
    env = clean_environment() | {"THOUGHTLINE_DATA_DIR": str(tmp_path / "data"), "THOUGHTLINE_EMBEDDING_MODEL": "off"}
    with Pipe(command, env) as client:
        client.shake_hands()
        (session,) = {client.tool("sequential_thinking", **thought)["sessionId"] for thought in TASK}
        assert client.finish() == []
    with Pipe(command, env) as client:
        assert client.shake_hands().tool("get_thought_sequence", sessionId=session)["thoughtCount"] == len(TASK)
        assert client.finish() == []
