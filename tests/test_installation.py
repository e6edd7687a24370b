"""The product as a user installs it: outside the checkout, with no Redis of their own."""

import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.harness.api import Api
from tests.harness.programs import ROOT, conda
from tests.harness.servers import Server, clean_environment, free_port

pytestmark = pytest.mark.system

UV = Path(sys.executable).with_name("uv")
TASK = [
    {"thought": "Why is the report slow?", "thoughtNumber": 1},
    {"thought": "The sort is slow.", "thoughtNumber": 2},
    {"thought": "No, the join is.", "thoughtNumber": 3, "isRevision": True, "revisesThought": 2},
    {"thought": "Cache it.", "thoughtNumber": 4, "branchFromThought": 3, "branchId": "cache"},
]


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([UV, "build", "-q", "--wheel", "-o", folder, ROOT], check=True)
    return {"wheel": next(folder.glob("*.whl")), "git": f"git+{ROOT.as_uri()}"}


async def work_through_a_problem(server):
    async with Client(server) as client:
        session = {}
        for thought in TASK:
            result = await client.call_tool("sequentialthinking", {**thought, **session, "totalThoughts": 4})
            session = {"sessionId": result.structured_content["sessionId"]}
        return session["sessionId"]


def brief_at_a_terminal(command, environment, folder):
    """Anywhere else it gives up after two seconds, which a busy machine may need."""
    keyboard, terminal = pty.openpty()
    with os.fdopen(keyboard), os.fdopen(terminal) as errors:
        return subprocess.check_output([command, "brief"], env=environment, cwd=folder, stderr=errors, text=True)


@pytest.mark.parametrize("version", ["3.11", "3.13"])
@pytest.mark.parametrize("source", ["wheel", "git"])
async def test_an_installed_copy_does_the_main_job(sources, source, version, tmp_path):
    subprocess.run([UV, "venv", "-q", "--python", conda(f"python={version}", "python"), tmp_path / "env"], check=True)
    subprocess.run([UV, "pip", "install", "-q", "--python", tmp_path / "env", sources[source]], check=True)
    command, port = tmp_path / "env/bin/thoughtline", free_port()
    settings = {"THOUGHTLINE_DATA_DIR": str(tmp_path / "data"), "PATH": os.defpath}
    stdio = StdioServerParameters(command=str(command), args=["stdio"], env=clean_environment() | settings)

    with Server([command, "serve", "--port", port], port, settings) as node, Api(node.url) as api:
        with api.events("/api/mcp/sse") as events:
            sessions = [await work_through_a_problem(server) for server in (f"{node.url}/mcp", stdio)]
            seen = [(each["sessionId"], each["step"]) for each in events.take(10) if "step" in each]
        assert seen == [(session, step) for session in sessions for step in (1, 2, 3, 4)]

        node.kill()
        node.start()
        for session in sessions:
            stored = api.thoughts(session)
            assert [each["thought"] for each in stored] == [each["thought"] for each in TASK]
            assert (stored[2]["revisesStep"], stored[3]["branch"]) == (2, "cache")

        page = api.get("/", headers={"accept": "text/html"}).text
        files = re.findall(r'(?:href|src)="(dashboard/[^"]+)"', page)
        assert {"dashboard/app.js", "dashboard/vendor/preact.js"} <= set(files)
        assert {api.get(f"/{file}").status_code for file in files} == {200}

        api.add(api.start("Why is the export slow?"), "It reads 24 * 3 = 72 rows.")
        api.tool("remember", content="Reports run on the replica.", type="semantic")
        assert api.tool("recall", cue="replica")["content"]["total_found"] == 1
        brief = brief_at_a_terminal(command, stdio.env, tmp_path)
        assert "It reads 24 * 3 = 72 rows." in brief
        assert "Reports run on the replica." in brief
