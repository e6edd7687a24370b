"""`thoughtline stdio` as a process: its start, its lines and its end."""

import fcntl
import json
import subprocess

from tests.harness.mcp import STATELESS, TASK, assert_task_is_stored, stdio, text_of
from tests.harness.programs import THOUGHTLINE
from tests.harness.servers import clean_environment, free_port


def test_a_file_of_requests_is_answered_in_order_before_the_process_ends(redis, api, tmp_path):
    calls = [("sequential_thinking", thought) for thought in TASK] + [("get_thought_sequence", {})] * 300
    lines = [
        json.dumps({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": name, "arguments": given}})
        for id, (name, given) in enumerate(calls)
    ]
    (tmp_path / "requests").write_text("\r\n\n".join(lines))
    with (tmp_path / "requests").open() as requests:
        env = clean_environment() | {"THOUGHTLINE_REDIS_URL": redis.url, "THOUGHTLINE_LOG_LEVEL": "debug"}
        done = subprocess.run(
            [THOUGHTLINE, "stdio"], stdin=requests, env=env, cwd=tmp_path, capture_output=True, timeout=60
        )
    assert (done.returncode, done.stderr) == (0, b"")
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert [answer["id"] for answer in answers] == list(range(len(calls)))
    read = text_of(answers[len(TASK)]["result"])
    assert read["thoughtCount"] == len(TASK)
    assert_task_is_stored(api, read["sessionId"])


def test_it_starts_and_ends_while_the_store_is_still_installing(tmp_path):
    cache = tmp_path / "thoughtline"
    cache.mkdir()
    with (cache / "redis-server.lock").open("w") as installing:
        fcntl.flock(installing, fcntl.LOCK_EX)  # As another process holds it while it installs Redis.
        with stdio(PATH="", XDG_CACHE_HOME=str(tmp_path), THOUGHTLINE_DATA_DIR=str(tmp_path / "data")) as client:
            assert len(client.shake_hands().result("tools/list")["tools"]) == 13
            waiting = client.message("tools/call", name="sequential_thinking", arguments=TASK[0])
            client.send(waiting)
            assert client.result("ping") == {}
            client.send({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": waiting["id"]}})
            assert client.finish() == []
            assert "Traceback" not in client.log


def test_an_away_redis_is_a_tool_error_and_no_reason_to_end():
    with stdio(THOUGHTLINE_REDIS_URL=f"redis://127.0.0.1:{free_port()}") as client:
        assert (
            client.shake_hands().refusal("sequential_thinking", thought="A private thought.")["code"] == "UNAVAILABLE"
        )
        assert client.finish() == []
        assert "private" not in client.log


def test_an_oversized_line_is_answered_by_its_id_wherever_that_is(pipe):
    call = {
        "method": "tools/call",
        "params": {"name": "sequential_thinking", "arguments": {"thought": "x" * 3 * 2**20}},
    }
    for message in ({"jsonrpc": "2.0", "id": "big", **call}, {**call, "jsonrpc": "2.0", "id": 41}):
        answer = pipe.exchange(message)
        assert answer["id"] == message["id"]
        assert "THOUGHTLINE_MAX_BODY_BYTES" in answer["error"]["message"]
    assert pipe.result("tools/list")["tools"]


def test_call_tool_means_tools_call(pipe):
    assert text_of(pipe.result("call_tool", name="sequential_thinking", arguments=TASK[0]))["thoughtNumber"] == 1


def test_an_unknown_stateless_revision_is_refused_with_the_known_ones(pipe):
    meta = {"io.modelcontextprotocol/protocolVersion": "2099-01-01", "io.modelcontextprotocol/clientCapabilities": {}}
    error = pipe.exchange({"jsonrpc": "2.0", "id": 1, "method": "server/discover", "params": {"_meta": meta}})["error"]
    assert error["code"] == -32022
    assert STATELESS in error["data"]["supported"]


def test_flags_choose_the_tools_the_scope_and_the_tenant(redis, api):
    flags = ("--tools", "sequentialthinking,recall", "--scope", "work", "--tenant", "elsewhere")
    with stdio(*flags, THOUGHTLINE_REDIS_URL=redis.url) as client:
        assert [tool["name"] for tool in client.result("tools/list")["tools"]] == ["sequentialthinking", "recall"]
        assert client.tool("recall", cue="anything")["metadata"]["session_id"] == "work"
        assert api.get(f"/api/sessions/{client.think('Not yours.')['sessionId']}").status_code == 404


def test_it_ends_when_its_client_stops_reading(redis):
    with stdio(THOUGHTLINE_REDIS_URL=redis.url) as client:
        client.process.stdout.close()
        client.send(client.message("ping"))
        assert client.process.wait(60) == 0
        assert client.log == ""


def test_a_stateless_thought_with_no_session_id_is_warned_that_it_may_have_joined_another_chat(redis):
    with stdio(revision=STATELESS, THOUGHTLINE_REDIS_URL=redis.url) as client:
        mine, theirs = client.think("My task.", 1), client.think("Their task.", 1, nextThoughtNeeded=True)
        assert "another chat" not in str([mine, theirs, client.think("Mine, by id.", 2, sessionId=mine["sessionId"])])
        assert "another chat" in client.think("Mine, with no id.", 3)["warnings"][-1]


def test_a_subscription_gets_its_response_at_the_end_of_input(redis):
    with stdio(revision=STATELESS, THOUGHTLINE_REDIS_URL=redis.url) as client:
        listen = client.message("subscriptions/listen", notifications={})
        client.exchange(listen)
        assert [(each["id"], each["result"]["resultType"]) for each in client.finish()] == [(listen["id"], "complete")]
