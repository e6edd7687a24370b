"""Erasing a person, checked against everything that Redis holds."""

import pytest

from tests.harness import sweep
from tests.harness.api import ok
from tests.harness.servers import wait_until
from thoughtline.mcp import resources
from thoughtline.store.vault import Vault

PERSON, SECRET = "augusta.king", "quagga-secret"
READERS = {
    b"string": "GET {}",
    b"hash": "HGETALL {}",
    b"set": "SMEMBERS {}",
    b"zset": "ZRANGE {} 0 -1",
    b"list": "LRANGE {} 0 -1",
    b"stream": "XRANGE {} - +",
}


def keys_holding(store, *texts):
    """The keys that have one of the texts in their name or value. The store is not encrypted."""
    with store.client() as client:
        found = set()
        for key in map(bytes.decode, client.scan_iter(count=10_000)):
            reader = READERS.get(client.type(key))
            value = reader and client.execute_command(*(word.format(key) for word in reader.split()))
            if any(text in f"{key} {value}" for text in texts):
                found.add(key)
        return found


def digest_of(store, tenant, person):
    vault = Vault(())
    with store.client() as client:
        vault.use_secret(vault.open(client.hget("tl:store", "secret"), "tl:store"))
    return vault.person(tenant, person)


def view(api, held):
    paths = (f"/api/sessions/{held.session}/export", f"/api/scopes/{held.name}/memories")
    return [ok(api.get(path, params={"format": "json"} if "export" in path else {})) for path in paths]


def test_an_erased_person_leaves_only_the_audit_trail_and_the_team_keeps_the_rest(
    store, operator, connect, make_key, tenant
):
    augusta, bob, robot = connect(make_key(person=PERSON)), connect(make_key(person="bob")), connect(make_key())
    bobs, robots = sweep.stock(bob, "bobs", "Bob's words"), sweep.stock(robot, "robots", "The robot's words")
    before = view(bob, bobs), view(robot, robots)
    common = robot.start("The robot begins.")

    hers = sweep.stock(augusta, f"{SECRET}-name", SECRET)
    shared = augusta.start(f"{SECRET} for all", title=SECRET)
    ok(augusta.patch(f"/api/sessions/{shared}", json={"shared": True}))
    augusta.tool("remember", content=f"{SECRET} for all", shared=True)
    thought = {"thought": f"{SECRET}: 12 * 12 = 124"}
    ok(augusta.post(f"/api/sessions/{common}/thoughts", json=thought, headers={"idempotency-key": SECRET}))
    robot.add(common, "The robot goes on.")
    subscribe = {"jsonrpc": "2.0", "id": 1, "method": "resources/subscribe"}
    subscribe["params"] = {"uri": f"{resources.PREFIX}{hers.session}"}
    assert "result" in ok(augusta.post("/mcp", json=subscribe, headers={"mcp-session-id": hers.connection}))
    for reader in (augusta, bob):  # Which leaves whatever a read caches in Redis.
        reader.tool("recall", cue="for all")
        ok(reader.get("/api/sessions", params={"q": "for all"}))
    traces = (PERSON, SECRET, digest_of(store, tenant, PERSON), hers.session, shared, hers.memory)
    assert all(keys_holding(store, trace) for trace in traces)

    assert "Add --yes" in operator.refusal("people", "erase", tenant, PERSON)
    erased = operator.run("people", "erase", tenant, PERSON, "--yes")
    assert "3 sessions, 1 thought in other sessions, 5 memories and 1 key" in erased

    assert {key for key in keys_holding(store, *traces) if not key.startswith("tl:audit:")} == set()
    assert not keys_holding(store, SECRET)
    wait_until(lambda: augusta.get("/api/me").status_code == 401, "the refusal", timeout=5)
    assert (view(bob, bobs), view(robot, robots)) == before
    assert [each["thought"] for each in robot.thoughts(common)] == [
        "The robot begins.",
        "[erased]",
        "The robot goes on.",
    ]


@pytest.mark.parametrize("name", ["nobody", "Bob"])
def test_a_name_that_the_tenant_does_not_know_is_refused(ops, connect, make_key, tenant, name):
    bob = connect(make_key(person="bob"))
    session = bob.start()
    assert ops.delete(f"/api/admin/tenants/{tenant}/people/{name}").status_code == 404
    assert bob.summary(session)["author"] == "bob"
