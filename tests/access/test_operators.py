"""The operator's routes, and the commands that do the same."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.access.conftest import OPERATOR_KEY
from tests.harness.api import Api, ok
from tests.harness.commands import Operator
from tests.harness.servers import Node, wait_until
from thoughtline.store.access.audit_trail import KEPT
from thoughtline.store.access.keys import CHANGES


def acts(ops, **query):
    return [(event["actor"], event["action"]) for event in ok(ops.get("/api/admin/audit", params=query))["events"]]


def test_the_routes_do_not_exist_until_a_key_is_set(api):
    assert api.get("/api/admin/tenants").status_code == 404
    assert "/api/admin" not in api.get("/info").text + api.get("/openapi.json").text


def test_a_key_of_the_wrong_kind_gets_403_and_the_reason(ops, connect, make_key):
    for answer, reason in (
        (ops.get("/api/sessions"), "only under /api/admin"),
        (connect(make_key(admin=True)).get("/api/admin/tenants"), "is a tenant's"),
    ):
        assert (answer.status_code, reason in answer.text) == (403, True)
    for stranger in (connect(), connect(f"{OPERATOR_KEY}x")):
        assert stranger.get("/api/admin/tenants").status_code == 401


def test_a_key_is_made_listed_with_its_last_use_and_revoked(ops, connect, operator, tenant):
    keys = f"/api/admin/tenants/{tenant}/keys"
    made = ok(ops.post(keys, json={"person": "ada", "read-only": "true", "expires": "90d", "name": "laptop"}))
    (unused,) = ok(ops.get(keys))["keys"]
    assert (unused["id"], unused["person"], unused["readOnly"], unused["lastUsedAt"]) == (made["id"], "ada", True, None)
    assert datetime.fromisoformat(unused["expiresAt"]) > datetime.now(UTC) + timedelta(days=89)

    ada = connect(made["key"], node=1)
    assert ok(ada.get("/api/me")) == {
        "tenant": tenant,
        "person": "ada",
        "name": "ada",
        "readOnly": True,
        "admin": False,
    }
    (used,) = ok(ops.get(keys))["keys"]
    assert used["lastUsedAt"][:16] in operator.run("keys", "list", "--tenant", tenant)

    assert ops.delete(f"/api/admin/tenants/another/keys/{made['id']}").status_code == 404
    ok(ops.delete(f"{keys}/{made['id']}"))
    wait_until(lambda: ada.get("/api/me").status_code == 401, "the refusal", timeout=5)
    assert acts(ops, tenant=tenant) == acts(ops, target=made["id"]) == [("ops", "key.revoke"), ("ops", "key.create")]


@pytest.mark.parametrize(
    "body", [{"persn": "ada"}, {"person": ""}, {"expires": "90"}, {"expires": ""}, {"admin": 2}, []]
)
def test_a_doubtful_option_makes_no_key(ops, tenant, body):
    keys = f"/api/admin/tenants/{tenant}/keys"
    assert ops.post(keys, json=body).status_code == 400
    assert ok(ops.get(keys))["keys"] == []


@pytest.mark.parametrize(
    ("expires", "cure"), [("6M", "as days"), ("6 months", "as days"), ("1mo", "as days"), ("31/12/2099", "a date")]
)
def test_an_expiry_that_could_be_misread_is_refused_with_the_cure(ops, tenant, expires, cure):
    refusal = ops.post(f"/api/admin/tenants/{tenant}/keys", json={"expires": expires})
    assert (refusal.status_code, cure in refusal.text) == (400, True)


def test_a_name_that_differs_only_in_case_gets_a_warning(ops, operator, make_key, tenant):
    make_key(person="ada")
    (warning,) = ok(ops.post(f"/api/admin/tenants/{tenant}/keys", json={"person": "Ada"}))["warnings"]
    assert "`ada` exists already" in warning
    assert f"`{tenant}` exists already" in operator.attempt("keys", "create", tenant.upper()).stderr


def test_limits_are_set_shown_and_taken_away(ops, connect, make_key, tenant):
    path, api = f"/api/admin/tenants/{tenant}", connect(make_key(), node=1)
    api.start()
    changed = ok(ops.patch(path, json={"limits": {"tenantBytes": "5MB"}, "max_thoughts": 7, "shared": True}))
    assert (changed["ownLimits"], changed["shared"]) == ({"maxThoughts": 7, "tenantBytes": 5_000_000}, True)
    wait_until(lambda: ok(api.get("/api/usage"))["limits"]["maxThoughts"] == 7, "the limit", timeout=5)

    for body in ({}, {"maxThoughts": 0}, {"maxThought": 9}, {"limits": 3}, {"shared": "perhaps"}):
        assert ops.patch(path, json=body).status_code == 400
    ok(ops.patch(path, json={"maxThoughts": None}))
    (row,) = (row for row in ok(ops.get("/api/admin/tenants"))["tenants"] if row["tenant"] == tenant)
    assert (row["sessions"], row["keys"], row["ownLimits"]) == (1, 1, {"tenantBytes": 5_000_000})
    assert acts(ops, tenant=tenant)[:3] == [("ops", "tenant.set"), ("ops", "tenant.share"), ("ops", "tenant.set")]


def test_an_erased_tenant_leaves_only_its_audit_trail(ops, operator, store, connect, make_key, tenant):
    ok(ops.patch(f"/api/admin/tenants/{tenant}", json={"maxThoughts": 7}))
    connect(make_key(person="ada")).start()
    assert "Add --yes" in operator.refusal("tenants", "delete", tenant)
    assert ok(ops.delete(f"/api/admin/tenants/{tenant}")) == {"sessions": 1, "keys": 1}
    with store.client() as client:
        assert client.keys(f"*{tenant}*") == [f"tl:audit:{{{tenant}}}:operators".encode()]
        assert tenant not in str(client.lrange(CHANGES, 0, -1))
    event, _ = json.loads(operator.run("audit", "--target", tenant, "--json"))["events"]
    assert (event["tenant"], event["actor"], event["action"]) == (tenant, "ops", "tenant.erase")
    assert ops.delete(f"/api/admin/tenants/{tenant}").status_code == 404
    again = connect(make_key())
    wait_until(lambda: ok(again.get("/api/usage"))["limits"]["maxThoughts"] != 7, "the limit to go", timeout=5)


def test_the_trail_comes_in_pages(ops, make_key, tenant):
    ids = [make_key().split("_")[1] for _ in range(3)]
    first = ok(ops.get("/api/admin/audit", params={"tenant": tenant, "limit": 2}))
    second = ok(ops.get("/api/admin/audit", params={"tenant": tenant, "cursor": first["nextCursor"]}))
    assert [event["target"] for event in first["events"] + second["events"]] == ids[::-1]
    assert "nextCursor" not in second
    assert ops.get("/api/admin/audit", params={"tenat": tenant}).status_code == 400


def test_reads_are_merged_and_capped_and_push_out_nothing_else(ops, store, connect, make_key, tenant):
    ada, admin = connect(make_key(person="ada")), connect(make_key(person="root", admin=True))
    deleted, read = ada.start(), ada.start()
    ok(ada.delete(f"/api/sessions/{deleted}"))
    admin.summary(read)
    admin.thoughts(read)
    assert acts(ops, tenant=tenant, target=read) == [("root", "session.read")]

    reads = f"tl:audit:{{{tenant}}}:reads"
    with store.client() as client:
        client.zadd(reads, {b"older %d" % n: n for n in range(KEPT)})
        admin.summary(ada.start())
        assert client.zcard(reads) == KEPT
        client.delete(reads)
    assert acts(ops, tenant=tenant, target=deleted) == [("ada", "session.delete")]


def test_an_operator_works_and_is_recorded_on_a_full_redis(own_redis):
    operator = Operator(own_redis.url)
    with Node(own_redis.url) as node, own_redis.client() as client:
        with Api(node.url) as anonymous:
            session = anonymous.start()
        client.config_set("maxmemory", 1)
        key = operator.key("default", "--person", "ada")
        operator.run("tenants", "set", "new", "--bytes", "1MB")
        with Api(node.url, key) as api:
            ok(api.delete(f"/api/sessions/{session}"))
        operator.run("keys", "revoke", key)
        assert "--bytes=1000000" in operator.run("tenants", "list")
        actions = [line.split()[3] for line in operator.run("audit").splitlines()[1:]]
        assert actions == ["key.revoke", "session.delete", "tenant.set", "key.create"]
