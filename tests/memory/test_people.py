"""Whose a memory is: privacy, sharing, authors, erasure, and what survives a backup."""

import base64
import json

import pytest

from tests.harness.api import ok
from tests.harness.commands import Operator
from tests.harness.memory import Scope

SECRET = "The merger closes on 3 May."


@pytest.fixture
def members(team):
    return team.members()


def audited(team, members):
    events = ok(team.ops.get("/api/admin/audit", params={"tenant": members.tenant}))["events"]
    return [(each["action"], each["target"]) for each in reversed(events) if each["action"].startswith("memory.")]


def test_a_private_memory_does_not_exist_for_a_teammate_or_a_key_with_no_person(members):
    id = members.ada.remember(SECRET, tags=["deal"])

    for other in (members.ben, members.bot):
        assert ok(other.api.get("/api/scopes"))["scopes"] == other.listed() == other.listed(tag="deal") == []
        assert other.call("recall", cue="merger", threshold=0)["total_found"] == 0
        refused = [
            other.post("forget", memory_id=id),
            other.post("remember", content="It is off.", replaces=id),
            other.api.get(other.path(id)),
            other.api.patch(other.path(id), json={"shared": True}),
            other.api.delete("/api/scopes/work"),
        ]
        assert [each.status_code for each in refused] == [404] * 5
    assert members.ben.call("remember", content=SECRET).keys() == {"success", "memory_id"}
    assert members.ada.ids("merger") == [id]
    assert {each["author"] for each in members.admin.recall("merger")} == {"ada", "ben"}


def test_others_read_a_shared_memory_but_only_its_owner_or_an_admin_changes_it(team, members):
    ada, ben = members.ada, members.ben
    id = ada.remember(SECRET)
    assert ada.remember(SECRET, shared=True) == id

    for other in (ben, members.bot):
        (seen,) = other.recall("merger")
        assert (seen["author"], seen["shared"], seen["canChange"]) == ("ada", True, False)
        refused = [
            other.post("forget", memory_id=id),
            other.post("remember", content="It is off.", replaces=id),
            other.api.patch(other.path(id), json={"importance": 0}),
            other.api.delete("/api/scopes/work"),
        ]
        assert [each.status_code for each in refused] == [403] * 4

    ok(ada.api.patch(ada.path(id), json={"shared": False}))
    assert ben.ids("merger") == []
    members.admin.call("forget", memory_id=id)
    assert audited(team, members) == [("memory.share", id), ("memory.unshare", id), ("memory.delete", id)]


def test_sharing_a_successor_does_not_share_its_private_history(members):
    private = members.ada.remember("The password is tulip.")
    members.ada.remember("The password is in the vault.", replaces=private, shared=True)

    assert "tulip" in str(members.ada.listed())
    assert ["tulip" in str(each.listed()) for each in (members.ben, members.bot)] == [False, False]


def test_anyone_may_replace_what_has_no_owner_and_it_stays_shared(members):
    id = members.ben.remember("Deploy on Tuesdays.", replaces=members.bot.remember("Deploy on Fridays."))

    (seen,) = members.ada.listed()
    assert (seen["memory_id"], seen["author"], seen["canChange"], seen["canShare"]) == (id, "ben", True, False)


def test_erasing_a_scope_spares_what_teammates_own(members):
    kept = {members.ben.remember("Private"), members.ben.remember("Shared", shared=True)}
    for scope, shared in ((members.ada, True), (members.ada, False), (members.bot, None)):
        scope.remember(f"Goes {shared}", shared=shared)

    assert ok(members.ada.api.delete("/api/scopes/work"))["erased"] == 3
    assert {each["memory_id"] for each in members.admin.listed()} == kept


def test_scopes_and_memories_are_paged_across_private_and_shared_ones(members):
    ids = [members.ada.remember(f"Note {n}", shared=n % 3 == 0) for n in range(7)]
    for name, shared in (("a", True), ("b", False), ("a", False), ("c", True), ("b", True)):
        Scope(members.ada.api, name).remember(f"Note {shared}", shared=shared)

    def walk(path, field, **query):
        page = ok(members.ada.api.get(path, params=query | {"limit": 2}))
        return page[field] + (walk(path, field, cursor=page["nextCursor"]) if "nextCursor" in page else [])

    assert [each["memory_id"] for each in walk(members.ada.path(), "memories")] == ids[::-1]
    counts = [(each["name"], each["episodicCount"]) for each in walk("/api/scopes", "scopes")]
    assert counts == [("b", 2), ("c", 1), ("a", 2), ("work", 7)]


