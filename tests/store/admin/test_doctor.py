import pytest

from tests.harness.api import Api, ok
from tests.harness.commands import Operator
from tests.harness.programs import ROOT
from tests.harness.servers import Node, Redis, free_port
from tests.harness.topologies import ask
from thoughtline.store.redis.failures import ACL_RULE

SOUND = ("--appendfsync", "always")
KEY = "A" * 43 + "="


def doctor(url, **variables):
    """Its status, and each line that is not "ok"."""
    ended = Operator(url, **variables).attempt("doctor")
    assert not ended.stderr
    lines = [" ".join(line.split()) for line in ended.stdout.splitlines()]
    # A busy machine makes even loopback slow.
    return ended.returncode, [line for line in lines if not line.startswith(("ok ", "warning latency"))]


@pytest.mark.parametrize("engine", ["redis7", "redis8", "valkey"])
def test_the_documented_acl_rule_is_enough_and_a_lesser_one_is_named(engine):
    assert ACL_RULE in (ROOT / "docs/redis.md").read_text()
    with Redis(*SOUND, engine=engine) as redis:
        ask(redis, "ACL", "SETUSER", "me", "on", ">secret", *ACL_RULE.split())
        url = redis.url.replace("//", "//me:secret@")
        assert doctor(url) == (0, [])
        with Node(url) as node, Api(node.url) as api, api.events("/api/mcp/sse") as events:
            session = api.start()
            assert next(events)["sessionId"] == session
            api.tool("remember", content="The index is missing.")
            ok(api.delete(f"/api/sessions/{session}"))
        assert ask(redis, "ACL", "LOG")[1:] == []  # Only the doctor's look at appendfsync.
        ask(redis, "ACL", "SETUSER", "me", "-@stream", "resetchannels")
        fault = f"fault rights: This user may not run XADD, XRANGE, PUBLISH, SUBSCRIBE. Grant it `{ACL_RULE}`."
        assert doctor(url) == (1, [fault])


def test_each_fault_of_a_server_comes_with_its_mend():
    with Redis("--appendonly", "no", "--maxmemory", 1, "--maxmemory-policy", "allkeys-lru") as redis:
        status, lines = doctor(redis.url, THOUGHTLINE_MIN_REPLICAS="1", THOUGHTLINE_SESION_TTL="5")
    mends = ["THOUGHTLINE_SESSION_TTL?", "noeviction", "Raise maxmemory", "appendonly yes", "Add replicas"]
    assert status == 1
    assert all(mend in line for mend, line in zip(mends, lines, strict=True))


def test_what_keeps_it_from_redis_is_named():
    with Redis("--requirepass", "right") as redis:
        for url, variables, cause in (
            (redis.url, {"THOUGHTLINE_REDIS_PASSWORD": "wrong"}, "refused the login"),
            (f"redis://127.0.0.1:{free_port()}", {}, "Check that it runs"),
            (redis.url, {"THOUGHTLINE_MAX_THOUGHTS": "many"}, "THOUGHTLINE_MAX_THOUGHTS"),
        ):
            status, (line,) = doctor(url, **variables)
            assert (status, cause in line) == (1, True)


def test_a_missing_encryption_key_is_found_and_nothing_is_written():
    with Redis(*SOUND) as redis:
        assert doctor(redis.url, THOUGHTLINE_ENCRYPTION_KEYS=KEY) == (0, [])
        assert ask(redis, "DBSIZE") == 0
        with Node(redis.url, THOUGHTLINE_ENCRYPTION_KEYS=KEY):
            status, (line,) = doctor(redis.url)
        assert (status, "THOUGHTLINE_ENCRYPTION_KEYS" in line) == (1, True)
