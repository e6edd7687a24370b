import base64
import random

import pytest

from tests.harness.api import Api, ok
from tests.harness.memory import Scope
from tests.harness.proxy import Relay
from tests.harness.servers import Node, Redis

KEYS = {"ada": "ada-key-0123456789abcdef", "ben": "ben-key-0123456789abcdef"}


def stored_bytes(redis):
    with redis.client() as client:
        return int(client.hget("tl:{default}:state", "bytes"))


def test_no_scope_sees_or_forgets_what_another_holds(api):
    stem = Scope(api).name
    scopes = [Scope(api, stem + end) for end in ("", "A", "a", ":memories", "{x}", "/", "*")]
    ids = [scope.remember("The same secret") for scope in scopes]

    assert [scope.post("forget", memory_id=ids[0]).status_code for scope in scopes[1:]] == [404] * 6
    assert [scope.ids("secret") for scope in scopes] == [[id] for id in ids]


def test_no_tenant_sees_or_erases_what_another_holds(own_redis):
    pairs = ",".join(f"{tenant}:{key}" for tenant, key in KEYS.items())
    with (
        Node(own_redis.url, THOUGHTLINE_API_KEYS=pairs) as node,
        Api(node.url, KEYS["ada"]) as as_ada,
        Api(node.url, KEYS["ben"]) as as_ben,
    ):
        ada, ben = Scope(as_ada, "work"), Scope(as_ben, "work")
        id = ada.remember("The merger is off")
        as_ada.start("The merger is off")
        assert ada.ids("merger") == [id]

        assert ben.ids("merger") == []
        assert ok(as_ben.get("/api/scopes"))["scopes"] == []
        assert ok(as_ben.get("/api/sessions?q=merger"))["sessions"] == []
        assert ben.post("forget", memory_id=id).status_code == 404
        assert as_ben.delete("/api/scopes/work").status_code == 404
        assert ben.remember("The merger is off") != id
        assert ada.ids("merger") == [id]


def test_every_node_sees_a_write_at_once_and_loses_a_forgotten_memory(scope, elsewhere):
    other = scope.remember("The old password was tulip")
    assert elsewhere.ids("password") == [other]
    id = scope.remember("The new password is orchid")
    assert elsewhere.ids("orchid") == scope.ids("orchid") == [id]

    scope.call("forget", memory_id=id)

    for each in (scope, elsewhere):
        assert each.call("recall", cue="orchid", threshold=0)["total_found"] == 0
        assert each.ids("password") == [other]


def test_an_erased_scope_starts_afresh_on_every_node(scope, elsewhere):
    scope.remember("Old plan")
    elsewhere.recall("plan")

    ok(scope.api.delete(f"/api/scopes/{scope.name}"))
    id = scope.remember("New plan")

    answer = elsewhere.call("recall", cue="plan")
    assert ([memory["memory_id"] for memory in answer["memories"]], answer["total_found"]) == ([id], 1)


def test_an_index_kept_up_through_many_changes_ranks_as_a_new_one_does(scope, elsewhere):
    rng, ids = random.Random(0), set()
    vocabulary = ["cache", "queue", "index", "retry", "lock", "why?"]
    for _ in range(120):
        if ids and rng.random() < 0.3:
            ids.remove(id := rng.choice(sorted(ids)))
            scope.call("forget", memory_id=id)
        else:
            content, kind = " ".join(rng.choices(vocabulary, k=2)), rng.choice(["episodic", "semantic"])
            ids.add(scope.remember(content, type=kind, context={"timestamp": rng.randrange(3)}))
        scope.recall("cache")

    for cue in ("cache retry", "queue", "lock index why"):
        assert scope.recall(cue, max_results=50, threshold=0) == elsewhere.recall(cue, max_results=50, threshold=0)


def test_a_node_that_missed_more_than_the_log_keeps_reads_the_scope_again(redis, scope, elsewhere):
    forgotten = scope.remember("First draft")
    scope.remember("Second draft")
    elsewhere.recall("draft")
    scope.call("forget", memory_id=forgotten)
    scope.remember("Third draft")
    with redis.client() as client:
        for key in client.scan_iter("tl:*:changes:*"):
            client.xtrim(key, maxlen=1, approximate=False)

    answer = elsewhere.call("recall", cue="draft", max_results=1)
    assert (answer["memories"][0]["content"], answer["total_found"]) == ("Third draft", 2)


def test_scopes_that_outgrow_the_cache_together_are_all_still_served(redis):
    with Node(redis.url, THOUGHTLINE_MEMORY_INDEX_BYTES="20000") as node, Api(node.url) as api:
        scopes = [Scope(api) for _ in range(6)]
        ids = [scope.remember("A note") for scope in scopes]

        assert [scope.ids("note") for scope in scopes * 2] == [[id] for id in ids * 2]


