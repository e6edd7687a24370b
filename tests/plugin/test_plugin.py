"""The plugin in the real Claude Code, with a scripted model."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness.mcp import Pipe
from tests.harness.programs import ROOT, THOUGHTLINE, conda, npm
from tests.harness.servers import ENGINES, clean_environment
from tests.plugin.model import TOOL
from thoughtline import __version__, tools

ISOLATED = ["unshare", "--map-root-user", "--net"]


@pytest.fixture(scope="module")
def marketplace(tmp_path_factory):
    """What a user's clone of the repository has of the plugin."""
    folder = tmp_path_factory.mktemp("marketplace")
    for name in (".claude-plugin", "plugin", "service"):
        shutil.copytree(ROOT / name, folder / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    return folder


@pytest.fixture(scope="module", params=["local", "remote"])
def chats(request, marketplace, tmp_path_factory):
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("Claude Code is only run in a network namespace of its own, and none can be made here.")
    claude = next(npm(Path(__file__).parent / "node").glob("@anthropic-ai/claude-code-*/claude"))
    folder = tmp_path_factory.mktemp("chats")
    arguments = [request.param, folder, marketplace, claude, conda(*ENGINES["redis8"])]
    env = clean_environment() | {"OUTER_NETWORK": str(Path("/proc/self/ns/net").stat().st_ino)}
    command = [*ISOLATED, sys.executable, "-m", "tests.plugin.chats", *arguments]
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, timeout=280)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def text_of(request):
    return json.dumps([request["system"], request["messages"]])


def last_session(request):
    results = [each for message in request["messages"] for each in message["content"] if "tool_use_id" in each]
    return re.search(r"tl_[0-9a-f]{32}", json.dumps(results[-1]))[0]


@pytest.mark.system
def test_a_chat_has_the_core_tools_and_the_skill(chats):
    assert set(re.findall(TOOL + r"(\w+)", json.dumps(chats["first"]))) == {*tools.CORE}
    assert "thoughtline:thinking" in json.dumps(chats["first"])


@pytest.mark.system
def test_a_compacted_chat_gets_its_own_session_and_last_thought_and_not_the_other_chats(chats):
    text = text_of(chats["compacted"])
    assert "Why is checkout slow?" not in re.sub("<thoughtline-record>.*?</thoughtline-record>", "", text)
    assert last_session(chats["first"]) in text
    assert "The pool holds only five connections." in text
    assert last_session(chats["second"]) not in text
    assert "gigabytes" not in text


@pytest.mark.system
def test_a_new_chat_gets_the_conclusions_and_facts_of_its_own_project_only(chats):
    for known in ("four gigabytes are enough", "never run on a Friday", "Why is checkout slow?"):
        assert (known in text_of(chats["new"]), known in text_of(chats["elsewhere"])) == (True, False)


@pytest.mark.system
def test_with_no_thoughtline_on_the_path_the_installed_plugin_brings_its_own(marketplace, redis, tmp_path):
    # Claude Code copies a plugin, and puts what its links lead to in their place.
    script = shutil.copytree(marketplace / "plugin", tmp_path / "a plugin") / "scripts" / "thoughtline.sh"
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "uv").symlink_to(THOUGHTLINE.with_name("uv"))
    env = clean_environment() | {
        "PATH": os.pathsep.join([str(tmp_path / "bin"), "/usr/bin", "/bin"]),
        "UV_PYTHON": sys.executable,
        "CLAUDE_PLUGIN_DATA": str(tmp_path / "data"),
        "THOUGHTLINE_REDIS_URL": redis.url,
        "THOUGHTLINE_EMBEDDING_MODEL": "off",
    }
    early = subprocess.run(["sh", script, "hook"], env=env, input=b"{}", capture_output=True)
    assert (early.returncode, early.stdout, early.stderr, (tmp_path / "data").exists()) == (0, b"", b"", False)
    with Pipe(["sh", script, "serve"], env) as client:
        assert client.shake_hands().think("Installed.")["thoughtNumber"] == 1
    assert list((tmp_path / "data").rglob("tokenizers"))


def test_the_plugin_has_the_version_of_the_package():
    """Claude Code updates a plugin only when its version changes."""
    assert json.loads((ROOT / "plugin" / ".claude-plugin" / "plugin.json").read_text())["version"] == __version__
