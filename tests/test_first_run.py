"""`make run` in a fresh clone, on the newest Python."""

import os
import signal
import subprocess

import pytest

from tests.harness.api import Api
from tests.harness.programs import ROOT, conda
from tests.harness.servers import Server, free_port


@pytest.mark.system
def test_make_run_stores_a_thought_on_python_3_15(tmp_path):
    clone, port = tmp_path / "clone", free_port()
    subprocess.run(["git", "clone", "-q", ROOT, clone], check=True)
    make = ["make", "-C", clone, f"PYTHON={conda('python=3.15', 'python')}"]
    subprocess.run([*make, ".venv/runnable"], check=True)  # The first half of `make run`, which may take a while.
    settings = {"PORT": str(port), "THOUGHTLINE_DATA_DIR": str(tmp_path / "data")}
    with Server(["setsid", *make, "run"], port, settings) as server, Api(server.url) as api:
        try:
            assert api.thoughts(api.start("Does it run?"))[0]["thought"] == "Does it run?"
        finally:
            os.killpg(server.process.pid, signal.SIGTERM)
