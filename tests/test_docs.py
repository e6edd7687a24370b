"""The manual's commands work, and its links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness.api import Api
from tests.harness.programs import ROOT
from tests.harness.servers import Node

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
# The rest never end, or need Docker, a cluster or another host. The tests of those features have their own versions.
RUNNABLE = re.compile(r"curl .*(localhost|127\.0\.0\.1):3000|thoughtline (?!serve|stdio|tail)|python3 examples/")


def commands(page):
    for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL):
        command = ""
        for line in block.replace("\\\n", "").splitlines(keepends=True):
            command += line
            try:
                words = shlex.split(command, comments=True)
            except ValueError:
                continue  # Within a quotation.
            if words and RUNNABLE.match(command) and "example.com" not in command:
                yield command.partition("  #")[0].strip()
            command = ""


@pytest.mark.system
@pytest.mark.parametrize("page", [page for page in PAGES if any(commands(page))], ids=lambda page: page.name)
def test_the_commands_of_a_page_succeed_in_order(page, own_redis, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    with Node(own_redis.url) as node, Api(node.url) as api:
        environment = node.env | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        examples = {r"(localhost|127\.0\.0\.1):3000": f"127.0.0.1:{node.port}", r"\bID\b": api.start()}
        examples |= {"^curl": "curl --fail-with-body", r"(?<=checkout\.py).*": f" --url {node.url} --pause 0"}
        for command in commands(page):
            for pattern, value in examples.items():
                command = re.sub(pattern, value, command)
            run = subprocess.run(command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
            assert run.returncode == 0, f"{command}\n{run.stdout}{run.stderr}"
            if command == "thoughtline keys list":
                examples[r"(?<=revoke )\w+"] = re.search(r"\b[0-9a-f]{12}\b", run.stdout)[0]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text()):
        path, _, anchor = target.partition("#")
        linked = page.parent / path if path else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), target
