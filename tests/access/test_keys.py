import time

import msgspec
import pytest

from tests.harness.api import Api, ok
from tests.harness.commands import Operator
from tests.harness.servers import Node, wait_until
from tests.harness.topologies import Cluster
from thoughtline.store.access.changes import KEPT
from thoughtline.store.access.keys import CHANGES

GIVEN = "a-key-of-sixteen-or-more"


def test_a_key_works_in_either_header_and_names_the_author(operator, connect, tenant):
    key = operator.key(tenant, "--name", "build bot")
    session = connect(key).start()
    for headers in (
        {"x-api-key": key},
        {"authorization": f"bearer  {key}"},
        {"x-api-key": key, "authorization": "Bearer x"},
    ):
        assert ok(connect(node=1).get(f"/api/sessions/{session}", headers=headers))["author"] == "build bot"
    assert ok(connect(key).get("/health"))["activeSessions"] == 1
    assert "activeSessions" not in ok(connect().get("/health"))


def test_only_the_hash_of_a_key_is_stored_or_listed(operator, store, tenant):
    _, id, secret = operator.key(tenant, "--read-only", "--expires", "2099-01-31").split("_")
    heading, row = operator.run("keys", "list", "--tenant", tenant).splitlines()
    listed = dict(zip(heading.split(), row.split(), strict=True))
    assert (listed["ID"], listed["ACCESS"], listed["EXPIRES"]) == (id, "read-only", "2099-01-31T00:00Z")
    stored = b"".join(path.read_bytes() for path in store.folder.rglob("*.aof"))
    assert id.encode() in stored
    assert secret.encode() not in stored


def test_a_missing_or_wrong_key_gets_401_and_advice(operator, connect, tenant):
    key = operator.key(tenant)
    for wrong in (None, "x", key[:-1] + ("1" if key.endswith("0") else "0"), key + "0", "a.b.c"):
        answer = connect(wrong).get("/api/sessions")
        assert answer.status_code == 401
        assert "thoughtline keys create" in answer.text
        assert answer.headers["www-authenticate"].startswith("Bearer")
    assert "API key" in connect().post("/register", json={"client_name": "editor"}).text
    assert connect().get("/api/sessions", headers={b"x-api-key": b"\xff\xfe"}).status_code == 401


def test_revoking_a_key_ends_its_requests_tickets_and_streams_on_every_node(operator, connect, tenant):
    key, kept = operator.key(tenant), operator.key(tenant)
    ticket = ok(connect(key).post("/api/tickets"))["ticket"]
    with (
        connect(key).events("/api/mcp/sse") as by_key,
        connect(node=1).events("/api/mcp/sse", ticket=ticket) as by_ticket,
        connect(kept).events("/api/mcp/sse") as untouched,
    ):
        operator.run("keys", "revoke", key.split("_")[1])
        assert list(by_key) == list(by_ticket) == []
        for api in (connect(key, 0), connect(key, 1)):
            wait_until(lambda api=api: api.get("/api/sessions").status_code == 401, "the refusal", timeout=5)
        assert connect(node=1).get("/api/mcp/sse", params={"ticket": ticket}).status_code == 401
        session = connect(kept).start()
        assert next(untouched)["sessionId"] == session
    assert "no key with this id" in operator.refusal("keys", "revoke", key)


def test_a_key_and_its_ticket_expire(operator, connect, tenant):
    api = connect(operator.key(tenant, "--expires", "5s"))
    ticket = ok(api.post("/api/tickets"))["ticket"]
    with connect().events("/api/mcp/sse", ticket=ticket) as events:
        assert list(events) == []
    wait_until(lambda: "expired" in api.get("/api/sessions").text, "the refusal", timeout=5)
    assert connect().get("/api/mcp/sse", params={"ticket": ticket}).status_code == 401


def test_a_ticket_opens_streams_and_nothing_else(operator, connect, tenant):
    session = connect(operator.key(tenant)).start("Only thought.", nextThoughtNeeded=False)
    issued = ok(connect(operator.key(tenant, "--read-only")).post("/api/tickets"))
    ticket, browser = issued["ticket"], connect(node=1)
    assert issued["expiresAt"][:10] in {time.strftime("%F", time.gmtime(time.time() + 86_400 - lag)) for lag in (0, 60)}
    with browser.events(f"/api/sessions/{session}/thoughts/stream", ticket=ticket) as events:
        assert next(events)["content"] == "Only thought."
    assert browser.get("/api/sessions", params={"ticket": ticket}).status_code == 401
    assert browser.post("/api/tickets", params={"ticket": ticket}).status_code == 401
    assert connect(ticket).get("/api/sessions").status_code == 401
    for changed in (ticket[1:], ticket[:-1], ticket.partition(".")[0], "é"):
        assert browser.get("/api/mcp/sse", params={"ticket": changed}).status_code == 401


