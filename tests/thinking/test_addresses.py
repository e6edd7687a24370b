import uuid
from urllib.parse import quote

import pytest

from tests.harness.api import ok


@pytest.fixture
def name():
    return str(uuid.uuid4())


@pytest.fixture
def think(api, name):
    def send(thought, number=None, **fields):
        return api.tool("sequential_thinking", **{"sessionId": name, **fields}, thought=thought, thoughtNumber=number)

    return send


def test_a_name_works_wherever_an_id_does(api, think, name):
    session = think("one", 1)["sessionId"]
    assert session != name
    assert api.add(name, "two")["sessionId"] == api.summary(name)["sessionId"] == session
    assert ok(api.get("/sequence", headers={"x-session-id": name}))["thoughtCount"] == 2
    assert ok(api.post("/think", params={"sessionId": name}, json={"thought": "three"}))["sessionId"] == session


@pytest.mark.parametrize("ending", ["/", "/thoughts", "%2F", " é{x}:?#"])
def test_any_text_is_a_name_of_its_own_in_a_path(api, name, ending):
    plain, odd = api.start(sessionId=name), api.start(sessionId=name + ending)
    assert api.summary(quote(name + ending, safe=""))["sessionId"] == odd != plain


def test_the_argument_wins_over_the_header_and_the_header_over_the_query(api):
    first, second, third = (api.start() for _ in range(3))
    where = {"headers": {"x-session-id": second}, "params": {"sessionId": third}}
    assert ok(api.post("/think", json={"thought": "a", "sessionId": first}, **where))["sessionId"] == first
    assert ok(api.post("/think", json={"thought": "b"}, **where))["sessionId"] == second


def test_a_first_thought_moves_the_name_and_warns_if_the_last_task_is_unfinished(api, think, name):
    first = think("task one", 1)
    second = think("task two", 1)
    think("done", 2, nextThoughtNeeded=False)
    third = think("task three")
    assert len({first["sessionId"], second["sessionId"], third["sessionId"]}) == 3
    assert "sessionId" in second["warnings"][0]
    assert "warnings" not in third
    assert api.summary(name)["problem"] == "task three"
    assert api.summary(first["sessionId"])["totalSteps"] == 1


@pytest.mark.parametrize(
    "fields", [{"revisesThought": 1}, {"isRevision": True}, {"branchId": "side"}, {"branchFromThought": 1}]
)
def test_a_revision_or_a_side_branch_is_no_first_thought(think, fields):
    session = think("one", 1)["sessionId"]
    assert think("one again", 1, **fields)["sessionId"] == session


def test_one_after_zero_is_no_first_thought(think):
    assert think("zero", 0)["sessionId"] == think("one", 1)["sessionId"]
    assert think("one", 1)["duplicate"]


def test_after_completion_a_bare_branch_name_starts_a_new_task(think):
    session = think("one", 1, nextThoughtNeeded=False)["sessionId"]
    assert think("next task", 1, branchId="plan")["sessionId"] != session


def test_repeating_the_only_thought_is_a_retry_but_repeating_a_task_is_not(think):
    session = think("one", 1)["sessionId"]
    assert think("one", 1).items() >= {"sessionId": session, "duplicate": True}.items()
    think("two", 2)
    assert think("one", 1)["sessionId"] != session


def test_a_first_thought_fills_the_session_that_a_reset_made_on_another_node(other_api, think, name):
    old = think("one", 1)["sessionId"]
    new = ok(other_api.post("/reset", headers={"x-session-id": name}))["sessionId"]
    assert think("afresh", 1)["sessionId"] == new != old
    assert other_api.summary(old)["totalSteps"] == 1


def test_a_name_that_moved_on_another_node_is_followed(other_api, think, name):
    think("one", 1)
    moved = other_api.tool("sequential_thinking", sessionId=name, thought="another task", thoughtNumber=1)
    assert think("two", 2)["sessionId"] == moved["sessionId"]


def test_a_minted_id_always_means_its_session(api, think):
    session = think("one", 1, nextThoughtNeeded=False)["sessionId"]
    result = think("another task", 1, sessionId=session)
    assert result["sessionId"] == session
    assert "Leave sessionId out" in result["warnings"][0]
    assert api.summary(session)["status"] == "active"


def test_a_write_that_finds_no_session_starts_one_and_says_so(api, think):
    assert "Pass this sessionId" in think("midway", 3)["warnings"][0]
    gone = api.start()
    ok(api.delete(f"/api/sessions/{gone}"))
    result = think("still here", 1, sessionId=gone)
    assert result["sessionId"] != gone
    assert result["warnings"]


def test_a_read_or_a_path_never_guesses(api, name):
    api.start()
    refused = api.post("/api/tools/get_session_summary")
    assert refused.status_code == 404
    assert "sessionId" in refused.json()["errors"][0]["message"]
    assert api.post(f"/api/sessions/{name}/thoughts", json={"thought": "x"}).status_code == 404
    assert api.get("/api/sessions/%20/thoughts", headers={"x-session-id": api.start()}).status_code == 404
    assert ok(api.get("/sequence", params={"sessionId": name}))["thoughts"] == []


def test_an_append_by_path_stays_in_its_session_whatever_its_number(api, think, name):
    assert think("one", 1)["sessionId"] == api.add(name, "one more", thoughtNumber=1)["sessionId"]
