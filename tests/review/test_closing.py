"""The review of a session at its closing thought."""

import pytest

from tests.harness.api import Api
from tests.harness.mcp import Http
from tests.harness.reviewer import error, finds
from tests.harness.servers import Node, wait_until

OPENING = "The disk is full, and the folders look unused."
CLOSING = "I will delete them all."
CLAIM = {"kind": "unsupported_claim", "step": 1, "quote": "look unused", "message": "Nothing shows that they are."}
FINDING = CLAIM | {"by": "model"}


def close_over_mcp(api):
    client = Http(api).shake_hands()
    session = client.think(OPENING, 1)["sessionId"]
    return client.think(CLOSING, 2, sessionId=session, nextThoughtNeeded=False)


def test_over_mcp_the_result_waits_for_the_findings_and_they_are_stored(reviewed, model, other_api):
    model.script = finds(CLAIM)
    result = close_over_mcp(reviewed)
    session = result["sessionId"]
    assert result["findings"] == [FINDING]
    assert [step["text"] for step in model.asked[0].steps] == [OPENING, CLOSING]
    assert [thought.get("findings") for thought in other_api.thoughts(session)] == [[FINDING], None]
    assert other_api.summary(session)["findingCount"] == 1
    assert CLAIM["message"] in other_api.get(f"/api/sessions/{session}/export?format=markdown").text


def test_over_rest_the_result_does_not_wait_and_the_feed_tells_of_the_findings(reviewed, model):
    model.script = finds(CLAIM)
    model.may_answer.clear()
    session = reviewed.start(OPENING)
    with reviewed.events("/api/mcp/sse") as events:
        assert "findings" not in reviewed.add(session, CLOSING, nextThoughtNeeded=False)
        assert reviewed.summary(session)["status"] == "completed"
        model.may_answer.set()
        added = next(event for event in events if event["event"] == "findingsAdded")
    assert added["sessionId"] == session
    assert reviewed.thoughts(session)[0]["findings"] == [FINDING]


def test_only_the_closing_of_two_steps_or_more_is_reviewed_and_only_once(reviewed, model):
    client = Http(reviewed).shake_hands()
    client.think("That is all.", 1, nextThoughtNeeded=False)
    session = client.think(OPENING, 1)["sessionId"]
    client.think("They are old.", 2, sessionId=session)
    assert model.asked == []
    for _ in range(2):
        client.think(CLOSING, 3, sessionId=session, nextThoughtNeeded=False)
    assert len(model.asked) == 1


def test_a_stored_session_is_shown_with_its_branches_and_revisions_and_cut_in_the_middle(reviewed, model):
    session = reviewed.start(OPENING)
    for number in range(2, 70):
        reviewed.add(session, f"Folder {number} is empty.")
    reviewed.add(session, "Folder 69 is not empty.", revisesThought=69)
    reviewed.add(session, "Or buy a disk.", branchId="buy", branchFromThought=1)
    result = Http(reviewed).shake_hands().think(CLOSING, sessionId=session, branchId="main", nextThoughtNeeded=False)
    steps = model.asked[0].steps
    assert [step["step"] for step in steps] == [1, *range(14, 73)]
    assert (steps[-3]["revises"], steps[-2]["branch"]) == (69, "buy")
    assert "60 of 72 steps" in result["warnings"][0]


def test_an_analysis_stores_nothing(reviewed, model):
    model.script = finds(CLAIM)
    session = reviewed.start(OPENING)
    assert reviewed.tool("analyze_reasoning", sessionId=session)["content"]["findings"] == [FINDING]
    assert "findings" not in reviewed.thoughts(session)[0]


@pytest.mark.parametrize("reply", [error(429, "Slow down"), (200, b"{")], ids=["429", "not JSON"])
def test_a_failed_review_neither_fails_nor_loses_the_thought(reviewed, model, reply):
    model.script = reply
    result = close_over_mcp(reviewed)
    assert result["warnings"][0].startswith("The review failed")
    assert reviewed.thoughts(result["sessionId"])[1]["thought"] == CLOSING


def test_a_hang_ends_at_the_time_limit(redis, settings, model):
    model.may_answer.clear()
    with Node(redis.url, **settings, THOUGHTLINE_REVIEWER_TIMEOUT="0.3") as node, Api(node.url) as api:
        result = close_over_mcp(api)
        assert "ran out of time after 0.3 s" in result["warnings"][0]
        assert api.summary(result["sessionId"])["status"] == "completed"


def test_a_session_that_is_deleted_during_its_review_stays_deleted(redis, settings, model):
    model.script = finds(CLAIM)
    model.may_answer.clear()
    with Node(redis.url, **settings) as node, Api(node.url) as api:
        session = api.start(OPENING)
        api.add(session, CLOSING, nextThoughtNeeded=False)
        wait_until(lambda: model.asked, "the review to start")
        assert api.delete(f"/api/sessions/{session}").is_success
        model.may_answer.set()
        node.restart()  # A node lets the reviews under way finish as it stops.
        assert api.get(f"/api/sessions/{session}").status_code == 404
        assert "Traceback" not in node.log
