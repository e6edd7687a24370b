import json
import re

import pytest

from tests.harness.api import Api, ok

TEXTS = ["Plan: 2 + 2 = 5", "línea\r\n\u2028 \x00 \x1b[31m 🙂", "Aha, the insight.", '"null"']


def fill(api):
    """Sessions of every shape, and memories in two scopes."""
    session = api.start(TEXTS[0], sessionId="a name")
    api.add(session, TEXTS[1], totalThoughts=9, needsMoreThoughts=True)
    api.add(session, TEXTS[2], branchId="side", branchFromThought=1)
    api.add(session, TEXTS[3], branchId="deeper", branchFromThought=2, thoughtNumber=0)
    api.add(session, "Not so.", revisesThought=2, thoughtNumber=7)
    api.tool("switch_thinking_branch", sessionId=session, branchName="side")
    api.tool("complete_thinking_session", sessionId=api.start("Short."))
    api.tool("complete_thinking_session", sessionId=api.start("Closed."), finalConclusion="Done.")
    api.tool("reset_thinking_session")
    large = api.start("Large.")
    for number in range(8):
        api.add(large, f"{number} " + "long " * 40_000, branchId=f"b{number % 2}")
    api.tool("remember", content="The cache is Redis.", type="semantic", emotional_tags=["calm"], context={"n": 10**30})
    api.tool("remember", content="Deployed on Monday.", context={"session_id": "other scope"})
    return session


def everything(api):
    listed = ok(api.get("/api/sessions"))["sessions"]
    sessions = []
    for id in (each["id"] for each in listed):
        summary = api.summary(id) | {"expiresAt": None}
        branches = [api.thoughts(id, branch=branch["name"]) for branch in summary["branches"]]
        sessions.append((summary, api.thoughts(id), branches))
    return listed, sessions, ok(api.get("/api/usage"))["storedBytes"]


def keys_of(store, tenant):
    with store.client() as client:
        return {key.decode().partition("}:")[2] for key in client.keys(f"tl:{{{tenant}}}:*")} - {"rate"}


def body(export):
    """Without the first line, which has the time, and the digests, which are each tenant's own."""
    return sorted(re.sub(r'"nameDigest":"\w+"', "", export).split("\n")[1:])


def test_export_erasure_and_import_give_back_the_same(store, operator, connect, tenant, tmp_path):
    api, neighbour = connect(operator.key(tenant)), connect(operator.key(f"{tenant}-2"))
    session, kept = fill(api), neighbour.start()
    operator.run("tenants", "set", tenant, "--max-branches", 9)
    before, expiry, file = everything(api), api.summary(session)["expiresAt"], tmp_path / "all.jsonl"
    operator.run("export", "--tenant", tenant, "--output", file)
    assert file.stat().st_mode & 0o077 == 0

    assert "5 sessions and 1 key" in operator.run("tenants", "delete", tenant, "--yes")
    assert api.get("/api/sessions").status_code == 401
    with store.client() as client:
        assert client.keys(f"tl:{{{tenant}}}*") == []
    assert tenant not in operator.run("tenants", "list").split()
    assert neighbour.summary(kept)["totalSteps"] == 1

    assert "5 sessions and 2 memories" in operator.attempt("import", file, "--tenant", tenant).stderr
    api = connect(operator.key(tenant), node=1)
    assert everything(api) == before
    assert api.summary("a name")["expiresAt"] > expiry
    assert body(operator.run("export", "--tenant", tenant)) == body(file.read_text())
    assert api.tool("recall", cue="cache")["content"]["memories"][0]["context"] == {"n": 10**30}

    added = api.add(session, "Goes on.", revisesThought=1)
    assert (added["branch"], added["thoughtNumber"], "warnings" in added) == ("side", 3, False)
    changed = everything(api)
    again = operator.attempt("import", file, "--tenant", tenant).stderr
    assert re.search(r"0 sessions and 0 memories.*Already there: 7.*left so: 1 session", again)
    assert everything(api) == changed
    assert not any("staged" in key for key in keys_of(store, tenant))


@pytest.fixture(scope="module")
def lines(operator, nodes):
    with Api(nodes[0].url, operator.key("exported")) as api:
        fill(api)
    return [line + "\n" for line in operator.run("export", "--tenant", "exported").split("\n")[:-1]]


def edited(line, **fields):
    return json.dumps(json.loads(line) | fields) + "\n"


