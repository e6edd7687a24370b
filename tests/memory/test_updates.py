"""How a memory stays true: `similar`, `replaces`, history, edits, and the newer first."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness.api import ok

OLD, NEW, CUE = "The API listens on port 8080.", "The API moved to port 9090.", "Which port does the API listen on?"


def on(day):
    return {"timestamp": 1_700_000_000_000 + day * 86_400_000}


def test_remember_shows_what_the_new_memory_may_outdate_and_replaces_nothing(scope):
    old = scope.remember(OLD, context=on(0))
    assert "similar" not in scope.call("remember", content="Lunch is at noon.")

    answer = scope.call("remember", content=NEW)

    assert answer["similar"] == [{"memory_id": old, "content": OLD, "date": "2023-11-14T22:13:20Z"}]
    assert len(scope.listed()) == 3


def test_a_replaced_memory_lives_on_only_as_history_and_goes_with_its_successor(scope, elsewhere):
    first = scope.remember(OLD, type="semantic", importance=0.9, tags=["api"])
    assert elsewhere.ids("8080") == [first]
    second = scope.remember(NEW, replaces=first)
    third = scope.remember("The API is on port 7070 now.", replaces=second)

    (found,) = elsewhere.recall("API port")

    assert (found["memory_id"], found["type"], found["importance"], found["tags"]) == (third, "semantic", 0.9, ["api"])
    assert [(each["memory_id"], each["content"]) for each in found["replaced"]] == [(second, NEW), (first, OLD)]
    assert elsewhere.ids("8080") == []
    scope.call("forget", memory_id=third)
    assert scope.listed() == []
    assert scope.post("remember", content=NEW, replaces=first).status_code == 404


def test_sending_a_text_again_with_replaces_leaves_one_memory(scope):
    old = scope.remember(OLD, type="semantic")
    new = scope.remember(NEW)

    assert scope.remember(NEW, replaces=old) == new

    (only,) = scope.listed()
    assert (only["memory_id"], only["type"], only["replaced"][0]["memory_id"]) == (new, "semantic", old)


def test_an_unknown_or_outdated_id_is_refused_and_nothing_is_stored(scope):
    first = scope.remember(OLD)
    current = scope.remember("Port 7070.", replaces=scope.remember(NEW, replaces=first))

    unknown, outdated = (scope.post("remember", content="Port 1.", replaces=id).json() for id in ("nope", first))

    for answer in (unknown, outdated):
        assert (answer["error"]["code"], answer["error"]["details"]["parameter"]) == ("INVALID_INPUT", "replaces")
    assert current in outdated["error"]["message"]
    assert current in scope.post("forget", memory_id=first).json()["error"]["message"]
    assert [each["memory_id"] for each in scope.listed()] == [current]


def test_two_nodes_that_replace_one_memory_at_once_leave_one_chain(scope, elsewhere):
    old = scope.remember(OLD)

    def replace(n):
        return (scope, elsewhere)[n % 2].post("remember", content=f"Port {n}", replaces=old).status_code

    with ThreadPoolExecutor(8) as threads:
        statuses = sorted(threads.map(replace, range(8)))

    (only,) = scope.listed()
    assert (statuses, len(only["replaced"])) == ([200] + [409] * 7, 1)


def test_a_patch_edits_in_place_unless_the_content_changes(scope):
    id = scope.remember(OLD, tags=["api"], context={"file": "a.py"})

    edited = ok(scope.api.patch(scope.path(id), json={"tags": [], "importance": 0.1, "type": "semantic"}))
    successor = ok(scope.api.patch(scope.path(id), json={"content": NEW}))

    assert (edited["memory_id"], edited["tags"], edited["importance"], edited["type"]) == (id, [], 0.1, "semantic")
    assert (successor["replaced"][0]["memory_id"], successor["context"]) == (id, {"file": "a.py"})
    assert ok(scope.api.get(scope.path(successor["memory_id"]))) == successor
    stale = scope.api.patch(scope.path(id), json={"importance": 1})
    assert (stale.status_code, stale.json()["current"]) == (409, successor["memory_id"])


def test_history_keeps_the_latest_hundred_versions(scope):
    id = scope.remember("Version 0")
    for number in range(1, 103):
        id = scope.remember(f"Version {number}", replaces=id)

    assert [each["content"] for each in scope.listed()[0]["replaced"]] == [f"Version {n}" for n in range(101, 1, -1)]


@pytest.mark.parametrize(
    ("cue", "newer_is_first"),
    [(CUE, True), ("Which port did the API originally listen on?", False), ("API port on 14 November 2023", False)],
)
def test_an_update_comes_first_unless_the_cue_asks_about_the_past(scope, cue, newer_is_first):
    ids = [scope.remember(OLD, context=on(0)), scope.remember(NEW, context=on(90))]

    found = scope.recall(cue, context=on(91))

    assert found[0]["memory_id"] == ids[newer_is_first] == scope.ids(cue, max_results=1, context=on(91))[0]
    assert found == sorted(found, key=lambda memory: -memory["activation"])


def test_a_later_look_alike_does_not_overtake_the_fact_that_the_cue_names(scope):
    gold = scope.remember("Gold customers get a reply within 2 hours.", context=on(0))
    scope.remember("Silver customers get a reply within 24 hours.", context=on(1))

    assert scope.ids("How fast do gold customers get a reply?")[0] == gold
