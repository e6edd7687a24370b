"""The right thoughts end in the right sessions, however a client uses its connections."""

import json
from pathlib import Path

import mcp
import pytest
from mcp.client.sse import sse_client

from tests.harness.mcp import REVISIONS, STATELESS, TASK, Http, assert_task_is_stored, text_of
from tests.harness.programs import THOUGHTLINE

CASES = json.loads((Path(__file__).parent.parent / "arguments.json").read_text())["cases"]


def texts(api, session):
    return [each["thought"] for each in api.thoughts(session)]


@pytest.mark.parametrize(
    ("transport", "mode", "revision"),
    [
        ("http", "legacy", "2025-11-25"),
        ("http", "auto", STATELESS),
        ("stdio", "legacy", "2025-11-25"),
        ("stdio", "auto", STATELESS),
        ("sse", "legacy", "2025-11-25"),
    ],
)
async def test_the_official_client_works_through_a_problem_while_the_feed_shows_it(
    redis, node, other_api, transport, mode, revision
):
    server = {
        "http": lambda: f"{node.url}/mcp",
        "sse": lambda: sse_client(f"{node.url}/sse"),
        "stdio": lambda: mcp.StdioServerParameters(
            command=str(THOUGHTLINE), args=["stdio"], env={"THOUGHTLINE_REDIS_URL": redis.url}
        ),
    }[transport]()
    author = mcp.types.Implementation(name="official", version="1")
    with other_api.events("/api/mcp/sse") as feed:
        async with mcp.Client(server, mode=mode, client_info=author) as client:
            assert client.protocol_version == revision
            session = None
            for thought in TASK:
                result = await client.call_tool("sequential_thinking", {**thought, "sessionId": session})
                session = json.loads(result.content[0].text)["sessionId"]
        events = (event for event in feed if event["sessionId"] == session)
        assert [next(events).get("step") for _ in range(6)] == [1, 2, 3, 4, 5, None]
    assert_task_is_stored(other_api, session)
    assert other_api.summary(session)["author"] == "official"


@pytest.mark.parametrize("revision", REVISIONS[:-1])
def test_one_connection_alternates_between_two_nodes_and_keeps_one_history(api, other_api, revision):
    client = Http(api, other_api, revision=revision).shake_hands()
    (session,) = {client.tool("sequential_thinking", **thought)["sessionId"] for thought in TASK}
    assert_task_is_stored(api, session)
    assert client.tool("get_thought_sequence")["thoughtCount"] == len(TASK)


@pytest.mark.parametrize("finished", [True, False])
def test_two_tasks_in_a_row_on_one_connection_get_a_session_each(connected, api, finished):
    first = connected.think("Plan the trip.", 1)["sessionId"]
    connected.think("Take the train.", 2, nextThoughtNeeded=not finished)
    second = connected.think("Fix the build.", 1)
    connected.think("Pin the compiler.", 2, nextThoughtNeeded=False)
    assert texts(api, first) == ["Plan the trip.", "Take the train."]
    assert texts(api, second["sessionId"]) == ["Fix the build.", "Pin the compiler."]
    assert ("warnings" in second) is not finished


def test_sub_agents_that_interleave_on_one_connection_keep_their_own_sessions(client, api):
    sessions = {agent: client.think(f"{agent} 1", 1)["sessionId"] for agent in ("Tests", "Docs")}
    for number in (2, 3):
        for agent, session in sessions.items():
            assert client.think(f"{agent} {number}", number, sessionId=session)["thoughtHistoryLength"] == number
    for agent, session in sessions.items():
        assert texts(api, session) == [f"{agent} 1", f"{agent} 2", f"{agent} 3"]


def test_a_client_that_opens_an_mcp_session_for_each_call_keeps_one_history(api, other_api):
    session = None
    for thought in TASK:
        client = Http(api, other_api).shake_hands()
        session = client.tool("sequential_thinking", **thought, sessionId=session)["sessionId"]
        assert api.delete("/mcp", headers=client.headers).status_code == 200
    assert_task_is_stored(api, session)


def test_connections_do_not_see_each_others_sessions(http, api):
    http.think("Mine.", 1)
    assert "sessionId" in Http(api).shake_hands().refusal("get_thought_sequence")["error"]


def test_a_stateless_call_that_drops_the_session_id_is_told_to_pass_it(stateless):
    first, second = stateless.think("One.", 1), stateless.think("Two.", 2)
    assert first["sessionId"] != second["sessionId"]
    assert "sessionId" in second["warnings"][0]


def test_a_name_in_the_url_holds_a_session_across_connections(api, other_api):
    first, second = (Http(node, path="/mcp?sessionId=url-name").shake_hands() for node in (api, other_api))
    assert first.think("One.", 1)["sessionId"] == second.think("Two.", 2)["sessionId"]


def test_arguments_as_models_send_them_give_their_result(client, api):
    for case in CASES:
        session = api.start(thoughtNumber=1, totalThoughts=4)
        arguments = case["arguments"]
        if isinstance(arguments, str):
            arguments = json.dumps({**json.loads(arguments), "sessionId": session})
        else:
            arguments = {**arguments, "sessionId": session}
        result = client.result("tools/call", name="sequential_thinking", arguments=arguments)
        thoughts = api.thoughts(session)
        if "refused" in case:
            failure = text_of(result, failed=True)
            assert case["refused"].lower() in failure["error"].lower(), case["name"]
            assert (failure["code"], failure["status"], len(thoughts)) == ("INVALID_INPUT", "failed", 1), case["name"]
        else:
            assert text_of(result)["sessionId"] == session, case["name"]
            assert {field: thoughts[1].get(field) for field in case["stored"]} == case["stored"], case["name"]
