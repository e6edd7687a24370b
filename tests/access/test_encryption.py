import base64
import contextlib
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import sweep
from tests.harness.api import Api, ok
from tests.harness.commands import Operator
from tests.harness.programs import THOUGHTLINE
from tests.harness.servers import Node, Redis, free_port, wait_until

MARKER = "quokka-marker"
OLD, NEW = (base64.b64encode(bytes([fill]) * 32).decode() for fill in (1, 255))


def keys(*given):
    return {"THOUGHTLINE_ENCRYPTION_KEYS": ",".join(given)}


@contextlib.contextmanager
def monitoring(redis):
    """Gives a list that holds, after the block, every command that Redis ran during it."""
    commands = []
    with redis.client() as client, client.monitor() as monitor:
        yield commands
        client.echo("the end")
        while "the end" not in (line := monitor.connection.read_response(disable_decoding=True).decode()):
            commands.append(line)


def files(redis):
    return b"".join(path.read_bytes() for path in redis.folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("encrypted", [True, False])
def test_text_reaches_no_log_and_with_encryption_not_redis_either(encrypted):
    settings = keys(NEW) if encrypted else {}
    talkative = {"THOUGHTLINE_LOG_LEVEL": "debug", "THOUGHTLINE_ACCESS_LOG": "true"}
    metrics = free_port()
    with Redis("--rdbcompression", "no") as redis, monitoring(redis) as commands:
        operator = Operator(redis.url, **settings)
        key = operator.key("team", "--name", MARKER)
        node = Node(redis.url, **settings, **talkative, THOUGHTLINE_METRICS_PORT=str(metrics))
        with node, Api(node.url, key) as api:
            held = sweep.stock(api, MARKER, MARKER)
            operator.run("import", "--tenant", "copy", input=operator.run("export", "--tenant", "team"))
            ticket = ok(api.post("/api/tickets"))["ticket"]
            with Api(node.url) as browser, browser.events("/api/mcp/sse", ticket=ticket):
                assert browser.get(f"/{MARKER}", headers={"x-api-key": MARKER}).status_code == 404
                assert browser.get("/api/usage", headers={"x-api-key": MARKER}).status_code == 401
            for number, call in enumerate(sweep.calls(held)):
                with sweep.send(api, call, **{"idempotency-key": f"{MARKER}-{number}"}) as response:
                    assert response.status_code < 500, call
            told = node.log + api.get(f"http://127.0.0.1:{metrics}/metrics").text
        with redis.client() as client:
            client.save()
        stored = files(redis).decode("latin-1")

    assert '"/api/tools/{name}"' in told
    for secret in (MARKER, key.rpartition("_")[2], ticket, NEW):
        assert secret not in told
    for seen in (stored, "\n".join(commands)):
        assert (MARKER in seen) is not encrypted
        assert MARKER.encode().hex() not in seen
        assert key not in seen


def test_a_wrong_or_missing_key_stops_the_start_and_overwrites_nothing(own_redis):
    with Node(own_redis.url, **keys(OLD)) as node, Api(node.url) as api:
        session = api.start(MARKER)
        for settings in (keys(NEW), {}):
            for command in (["serve", "--port", free_port()], ["reencrypt"], ["keys", "create", "team"]):
                assert "THOUGHTLINE_ENCRYPTION_KEYS" in Operator(own_redis.url, **settings).refusal(*command)
        node.restart()
        assert api.summary(session)["problem"] == MARKER


def test_a_value_opens_only_in_its_own_tenant_and_session(own_redis):
    operator = Operator(own_redis.url, **keys(NEW))
    with (
        Node(own_redis.url, **keys(NEW)) as node,
        Api(node.url, operator.key("a")) as a,
        Api(node.url, operator.key("b")) as b,
    ):
        secret, decoy = a.start(MARKER), a.start()
        with own_redis.client() as client:
            client.copy(f"tl:{{a}}:thoughts:{secret}", f"tl:{{a}}:thoughts:{decoy}", replace=True)
            for part in ("session", "thoughts"):
                client.copy(f"tl:{{a}}:{part}:{secret}", f"tl:{{b}}:{part}:{secret}")
        for answer in (a.get(f"/api/sessions/{decoy}/thoughts"), b.get(f"/api/sessions/{secret}/thoughts")):
            assert answer.json()["errors"][0]["code"] == "DAMAGED"


def test_a_node_without_the_key_stops_writing_once_the_store_is_encrypted(own_redis):
    with Node(own_redis.url) as plain, Api(plain.url) as api:
        session = api.start()
        with Node(own_redis.url, **keys(NEW)) as encrypting, Api(encrypting.url) as other:
            wait_until(lambda: api.get("/api/usage").status_code == 503, "the refusal", timeout=5)
            assert "THOUGHTLINE_ENCRYPTION_KEYS" in api.post("/api/sessions", json={"thought": MARKER}).text
            assert other.add(session, MARKER)["thoughtHistoryLength"] == 2
    assert MARKER.encode() not in files(own_redis)


@pytest.mark.parametrize("before", [(), (OLD,)], ids=["from plain text", "from another key"])
def test_a_live_store_is_encrypted_anew_even_after_an_interruption(own_redis, before):
    key = Operator(own_redis.url, **keys(*before)).key("team")
    unlimited = {"THOUGHTLINE_SESSION_REQUESTS_PER_MINUTE": "1000000"}
    with Node(own_redis.url, **keys(*before), **unlimited) as node, Api(node.url, key) as api:
        sweep.stock(api, "plan", MARKER)
        once = {"json": {"thought": MARKER}, "headers": {"idempotency-key": "once"}}
        answer = ok(api.post("/api/sessions", **once))
        texts = [f"{number} {MARKER} " * 10_000 for number in range(40)]
        busy = api.start(texts[0])
        for text in texts[1:]:
            api.add(busy, text)

        node.env |= keys(NEW, *before)
        node.restart()
        operator, stop = Operator(own_redis.url, **keys(NEW, *before)), threading.Event()
        with subprocess.Popen([THOUGHTLINE, "reencrypt"], env=operator.env) as first, own_redis.client() as client:
            while first.poll() is None and not client.keys(f"*:staged:*{busy}"):
                pass
            first.kill()

        def keep_writing():
            while not stop.wait(0.01):
                api.add(busy, text := f"Meanwhile {len(texts)}.")
                texts.append(text)

        with ThreadPoolExecutor(1) as thread:
            writing = thread.submit(keep_writing)
            try:
                operator.run("reencrypt")
            finally:
                stop.set()
            writing.result()
        assert "Encrypted 0 values" in operator.run("reencrypt")

        node.env |= keys(NEW)
        node.restart()
        assert [each["thought"] for each in api.thoughts(busy)] == texts
        assert api.thoughts("plan", branch="plan")[0]["thought"] == MARKER
        assert ok(api.post("/api/sessions", **once)) == answer
        assert api.tool("recall", cue=MARKER, context={"session_id": "plan"})["content"]["total_found"] == 3
        with own_redis.client() as client:
            client.config_set("rdbcompression", "no")
            assert not any(MARKER.encode() in (client.dump(name) or b"") for name in client.scan_iter())
        sessions = [f"sessions/{row['id']}" for row in ok(api.get("/api/sessions"))["sessions"]]
        for path in (*sessions, "scopes/plan", "scopes/default"):
            ok(api.delete(f"/api/{path}"))
        assert ok(api.get("/api/usage"))["storedBytes"] == 0
        assert "key.create" in Operator(own_redis.url, **keys(NEW)).run("audit")
