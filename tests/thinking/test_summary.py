from datetime import datetime, timedelta

from tests.harness.api import Api, ok
from tests.harness.servers import Node


def test_a_summary_tells_the_story_of_a_session(api):
    problem = "The report is slow. " * 10
    session = api.start(problem)
    api.add(session, "Aha, the join has no index.")
    api.add(session, "It is the sort. " * 30, revisesThought=2)
    api.add(session, "Cache it.", branchId="cache", branchFromThought=1)
    done = api.tool("complete_thinking_session", sessionId=session, finalConclusion="Add the index.")
    summary = api.tool("get_thinking_summary", sessionId=session)
    times = {name: datetime.fromisoformat(summary.pop(name)) for name in ("createdAt", "updatedAt", "expiresAt")}
    assert summary == {
        "sessionId": session,
        "title": "The report is slow. " * 3 + "The report is slow…",
        "problem": problem,
        "scope": "default",
        "name": None,
        "labels": {},
        "author": None,
        "findingCount": 0,
        "conclusion": "Add the index.",
        "shared": True,
        "canChange": True,
        "canShare": False,
        "lastThought": {"step": 5, "thoughtNumber": 4, "branch": "main", "text": "Add the index."},
        "nextThoughtNumber": 5,
        "status": "completed",
        "totalSteps": 5,
        "activeBranch": "main",
        "branches": [{"name": "main", "stepCount": 4}, {"name": "cache", "stepCount": 1}],
        "revisions": [{"step": 3, "text": "It is the sort. " * 18 + "It is the…"}],
        "insights": [{"step": 2, "text": "Aha, the join has no index."}],
        "conclusions": [{"step": 5, "text": "Add the index."}],
    }
    assert (done["status"], done["totalSteps"], done["conclusions"]) == ("completed", 5, summary["conclusions"])
    assert abs(times["expiresAt"] - times["updatedAt"] - timedelta(days=30)) < timedelta(seconds=30)
    assert api.tool("complete_thinking_session", sessionId=session, finalConclusion="Add the index.") == done


def test_a_summary_keeps_the_latest_twenty_of_each_kind(api):
    session = api.start()
    for index in range(25):
        api.add(session, f"Therefore {index}.")
    assert [each["step"] for each in api.summary(session)["conclusions"]] == list(range(7, 27))


def test_a_session_is_completed_while_its_latest_thought_needs_nothing_more(api):
    session = api.start()
    for fields, status in [
        ({"nextThoughtNeeded": False, "needsMoreThoughts": True}, "active"),
        ({"nextThoughtNeeded": False}, "completed"),
        ({}, "active"),
    ]:
        api.add(session, "Next.", **fields)
        assert api.summary(session)["status"] == status


def test_sessions_are_listed_latest_written_first_in_pages(own_redis):
    with Node(own_redis.url) as node, Api(node.url) as api:
        a, b, c, d = (api.start(f"Task {letter}") for letter in "abcd")
        api.add(b, "Done.", nextThoughtNeeded=False)
        api.add(a, "More.")

        def listed(**query):
            page = ok(api.get("/api/sessions", params=query))
            rest = listed(**query | {"cursor": page["nextCursor"]}) if "nextCursor" in page else []
            return [each["id"] for each in page["sessions"]] + rest

        assert listed() == listed(limit=1) == listed(limit=3) == [a, b, d, c]
        assert listed(status="completed") == [b]
        assert listed(status="active", limit=2) == [a, d, c]
        assert ok(api.get("/health"))["activeSessions"] == 4


def test_a_page_ends_early_only_past_four_mebibytes(api):
    session = api.start()
    for index in range(18):
        api.add(session, f"{index:x<250000}")
    page = ok(api.get(f"/api/sessions/{session}/thoughts"))
    assert (len(page["thoughts"]), page["thoughtCount"]) == (18, 19)
    assert len(api.thoughts(session)) == 19
