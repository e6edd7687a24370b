"""With no Redis URL, the service runs a Redis of its own."""

import contextlib
import os
import shutil
import stat
import subprocess
from pathlib import Path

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


def test_a_newer_redis_on_path_does_not_take_the_folder_from_its_program(folder):
    for engine in ("redis7", "redis8"):
        with local_node(folder, PATH=f"{conda(*ENGINES[engine]).parent}:{os.environ['PATH']}"):
            assert (folder / "store" / "engine").read_text().startswith("Redis server v=7.0")
        wait_until(lambda: not processes_in(folder), "the local store to stop")


def holds(folder, text):
    with contextlib.suppress(FileNotFoundError):  # A rewrite has just replaced the file.
        return any(text.encode() in path.read_bytes() for path in (folder / "store" / "appendonlydir").iterdir())
    return True


def test_deleted_text_leaves_the_disk_within_a_minute_and_when_the_store_stops(folder):
    with local_node(folder) as node, Api(node.url) as api:
        first, kept = api.start("The password is hunter2."), api.start("kept")
        assert holds(folder, "hunter2")
        api.delete(f"/api/sessions/{first}")
        wait_until(lambda: not holds(folder, "hunter2"), "the purge", 60)
        memory = api.tool("remember", content="The PIN is 90210x.")["content"]["memory_id"]
        assert holds(folder, "90210x")
        api.tool("forget", memory_id=memory)
        node.stop()
        wait_until(lambda: not processes_in(folder), "the local store to stop")
        assert not holds(folder, "90210x")
        node.start()
        assert api.summary(kept)["totalSteps"] == 1


def test_a_write_after_the_folder_was_deleted_is_kept_and_the_old_server_ends(tmp_path):
    with local_node(tmp_path) as node, Api(node.url) as api:
        api.start()
        old = processes_in(tmp_path)
        shutil.rmtree(tmp_path / "store")
        session = api.start("after")
        node.restart()
        wait_until(lambda: not any(each.is_running() and each.status() != "zombie" for each in old), "them to end")
        assert api.summary(session)["totalSteps"] == 1
        assert "deleted or moved" in node.log


def test_the_store_is_reached_after_its_link_or_its_socket_has_been_cleaned_away(folder):
    with local_node(folder) as node, Api(node.url) as api:
        session = api.start()
        shutil.rmtree(Path((folder / "store" / "socket-path").read_text()).parent)
        with local_node(folder) as second, Api(second.url) as second_api:
            second_api.add(session, "two")
        (folder / "store" / "socket").unlink()
        with local_node(folder) as third, Api(third.url) as third_api:
            third_api.add(session, "three")
        assert api.add(session, "four")["thoughtHistoryLength"] == 4


def test_zeros_from_a_power_cut_are_cut_off_and_other_damage_names_its_cure(folder):
    def crash_and_append(tail):
        for process in processes_in(folder):
            process.kill()
        node.kill()
        with max((folder / "store" / "appendonlydir").glob("*.incr.aof")).open("ab") as file:
            file.write(tail)

    with local_node(folder) as node, Api(node.url) as api:
        session = api.start()
        crash_and_append(b"*3\r\n$4\r\nHS" + bytes(100_000))
        node.start()
        assert api.add(session, "two")["thoughtHistoryLength"] == 2
        crash_and_append(b"not a command\r\n")
        ended = subprocess.run([THOUGHTLINE, "doctor"], env=node.env, capture_output=True, text=True)
        assert (ended.returncode, "redis-check-aof --fix" in ended.stdout) == (1, True)


def test_a_full_disk_is_named_and_writes_go_on_once_there_is_room(tmp_path):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", tmp_path], capture_output=True).returncode:
        pytest.skip("Mounting a small disk needs root.")
    try:
        with local_node(tmp_path) as node, Api(node.url) as api:
            session = api.start()
            with pytest.raises(OSError, match="No space"):
                (tmp_path / "filler").write_bytes(bytes(2**25))
            refused = api.post(f"/api/sessions/{session}/thoughts", json={"thought": "long " * 5000})
            assert (refused.status_code, "The disk that holds" in refused.text) == (507, True)
            assert api.summary(session)["totalSteps"] == 1
            ended = subprocess.run([THOUGHTLINE, "doctor"], env=node.env, capture_output=True, text=True)
            assert (ended.returncode, "Free some space" in ended.stdout) == (1, True)
            (tmp_path / "filler").unlink()
            assert api.add(session, "two")["thoughtHistoryLength"] == 2
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_a_start_off_loopback_must_be_told_where_to_keep_thoughts():
    environment = clean_environment() | {"REDIS_URL": "redis://127.0.0.1:1"}
    run = subprocess.run([THOUGHTLINE, "serve", "--host", "0.0.0.0"], env=environment, capture_output=True, text=True)
    assert run.returncode == 1
    assert "THOUGHTLINE_REDIS_URL" in run.stderr