def test_the_first_key_closes_every_node_at_once_and_for_good(own_redis):
    operator = Operator(own_redis.url)
    with Node(own_redis.url) as node, Api(node.url) as api:
        session = api.start()
        with api.events("/api/mcp/sse") as events:
            made = operator.attempt("keys", "create", "default")
            assert api.get("/api/sessions").status_code == 401
            assert list(events) == []
        assert "refuses HTTP requests without credentials" in made.stderr
        (key,) = made.stdout.splitlines()
        assert api.get(f"/api/sessions/{session}", headers={"x-api-key": key}).status_code == 200
        operator.run("keys", "revoke", key)
        node.restart()
        assert api.get("/api/sessions").status_code == 401


def test_keys_may_come_from_the_environment(own_redis):
    with Node(own_redis.url, THOUGHTLINE_API_KEYS=f"a:{GIVEN}, b : {GIVEN}:2,") as node, Api(node.url) as api:
        assert api.get("/api/usage").status_code == 401
        assert ok(api.get("/api/usage", headers={"x-api-key": GIVEN}))["tenant"] == "a"
        assert ok(api.get("/api/usage", headers={"x-api-key": f"{GIVEN}:2"}))["tenant"] == "b"
        ticket = ok(api.post("/api/tickets", headers={"x-api-key": GIVEN}))["ticket"]
        with api.events("/api/mcp/sse", ticket=ticket):
            pass
        node.env["THOUGHTLINE_API_KEYS"] = f"a:another-{GIVEN}"
        node.restart()
        assert api.get("/api/mcp/sse", params={"ticket": ticket}).status_code == 401


@pytest.mark.parametrize("options", [("",), ("a\x1b[2J",), ("a", "--expires", "90"), ("a", "--expires", "2001-01-01")])
def test_a_bad_name_or_expiry_makes_no_key(operator, options):
    assert operator.refusal("keys", "create", *options)


def test_a_persons_key_is_wrong_to_a_reader_that_ignores_the_person(store, connect, make_key):
    """As a node of format 1 does, which goes on for a second after an upgrade."""
    key = make_key(person="ada")
    id = key.split("_")[1]
    with store.client() as client:
        record = msgspec.msgpack.decode(client.hget("tl:keys", id)[1:])
        del record["person"], record["admin"]
        client.hset("tl:keys", id, b"\0" + msgspec.msgpack.encode(record))
    assert connect(key).get("/api/me").status_code == 401


def test_a_revocation_is_not_lost_among_more_changes_than_the_log_keeps(store, ops, connect, make_key, tenant):
    key = make_key()
    api = connect(key, node=1)
    ok(api.get("/api/me"))
    ok(ops.delete(f"/api/admin/tenants/{tenant}/keys/{key}"))
    with store.client() as client:
        client.lpush(CHANGES, *(f"{n} tenant other" for n in range(KEPT)))
        client.ltrim(CHANGES, 0, KEPT - 1)
    wait_until(lambda: api.get("/api/me").status_code == 401, "the refusal", timeout=5)


def test_signed_in_tenants_go_on_while_the_shard_of_the_keys_is_down():
    with Cluster("--cluster-require-full-coverage", "no") as cluster, Node(cluster.url) as node:
        lost, operator = cluster.primary("tl:keys"), Operator(cluster.url)
        tenant = next(name for name in "abcdefgh" if cluster.primary(name) is not lost)
        with Api(node.url, key := operator.key(tenant)) as api, api.events("/api/mcp/sse") as events:
            session = api.start()
            next(events)
            lost.stop()
            until = time.monotonic() + 4
            while time.monotonic() < until:
                api.add(session, f"The time is {time.time()}.")
                assert next(events)["sessionId"] == session
                time.sleep(0.1)
            assert api.get("/api/me", headers={"x-api-key": f"tlk_{'0' * 12}_{'0' * 64}"}).status_code == 503

            lost.start()
            wait_until(lambda: operator.attempt("keys", "revoke", key).returncode == 0, "the shard")
            wait_until(lambda: api.get("/api/me").status_code == 401, "the refusal", timeout=20)
