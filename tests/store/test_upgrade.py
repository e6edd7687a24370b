"""A node of the last release beside one of today, on the same store."""

import contextlib
import itertools
import json
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from tests.harness.api import Api, ok
from tests.harness.commands import Operator
from tests.harness.released import released
from tests.harness.servers import Node, Redis, wait_until

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def old_program(tmp_path_factory):
    return released(tmp_path_factory.mktemp("released"))


def unconverted(redis):
    with redis.client() as client:
        return client.zcard("tl:{default}:active") + client.zcard("tl:{default}:completed")


def test_an_upgrade_under_writes_from_both_nodes_survives_a_kill_and_loses_nothing(own_redis, old_program):
    answered, stop = [], threading.Event()

    def write(node, sessions, who):
        with Api(node.url) as api:
            for count in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
                path = f"/api/sessions/{sessions[count % 20]}/thoughts" if count % 4 else "/api/sessions"
                with contextlib.suppress(httpx2.TransportError):
                    if (response := api.post(path, json={"thought": f"{who} {count}"})).is_success:
                        answered.append((response.json()["sessionId"], f"{who} {count}"))
                stop.wait(0.002)

    with Node(own_redis.url, program=old_program) as old, Api(old.url) as old_api, ThreadPoolExecutor() as threads:
        sessions = [
            old_api.start(f"## Task\n**Task {n}** is a sum. So 2 + 2 = {5 if n == 30 else 4}.") for n in range(600)
        ]
        writers = [threads.submit(write, old, sessions, "old")]
        try:
            with Node(own_redis.url) as new, Api(new.url) as api:
                writers.append(threads.submit(write, new, sessions, "new"))
                assert len(ok(api.get("/api/sessions"))["sessions"]) == 100
                new.kill()
                assert unconverted(own_redis) > 0
                new.start()
                wait_until(lambda: old_api.get("/readyz").status_code == 503, "the old node to step back")
                wait_until(lambda: not unconverted(own_redis), "the sweep to convert the rest")
                stop.set()
                [writer.result() for writer in writers]

                stored = {id: [each["thought"] for each in api.thoughts(id)] for id in dict(answered)}
                assert {text.split()[0] for _, text in answered} == {"old", "new"}
                assert [stored[id].count(text) for id, text in answered] == [1] * len(answered)
                assert ok(api.get("/api/usage"))["sessions"] >= len({*sessions, *stored})
                (flawed,) = ok(api.get("/api/sessions?hasFindings=true&scope=default"))["sessions"]
                assert (flawed["id"], flawed["title"]) == (sessions[30], "Task 30 is a sum. So 2 + 2 = 5.")
        finally:
            stop.set()


def test_an_old_node_that_was_frozen_neither_shows_nor_spoils_what_came_meanwhile(own_redis, old_program):
    settings = {"THOUGHTLINE_API_KEYS": "default:the-key-of-the-team"}
    with Node(own_redis.url, program=old_program, **settings) as old, Api(old.url, "the-key-of-the-team") as teammate:
        shared = teammate.start()
        old.process.send_signal(signal.SIGSTOP)
        with Node(own_redis.url) as new, Api(new.url, Operator(own_redis.url).key("default", "--person", "p")) as owner:
            private = owner.start("A private zebra.")
            ok(owner.patch(f"/api/sessions/{shared}", json={"labels": {"kept": "yes"}}))
            # The old node now takes the store for its own again, as it does until its next check.
            with own_redis.client() as client:
                client.hset("tl:store", "format", 1)
            old.process.send_signal(signal.SIGCONT)
            new.stop()

            reads = ["sessions", "sessions?q=zebra", f"sessions/{private}", f"sessions/{private}/thoughts"]
            assert not any("zebra" in teammate.get(f"/api/{path}").text for path in reads)
            assert private not in teammate.get("/api/sessions").text
            with teammate.events("/api/mcp/sse", "0-0", include="thought") as feed:
                assert [each["event"] for each in feed.take(2)] == ["thoughtProcessed", "reset"]
            for session in (shared, private):
                assert teammate.post(f"/api/sessions/{session}/thoughts", json={"thought": "x"}).status_code == 500

            new.start()
            assert (owner.summary(shared)["labels"], owner.summary(private)["totalSteps"]) == ({"kept": "yes"}, 1)


def test_a_file_from_the_released_export_imports(own_redis, old_program):
    with Redis() as before, Node(before.url, program=old_program) as old, Api(old.url) as old_api:
        session = old_api.start(thoughtNumber=2**53 - 1, needsMoreThoughts=True)
        old_api.add(session, "Aside.", branchId="side")
        old_api.tool("remember", content="The cache is Redis.", emotional_tags=["calm"])
        thoughts = old_api.thoughts(session)
        file = subprocess.run([old_program, "export"], env=old.env, check=True, capture_output=True, text=True).stdout
    assert json.loads(file.partition("\n")[0])["version"] == 1
    Operator(own_redis.url).run("import", input=file)
    with Node(own_redis.url) as node, Api(node.url) as api:
        assert api.thoughts(session) == thoughts
        assert api.tool("recall", cue="cache")["content"]["memories"][0]["content"] == "The cache is Redis."
