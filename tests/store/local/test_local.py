"""With no Redis URL, the service runs a Redis of its own."""

import contextlib
import os
import stat
import subprocess

import psutil
import pytest

from tests.harness.api import Api
from tests.harness.programs import THOUGHTLINE, conda
from tests.harness.servers import ENGINES, Node, clean_environment, wait_until


def local_node(folder, **env):
    return Node("", THOUGHTLINE_DATA_DIR=str(folder), **env)


def processes_in(folder):
    """The store's server and its watcher, which both run in its folder."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.cwd() == str(folder / "store"):
                found.append(process)
    return found


@pytest.fixture
def folder(tmp_path):
    # Too long for a socket's address, as a data folder can be.
    path = tmp_path / ("long " * 20).strip()
    yield path
    wait_until(lambda: not processes_in(path), "the local store to stop")


def test_answered_thoughts_outlive_a_kill_of_the_service_and_its_redis(folder):
    with local_node(folder) as node, Api(node.url) as api:
        session = api.start()
        for index in range(20):
            api.add(session, f"step {index}")
        answered = api.thoughts(session)
        for process in processes_in(folder):
            process.kill()
        node.kill()
        node.start()
        assert api.thoughts(session) == answered
    assert stat.S_IMODE((folder / "store").stat().st_mode) == 0o700


def test_a_killed_redis_is_started_again(folder):
    with local_node(folder) as node, Api(node.url) as api:
        session = api.start()
        (server,) = (each for each in processes_in(folder) if "server" in each.name())
        server.kill()
        wait_until(lambda: api.get("/readyz").status_code == 200, "the store")
        assert api.add(session, "Still here.")["thoughtHistoryLength"] == 2


def test_processes_share_one_store_which_stops_after_the_last_is_killed(folder):
    with local_node(folder) as first, local_node(folder) as second, Api(first.url) as one, Api(second.url) as two:
        session = one.start()
        first.kill()
        assert two.add(session, "Seen from the second.")["thoughtHistoryLength"] == 2
        assert len(processes_in(folder)) == 2
        second.kill()
        wait_until(lambda: not processes_in(folder), "the local store to stop")


def test_a_folder_stays_with_the_engine_that_wrote_it(folder):
    def with_on_path(engine):
        return local_node(folder, PATH=f"{conda(*ENGINES[engine]).parent}:{os.environ['PATH']}")

    with with_on_path("redis8") as node, Api(node.url) as api:
        session = api.start()
    for unfit in ("valkey", "redis7"):
        wait_until(lambda: not processes_in(folder), "the local store to stop")
        with with_on_path(unfit) as node, Api(node.url) as api:
            assert api.summary(session)["totalSteps"] == 1
            assert (folder / "store" / "engine").read_text().startswith("Redis server v=8")


def test_a_start_off_loopback_must_be_told_where_to_keep_thoughts():
    environment = clean_environment() | {"REDIS_URL": "redis://127.0.0.1:1"}
    run = subprocess.run([THOUGHTLINE, "serve", "--host", "0.0.0.0"], env=environment, capture_output=True, text=True)
    assert run.returncode == 1
    assert "THOUGHTLINE_REDIS_URL" in run.stderr
