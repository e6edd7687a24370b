"""Erasing a person, checked against everything that Redis holds."""

import pytest

from tests.harness import sweep
from tests.harness.api import ok
from tests.harness.servers import wait_until
from thoughtline.mcp import resources
from thoughtline.service import Service
from thoughtline.settings import Settings
from thoughtline.store.admin.rewriting import rewrite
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
    # The answer that is kept for Bob's request quotes her shared memory.
    asked = {"input": "What is known of the quagga?"}
    assert SECRET in bob.post("/api/tools/think", json=asked, headers={"idempotency-key": "quoting"}).text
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


def test_a_persons_branch_names_titles_and_labels_go_and_those_of_others_stay(
    store, ops, operator, connect, make_key, tenant
):
    augusta, robot = connect(make_key(person=PERSON)), connect(make_key())
    written, patched = (robot.start(labels={"run": "7"}, title="The robot's title") for _ in range(2))
    robot.add(written, "Another way.", branchId="cache", branchFromThought=1)
    augusta.add(written, "Her way.", branchId=SECRET, branchFromThought=1, labels={SECRET: "yes"})
    robot.add(written, "The robot follows her.", branchId=SECRET, labels={"stage": "two"})
    augusta.add(written, "She follows the robot.", branchId="cache")
    ok(augusta.patch(f"/api/sessions/{patched}", json={"title": SECRET, "labels": {"run": "7", "by": SECRET}}))

    # A backup must keep the record of who wrote what, so the erasure runs on a restored copy too.
    copy = f"{tenant}-copy"
    operator.run("import", "--tenant", copy, input=operator.run("export", "--tenant", tenant))
    for each in (tenant, copy):
        assert ok(ops.delete(f"/api/admin/tenants/{each}/people/{PERSON}"))["thoughts"] == 2
    assert not keys_holding(store, SECRET)

    assert [(each["branch"], each["thought"]) for each in robot.thoughts(written)][1:] == [
        ("cache", "Another way."),
        ("[erased 2]", "[erased]"),
        ("[erased 2]", "The robot follows her."),
        ("cache", "[erased]"),
    ]
    assert len(robot.thoughts(written, branch="[erased 2]")) == 2
    assert [(summary["title"], summary["labels"]) for summary in map(robot.summary, (written, patched))] == [
        ("The robot's title", {"run": "7", "stage": "two"}),
        ("Find the slow query.", {"run": "7"}),
    ]


def test_what_a_key_without_a_name_added_to_a_persons_session_is_not_erased_with_them(ops, connect, make_key, tenant):
    ok(ops.patch(f"/api/admin/tenants/{tenant}", json={"shared": True}))
    augusta, robot = connect(make_key(person=PERSON)), connect(make_key())
    session = augusta.start(SECRET, labels={"by": SECRET})
    robot.add(session, "The robot's finding.", labels={"run": "7"})
    ok(ops.delete(f"/api/admin/tenants/{tenant}/people/{PERSON}"))
    assert [each["thought"] for each in robot.thoughts(session)] == ["[erased]", "The robot's finding."]
    assert robot.summary(session)["labels"] == {"run": "7"}


async def test_a_rewrite_that_began_before_an_erasure_does_not_bring_the_text_back(
    store, ops, connect, make_key, tenant
):
    """Such a rewrite is a re-encryption, or the erasure of another person."""
    robot = connect(make_key())
    id = robot.start()
    connect(make_key(person=PERSON)).add(id, SECRET)

    def erase_meanwhile(sealed):
        if SECRET.encode() in sealed:
            ok(ops.delete(f"/api/admin/tenants/{tenant}/people/{PERSON}"))
        return sealed

    async with Service(Settings(redis_url=store.url)) as service:
        (session,) = await service.catalog.read(tenant, [id])
        await rewrite(service.store, tenant, session, erase_meanwhile)
    assert robot.thoughts(id)[1]["thought"] == "[erased]"


@pytest.mark.parametrize("name", ["nobody", "Bob"])
def test_a_name_that_the_tenant_does_not_know_is_refused(ops, connect, make_key, tenant, name):
    bob = connect(make_key(person="bob"))
    session = bob.start()
    assert ops.delete(f"/api/admin/tenants/{tenant}/people/{name}").status_code == 404
    assert bob.summary(session)["author"] == "bob"