# Line 2 is a session of five thoughts. The large session is the last: its thoughts end four lines from the end.
@pytest.mark.parametrize(
    ("at", "damage", "whole"),
    [
        (-4, lambda line: line[:50] + "\n", 4),
        (-5, lambda line: "", 4),
        (3, lambda line: edited(line, branch="unheard of"), 0),
        (3, lambda line: edited(line, thoughtNumber=-1), 0),
        (1, lambda line: edited(line, id="a}:state"), 0),
        (1, lambda line: edited(line, branches=[{"name": "main"}, {"name": "side", "parent": "side"}]), 0),
        (0, lambda line: edited(line, version=3), 0),
        (-2, lambda line: edited(line, importance=7), 5),
        (-1, lambda line: "", 5),
    ],
)
def test_a_damaged_line_is_named_and_leaves_no_session_half_imported(store, operator, lines, tenant, at, damage, whole):
    damaged = [*lines]
    damaged[at] = damage(lines[at])
    refusal = operator.refusal("import", "--tenant", tenant, input="".join(damaged))
    assert f"Line {at % len(lines) + 1} " in refusal
    left = keys_of(store, tenant)
    assert sum(key.startswith("session:") for key in left) == whole
    assert {key.partition(":")[2] for key in left if key.startswith(("thoughts:", "staged:"))} <= {
        key.partition(":")[2] for key in left if key.startswith("session:")
    }


def test_a_file_as_windows_saves_it_imports_the_same(operator, lines, tenant):
    operator.run("import", "--tenant", tenant, input="\ufeff" + "\r\n".join(line[:-1] + "\r\n" for line in lines))
    assert body(operator.run("export", "--tenant", tenant)) == body("".join(lines))


def test_an_import_stops_at_the_quota_and_can_be_finished_later(store, operator, lines, tenant):
    operator.run("tenants", "set", tenant, "--bytes", "1MB")
    assert "THOUGHTLINE_TENANT_BYTES" in operator.refusal("import", "--tenant", tenant, input="".join(lines))
    assert not any("staged" in key for key in keys_of(store, tenant))
    operator.run("tenants", "set", tenant, "--bytes", "default")
    operator.run("import", "--tenant", tenant, input="".join(lines))
    assert body(operator.run("export", "--tenant", tenant)) == body("".join(lines))


def test_an_export_names_a_damaged_session_and_keeps_the_others(store, operator, connect, tenant):
    api = connect(operator.key(tenant))
    broken, sound = api.start(), api.start()
    api.add(broken, "Second.")
    with store.client() as client:
        client.xdel(f"tl:{{{tenant}}}:thoughts:{broken}", "2-0")
    export = operator.attempt("export", "--tenant", tenant)
    assert (export.returncode, broken in export.stderr) == (1, True)
    operator.run("import", "--tenant", f"{tenant}-2", input=export.stdout)
    assert {key for key in keys_of(store, f"{tenant}-2") if "tl_" in key} == {f"session:{sound}", f"thoughts:{sound}"}


def test_a_failed_export_keeps_the_earlier_file(operator, tmp_path):
    (file := tmp_path / "all.jsonl").write_text("earlier")
    operator.refusal("export", "--tenant", " ", "--output", file)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
    assert "Cannot write" in operator.refusal("export", "--all-tenants", "-o", tmp_path / "missing" / "all.jsonl")


def test_prune_deletes_only_the_idle_sessions_of_its_tenant(store, operator, connect, tenant):
    api, neighbour = connect(operator.key(tenant)), connect(operator.key(f"{tenant}-2"))
    old, new, theirs = api.start(), api.start(), neighbour.start()
    with store.client() as client:
        for owner, session in ((tenant, old), (f"{tenant}-2", theirs)):
            client.zincrby(f"tl:{{{owner}}}:recent", -3 * 86_400e6, session)
            client.hincrby(f"tl:{{{owner}}}:session:{session}", "written", -3 * 86_400 * 10**6)
    assert "unit" in operator.refusal("prune", "--older-than", "2", "--tenant", tenant)
    assert "Would delete 1 session." in operator.run("prune", "--older-than", "2d", "--tenant", tenant, "--dry-run")
    assert "Deleted 1 session." in operator.run("prune", "--older-than", "48 hours", "--tenant", tenant)
    assert [each["id"] for each in ok(api.get("/api/sessions"))["sessions"]] == [new]
    assert neighbour.summary(theirs)["totalSteps"] == 1