@pytest.mark.parametrize(
    ("setting", "value", "kind"),
    [
        ("COGNITIVE_EPISODIC_MEMORY_SIZE", "2", "episodic"),
        ("COGNITIVE_SEMANTIC_MEMORY_SIZE", "2", "semantic"),
        ("THOUGHTLINE_MEMORY_INDEX_BYTES", "2000", "episodic"),
        ("THOUGHTLINE_TENANT_BYTES", "7500", "episodic"),
    ],
)
def test_a_limit_refuses_by_name_and_evicts_nothing(own_redis, setting, value, kind):
    def note(number):
        return {"content": " ".join(f"note {100 * number + n}" for n in range(100)), "type": kind}

    with Node(own_redis.url, **{setting: value}) as node, Api(node.url) as api:
        scope = Scope(api)
        ids = [scope.remember(**note(number)) for number in (1, 2)]

        error = scope.post("remember", **note(3)).json()["error"]

        assert error["code"] == "MEMORY_ERROR"
        assert setting in error["message"]
        assert set(scope.ids("note")) == set(ids)
        assert scope.remember(**note(1)) == ids[0]
        scope.call("forget", memory_id=ids[1])
        scope.remember(**note(3))


def test_encrypted_memories_show_nothing_and_leave_nothing(own_redis):
    key = base64.b64encode(bytes(32)).decode()
    with Node(own_redis.url, THOUGHTLINE_ENCRYPTION_KEYS=key) as node, Api(node.url) as api:
        scope = Scope(api, "zebra-project")
        ids = [scope.remember(f"zebra {n}", emotional_tags=["zebra"], context={"zebra": 1}) for n in (1, 2, 3, 1)]
        session = api.start("Count each zebra")
        assert len(scope.ids("zebra")) == 3
        assert [found["id"] for found in ok(api.get("/api/sessions?q=zebras"))["sessions"]] == [session]
        written = b"".join(file.read_bytes() for file in own_redis.folder.glob("appendonlydir/*"))
        assert ids[0].encode() in written
        assert b"zebra" not in written

        ok(api.delete(f"/api/sessions/{session}"))
        for id in ids[:3]:
            scope.call("forget", memory_id=id)

    assert stored_bytes(own_redis) == 0
    with own_redis.client() as client:
        assert {key.rpartition(b":")[2] for key in client.keys("tl:{default}:*")} <= {b"state", b"feed", b"rate"}


def test_a_full_redis_still_recalls_and_forgets(own_redis):
    with Node(own_redis.url) as node, Api(node.url) as api, own_redis.client() as client:
        scope = Scope(api)
        ids = [scope.remember(f"Note {n}") for n in range(3)]
        client.config_set("maxmemory", 1)

        assert scope.post("remember", content="One more").status_code == 507
        scope.call("forget", memory_id=ids[0])
        assert set(scope.ids("note")) == set(ids[1:])
        assert ok(api.delete(f"/api/scopes/{scope.name}"))["erased"] == 2


def test_a_damaged_memory_spoils_no_other_and_is_mended_by_telling_it_again(redis, scope):
    damaged, sound = scope.remember("Note one"), scope.remember("Note two")
    with redis.client() as client:
        (key,) = (key for key in client.scan_iter("tl:*:memories:*") if client.hexists(key, damaged))
        client.hset(key, damaged, b"\0junk")

    assert scope.ids("note") == [sound]
    assert scope.remember("Note one") != sound
    assert len(scope.ids("note")) == 2


def test_a_write_whose_reply_from_redis_is_lost_succeeds_and_happens_once():
    with (
        Redis() as redis,
        Relay(redis.port) as relay,
        Node(f"redis://127.0.0.1:{relay.port}") as node,
        Api(node.url) as api,
    ):
        scope, lost = Scope(api), []

        def losing_a_reply(tool, **arguments):
            def lose_once(reply):
                if b"\r\ndone\r\n" not in reply:
                    return False
                relay.loses = lambda _: False
                lost.append(tool)
                relay.cut()
                return True

            relay.loses = lose_once
            return scope.call(tool, **arguments)

        first = losing_a_reply("remember", content="Port 8080")
        second = losing_a_reply("remember", content="Port 9090", replaces=first["memory_id"])
        (only,) = scope.listed()
        assert (only["memory_id"], only["importance"], len(only["replaced"])) == (second["memory_id"], 0.5, 1)
        assert losing_a_reply("forget", memory_id=second["memory_id"]) == {"success": True}
        assert (scope.listed(), len(lost)) == ([], 3)
