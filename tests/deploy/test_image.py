"""The Dockerfile's steps, replayed under a temporary root. This is not an image build: there is no Docker engine."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.deploy import job
from tests.harness.programs import ROOT, conda
from tests.harness.servers import Server, clean_environment, free_port

pytestmark = pytest.mark.system


class Image:
    def __init__(self, root):
        self.root, self.stages = root, 0
        text = (ROOT / "deploy" / "Dockerfile").read_text().replace("\\\n", " ")
        self.steps = re.findall(r"^([A-Z]+) +(.*)$", text, re.MULTILINE)
        self.last = dict(self.steps)
        self.sent = re.findall(r"^!(.*)$", (ROOT / ".dockerignore").read_text(), re.MULTILINE)

    def rooted(self, text):
        return re.sub(r"(?<![\w/])/(opt|src)\b", lambda found: f"{self.root}{found[0]}", text)

    def build(self):
        for instruction, argument in self.steps:
            match instruction:
                case "FROM":
                    self.start_stage(re.search(r"python:(3\.\d+)", argument)[1])
                case "WORKDIR":
                    self.workdir = Path(self.rooted(argument))
                    self.workdir.mkdir()
                case "ENV":
                    pairs = shlex.split(self.rooted(argument).replace("$PATH", self.env["PATH"]))
                    self.env |= dict(pair.split("=", 1) for pair in pairs)
                case "COPY":
                    self.copy(*argument.split())
                case "RUN" if not argument.startswith("apt-get"):
                    self.run(self.rooted(argument))
        shutil.rmtree(self.root / "build")

    def start_stage(self, python):
        """A later stage sees nothing of the one before but what it copies."""
        if self.stages:
            built = list(self.root.iterdir())
            (self.root / "build").mkdir()
            for folder in built:
                folder.rename(self.root / "build" / folder.name)
        self.stages += 1
        self.workdir = self.root
        # conda-forge stands in for the base image and for apt.
        programs = [conda(f"python={python}", "python").parent, conda("redis-server=8", "redis-server").parent]
        self.env = {"PATH": os.pathsep.join(map(str, [*programs, "/usr/bin", "/bin"]))}

    def copy(self, *arguments):
        *sources, target = arguments
        if sources[0] == "--from=build":
            shutil.move(f"{self.root}/build{sources[1]}", self.rooted(target))
            return
        for source in sources:
            assert source in self.sent, f".dockerignore keeps {source} out of the build"
            (shutil.copytree if (ROOT / source).is_dir() else shutil.copy)(ROOT / source, self.workdir / target)

    def run(self, command, **env):
        shell = isinstance(command, str)
        env = clean_environment() | self.env | env
        result = subprocess.run(command, shell=shell, cwd=self.workdir, env=env, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    image = Image(tmp_path_factory.mktemp("image"))
    image.build()
    yield image
    shutil.rmtree(image.root)


def test_one_container_with_a_volume_works_on_its_own(image, tmp_path):
    port = free_port()
    env = {
        "THOUGHTLINE_DATA_DIR": str(tmp_path / "data"),
        "THOUGHTLINE_HOST": "127.0.0.1",
        "PORT": str(port),
        "HOME": str(tmp_path),
    }
    with Server(json.loads(image.last["CMD"]), port, image.env | env) as container:
        key = image.run(["thoughtline", "keys", "create", "default"], **env).strip()
        image.run(json.loads(image.last["HEALTHCHECK"].partition("CMD")[2]), **env)
        session = job.think_it_through(container.url, key)
        container.restart()
        with job.client(container.url, key) as caller:
            assert job.read(caller, session) == job.STEPS


def test_the_embedding_model_loads_with_no_download(image, tmp_path):
    load = "from thoughtline import settings; from thoughtline.memory import model as m; "
    load += "print(m.load(settings.load().embedding_model).width)"
    assert int(image.run(["python", "-c", load], HOME=str(tmp_path), HF_HUB_OFFLINE="1")) > 0


def test_a_container_with_no_store_named_stops_and_says_why(image, tmp_path):
    with pytest.raises(AssertionError, match="THOUGHTLINE_REDIS_URL"):
        image.run(["timeout", "60", *json.loads(image.last["CMD"])], PORT=str(free_port()), HOME=str(tmp_path))


def test_the_user_is_a_number_so_that_kubernetes_can_tell_it_is_not_root():
    assert int(Image(None).last["USER"].partition(":")[0]) > 0