def test_erasing_a_person_leaves_nothing_of_theirs_and_the_teams_memories_whole(team, members):
    ada, ben, bot = members.ada, members.ben, members.bot
    friday = bot.remember("Deploy on Fridays.")
    current = ben.remember("Use tabs.", replaces=bot.remember("Use spaces."))

    def stored():
        with team.redis.client() as client:
            keys = set(client.scan_iter(f"tl:{{{members.tenant}}}:*"))
            return {key for key in keys if b"rate" not in key}, client.hkeys(f"tl:{{{members.tenant}}}:state")

    keys, _ = stored()
    ada.remember("Deploy on Mondays.", replaces=friday)
    current = ben.remember("Use both.", replaces=ada.remember("Use neither.", replaces=current))
    ada.remember(SECRET)
    ada.remember("Lunch is at noon.", shared=True)
    Scope(ada.api, "diary").remember("Dear diary", shared=True)

    ok(team.ops.delete(f"/api/admin/tenants/{members.tenant}/people/ada"))

    left = {each["memory_id"]: [old["content"] for old in each.get("replaced", [])] for each in members.admin.listed()}
    assert left == {friday: [], current: ["Use tabs.", "Use spaces."]}
    assert bot.ids("deploy") == [friday]
    keys_left, fields = stored()
    assert keys_left <= keys
    assert not [field for field in fields if field.startswith(b"owned:")]


def test_a_backup_keeps_everything_and_brings_no_replaced_memory_back(team, members):
    operator, copy = Operator(team.redis.url, **team.settings), team.members()
    members.ada.remember(SECRET, tags=["deal"], replaces=members.ada.remember("The merger closes in April."))
    shared = members.ben.remember("Lunch is at noon.", shared=True)
    backup = operator.run("export", "--tenant", members.tenant)

    operator.run("import", "--tenant", copy.tenant, input=backup)

    for name in ("ada", "ben", "bot"):
        assert getattr(copy, name).listed() == getattr(members, name).listed()
    copy.ben.remember("Lunch is at one.", replaces=shared)
    operator.run("import", "--tenant", copy.tenant, input=backup)
    assert [each["content"] for each in copy.bot.listed()] == ["Lunch is at one."]


def test_a_damaged_memory_fails_the_export_and_an_unreadable_one_is_not_imported(team, members):
    operator = Operator(team.redis.url, **team.settings)
    damaged, sound = members.ada.remember("One"), members.ada.remember("Two")
    with team.redis.client() as client:
        (key,) = client.scan_iter(f"tl:{{{members.tenant}}}:memories:*")
        client.hset(key, damaged, b"\0junk")

    export = operator.attempt("export", "--tenant", members.tenant)

    assert (export.returncode, damaged in export.stderr, sound in export.stdout) == (1, True, True)
    start, line, end = export.stdout.splitlines()
    for change in ({"id": "note-1"}, {"owner": None}):
        lines = "\n".join([start, json.dumps(json.loads(line) | change), end])
        assert "2" in operator.refusal("import", "--tenant", "never", input=lines)
    members.ada.call("forget", memory_id=damaged)


def test_every_shelf_moves_to_a_new_encryption_key(team, members):
    members.ada.remember(SECRET)
    members.ada.remember("Lunch is at noon.", shared=True)
    old, new = team.settings["THOUGHTLINE_ENCRYPTION_KEYS"], base64.b64encode(b"n" * 32).decode()

    Operator(team.redis.url, THOUGHTLINE_ENCRYPTION_KEYS=f"{new},{old}").run("reencrypt")

    backup = Operator(team.redis.url, THOUGHTLINE_ENCRYPTION_KEYS=new).run("export", "--tenant", members.tenant)
    assert (SECRET in backup, "Lunch" in backup) == (True, True)
    Operator(team.redis.url, THOUGHTLINE_ENCRYPTION_KEYS=f"{old},{new}").run("reencrypt")
