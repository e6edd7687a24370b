"""Redis as providers run it: with another eviction policy, with commands taken away, and with passwords that rotate."""

import subprocess
from threading import Thread

import pytest
from redis.asyncio.connection import DefaultParser

from tests.harness import network
from tests.harness.api import Api, ok
from tests.harness.programs import ROOT, THOUGHTLINE, conda
from tests.harness.servers import ENGINES, Node, Redis, clean_environment, wait_until
from tests.harness.topologies import Sentinel, ask
from thoughtline.errors import Code
from thoughtline.store.redis.failures import SENTINEL_ACL_RULE, failure_of


def without(*commands):
    return [word for command in commands for word in ("--rename-command", command, "")]


def refusal_of(node):
    with pytest.raises(RuntimeError, match="ended with 1") as ended, node:
        pass
    return str(ended.value)


def test_a_redis_that_evicts_expiring_keys_loses_no_thought_key_or_answer_when_it_is_full():
    with Redis("--maxmemory", "4mb", "--maxmemory-policy", "volatile-lru", *without("CONFIG")) as redis:
        environment = clean_environment() | {"THOUGHTLINE_REDIS_URL": redis.url}
        created = subprocess.run(
            [THOUGHTLINE, "keys", "create", "acme"], env=environment, capture_output=True, text=True
        )
        with Node(redis.url) as node, Api(node.url, created.stdout.strip()) as api:

            def start(number):
                body = {"thought": f"{number} {'The report is slow. ' * 800}"}
                return api.post("/api/sessions", json=body, headers={"idempotency-key": f"key {number}"})

            ask(redis, "SET", "bait", "of another program", "EX", 3600)
            answers = []
            while (response := start(len(answers))).status_code == 200:
                answers.append(response.json())
            assert (response.status_code, "Redis is full" in response.text) == (507, True)
            assert (len(answers) > 20, ask(redis, "EXISTS", "bait")) == (True, 0)
            for _ in range(20):
                start(len(answers))
            node.restart()
            for answer in answers:
                assert api.thoughts(answer["sessionId"])[0]["thought"] == answer["processedThought"]
            for answer in answers[-10:]:
                ok(api.delete(f"/api/sessions/{answer['sessionId']}"))
            assert [ok(start(number)) for number in range(len(answers) - 10)] == answers[:-10]


def test_without_wait_the_start_stops_before_anything_is_stored_and_its_advice_works():
    with Redis(*without("WAIT")) as redis:
        assert "THOUGHTLINE_MIN_REPLICAS=0" in refusal_of(Node(redis.url, THOUGHTLINE_MIN_REPLICAS="1"))
        assert ask(redis, "DBSIZE") == 0
        with Node(redis.url, THOUGHTLINE_MIN_REPLICAS="0") as node, Api(node.url) as api:
            assert api.start()


def test_without_info_the_settings_are_read_from_config_and_without_both_a_node_warns_and_works():
    with Redis("--maxmemory-policy", "allkeys-lfu", *without("INFO")) as redis:
        assert "allkeys-lfu" in refusal_of(Node(redis.url))
        ask(redis, "ACL", "SETUSER", "default", "-config")
        with Node(redis.url) as node, Api(node.url) as api:
            assert api.start()
            assert "does not tell its settings" in node.log
            assert subprocess.run([THOUGHTLINE, "doctor"], env=node.env, capture_output=True).returncode == 0


def test_a_redis_that_would_forget_is_only_warned_of_on_loopback_and_its_loss_is_logged():
    with Redis("--appendonly", "no") as redis, Node(redis.url) as node, Api(node.url) as api:
        assert "would forget" in node.log
        redis.kill()
        redis.start()
        wait_until(lambda: api.get("/readyz") and "has lost its data" in node.log, "the warning")


def test_a_redis_that_would_forget_stops_the_start_off_loopback_unless_that_is_allowed():
    if reason := network.lacking():
        pytest.skip(reason)
    conda(*ENGINES["redis8"])
    with network.Network() as hosts, Redis("--appendonly", "no", host=hosts.host()) as redis:
        refusal = refusal_of(Node(redis.url))
        assert all(cure in refusal for cure in ("appendonly yes", "MIN_REPLICAS=1", "ALLOW_VOLATILE_STORE=true"))
        with Node(redis.url, THOUGHTLINE_ALLOW_VOLATILE_STORE="true") as node, Api(node.url) as api:
            assert api.start()


def test_a_redis_that_is_loading_its_append_only_file_is_not_taken_for_one_without():
    with Redis("--aof-use-rdb-preamble", "no") as redis:
        with redis.client() as client, client.pipeline(transaction=False) as commands:
            for number in range(5000):
                commands.set(number, 1)
            commands.execute()
        redis.stop()
        redis.command += ["--key-load-delay", "1000"]
        with Node(redis.url) as node, Api(node.url) as api:
            starting = Thread(target=redis.start)
            starting.start()
            wait_until(lambda: api.get("/readyz").status_code == 200, "the node to turn ready")
            starting.join()
            assert "would forget" not in node.log


def test_a_password_that_rotates_in_its_file_goes_unnoticed(tmp_path):
    file = tmp_path / "token"
    file.write_text("first\n")
    with (
        Redis("--requirepass", "first") as redis,
        Node(redis.url, THOUGHTLINE_REDIS_PASSWORD_FILE=str(file)) as node,
        Api(node.url) as api,
        api.events("/api/mcp/sse") as events,
    ):
        session = api.start("one")
        file.write_text("second\n")
        ask(redis, "CONFIG", "SET", "requirepass", "second", password="first")
        ask(redis, "CLIENT", "KILL", "USER", "default", password="second")
        api.add(session, "two")
        assert [each["step"] for each in events.take(2)] == [1, 2]
        assert "PASSWORD_FILE" in refusal_of(Node(redis.url, THOUGHTLINE_REDIS_PASSWORD_FILE=str(tmp_path / "absent")))


def test_the_documented_rule_for_sentinels_is_enough_and_a_lesser_one_is_named():
    assert SENTINEL_ACL_RULE in (ROOT / "docs/redis.md").read_text()
    with Sentinel(replicas=1) as group:
        for sentinel in group.sentinels:
            ask(sentinel, "ACL", "SETUSER", "me", "on", ">secret", *SENTINEL_ACL_RULE.split())
            ask(sentinel, "ACL", "SETUSER", "less", "on", ">secret", "+@all", "-@dangerous")
        url = f"{group.url}?sentinel_password=secret&sentinel_username="
        with Node(f"{url}me") as node, Api(node.url) as api:
            assert api.start()
        assert SENTINEL_ACL_RULE in refusal_of(Node(f"{url}less"))


def test_the_refusal_that_upstash_documents_for_a_full_database_counts_as_a_full_redis():
    assert failure_of(DefaultParser.parse_error("ERR DB capacity quota exceeded")).code is Code.QUOTA_EXCEEDED
