import uuid
from concurrent.futures import ThreadPoolExecutor

from tests.harness.api import Api, ok
from tests.harness.servers import Node

FEED = "/api/mcp/sse"


def stream_of(session):
    return f"/api/sessions/{session}/thoughts/stream"


def test_the_feed_shows_each_kind_of_event_from_another_node(api, other_api):
    with other_api.events(FEED) as events:
        session = api.start()
        api.add(session, "Maybe a cache.", branchId="side", thoughtNumber=5)
        assert events.take(2)[1] == {
            "event": "thoughtProcessed",
            "sessionId": session,
            "thoughtNumber": 5,
            "message": "Thought processed successfully.",
            "step": 2,
            "branch": "side",
            "thoughtType": "hypothesis",
            "createdAt": api.thoughts(session)[1]["createdAt"],
        }
        api.tool("switch_thinking_branch", sessionId=session, branchName="side")
        assert next(events) == {"event": "branchSwitched", "sessionId": session, "branch": "side"}
        api.tool("complete_thinking_session", sessionId=session)
        ok(api.delete(f"/api/sessions/{session}"))
        assert [each["event"] for each in events.take(2)] == ["sessionCompleted", "sessionDeleted"]


def test_the_feed_resumes_on_either_node_with_no_gap_and_no_repeat(api, other_api):
    last = ok(api.get("/api/sessions"))["lastEventId"]
    session = api.start()
    steps = []
    for turn, reader in enumerate([other_api, api] * 3):
        api.add(session, f"while away {turn}")
        with reader.events(FEED, last) as events:
            other_api.add(session, f"while watching {turn}")
            steps += [each["step"] for each in events.take(2)]
            last = events.last_id
    assert steps == list(range(1, 13))


def test_an_id_from_another_history_gets_a_reset_and_the_feed_goes_on(api):
    position = ok(api.get("/api/sessions"))["lastEventId"].split("-")[0]
    for forged in (f"{position}-abc", "999999999-abc", "nonsense"):
        with api.events(FEED, lastEventId=forged) as events:
            assert next(events)["event"] == "reset"
            session = api.start()
            assert next(events)["sessionId"] == session


def test_the_feed_waits_on_a_name_and_follows_it(api, other_api):
    name = str(uuid.uuid4())
    with other_api.events(FEED, sessionId=name, include="thought") as events:
        api.start("Someone else's.")
        first = api.start("Mine.\n\ndata: one line", sessionId=name)
        api.start("Mine, afresh.", sessionId=name)
        api.add(first, "Left behind.")
        api.add(name, "Still mine.")
        assert [each["thought"] for each in events.take(3)] == [
            "Mine.\n\ndata: one line",
            "Mine, afresh.",
            "Still mine.",
        ]


def test_no_kind_of_line_break_splits_a_frame(api):
    text = "a\n\r\x0b\x0c\x1c\x85\u2028\u2029z"
    with api.events(stream_of(api.start(text))) as events:
        assert next(events)["content"] == text


def test_a_sessions_stream_runs_from_its_first_thought_to_its_end(api, other_api):
    session = api.start("one")
    with other_api.events(stream_of(session)) as events:
        assert next(events).items() >= {"step": 1, "content": "one", "branch": "main"}.items()
        after_first = events.last_id
        api.add(session, "two")
        api.add(session, "three", nextThoughtNeeded=False)
        assert [each.get("content", each) for each in events] == ["two", "three", {"done": True}]
    assert api.get(stream_of(session), headers={"last-event-id": events.last_id}).status_code == 204
    with api.events(stream_of(session), after_first) as again:
        assert [each.get("step") for each in again] == [2, 3, None]
    api.add(session, "four", nextThoughtNeeded=False)
    with api.events(stream_of(session), events.last_id) as reopened:
        assert [each.get("step") for each in reopened] == [4, None]


def test_follow_keeps_a_stream_open_until_its_session_is_deleted(api):
    session = api.start("one", nextThoughtNeeded=False)
    with api.events(stream_of(session), follow="true") as events:
        assert events.take(2)[1] == {"done": True}
        api.add(session, "two")
        assert next(events)["content"] == "two"
        ok(api.delete(f"/api/sessions/{session}"))
        assert [each["event"] for each in events] == ["sessionDeleted"]
    assert api.get(stream_of(session)).status_code == 404


def test_a_sessions_stream_starts_over_after_an_id_that_is_not_its_own(api):
    session = api.start("one", nextThoughtNeeded=False)
    with api.events(stream_of(session), "1-abc") as events:
        assert [each.get("event") or each.get("step") for each in events] == ["reset", 1, None]


def test_many_writers_through_two_nodes_all_succeed_and_are_seen_in_order(api, other_api):
    session = api.start()

    def write(index):
        return (api, other_api)[index % 2].add(session, f"writer {index}")["thoughtHistoryLength"]

    with api.events(FEED, sessionId=session) as feed, other_api.events(stream_of(session)) as stream:
        with ThreadPoolExecutor(16) as threads:
            steps = list(threads.map(write, range(300)))
        assert sorted(steps) == [each["step"] for each in feed.take(300)] == list(range(2, 302))
        stored = api.thoughts(session)
        assert [each["content"] for each in stream.take(301)] == [each["thought"] for each in stored]
    assert [stored[step - 1]["thought"] for step in steps] == [f"writer {index}" for index in range(300)]


def test_a_stopping_node_ends_its_streams(redis):
    with Node(redis.url) as node, Api(node.url) as api, api.stream("GET", FEED) as response:
        node.stop()
        assert response.read().count(b"retry: ") == 2
