"""What `tools/list` shows, and what tools cost a model."""

import json
import uuid

import pytest
from mcp_types.methods import serialize_server_result

from tests.harness.mcp import REVISIONS, STATELESS, TASK, Http, stdio, text_of

OFFICIAL_TOOL_CHARACTERS = 4640
KEYWORDS = {"type", "description", "properties", "required", "items", "enum", "minimum", "maximum"}
READ_ONLY = {
    "get_thought_sequence",
    "get_thought_branch",
    "get_session_summary",
    "list_thinking_sessions",
    "recall",
    "analyze_reasoning",
}


def listed(api, tools=""):
    return {tool["name"]: tool for tool in Http(api, path=f"/mcp?tools={tools}").result("tools/list")["tools"]}


def size(value):
    return len(json.dumps(value, separators=(",", ":"), ensure_ascii=False))


def test_the_tools_take_few_characters(api):
    thinking, everything = listed(api, "thinking"), listed(api)
    assert (len(thinking), len(everything)) == (8, 13)
    assert size(thinking["sequential_thinking"]) <= 1800
    assert size({"tools": list(thinking.values())}) < OFFICIAL_TOOL_CHARACTERS
    assert size({"tools": list(everything.values())}) <= 8500


def test_core_is_six_tools_that_take_fewer_characters_than_the_official_one(api):
    core = listed(api, "core")
    assert " ".join(core) == "sequential_thinking get_session_summary list_thinking_sessions remember recall forget"
    assert size({"tools": list(core.values())}) < OFFICIAL_TOOL_CHARACTERS


def test_each_tool_has_a_title_of_its_own(api):
    assert len({tool["title"] for tool in listed(api).values()}) == 13


def test_an_ordinary_result_is_short_and_comes_once(api):
    http = Http(api, path=f"/mcp?scope={uuid.uuid4()}").shake_hands()  # With no earlier session to relate to.
    for thought in TASK:
        result = http.result("tools/call", name="sequential_thinking", arguments=thought)
        assert list(result) == ["content"]
        assert len(result["content"][0]["text"]) <= 250
        assert thought["thought"] not in result["content"][0]["text"]


def test_schemas_keep_to_what_every_provider_accepts(api):
    def check(schema):
        assert set(schema) <= KEYWORDS
        assert schema["type"] in ("object", "array", "string", "integer", "number", "boolean")
        assert len(schema.get("description", "")) <= 1024
        assert set(schema.get("required", ())) <= set(schema.get("properties", ()))
        for inner in [schema["items"]] if schema["type"] == "array" else schema.get("properties", {}).values():
            check(inner)

    for tool in listed(api).values():
        assert 0 < len(tool["description"]) <= 1024
        assert tool["inputSchema"]["type"] == "object"
        check(tool["inputSchema"])


def test_annotations_say_which_tools_write_and_which_destroy(api):
    hints = {name: tool["annotations"] for name, tool in listed(api).items()}
    assert {name for name, hint in hints.items() if hint.get("readOnlyHint")} == READ_ONLY
    assert {name for name, hint in hints.items() if hint["destructiveHint"]} == {"forget"}
    assert not any(hint["openWorldHint"] for hint in hints.values())


def test_one_name_makes_it_look_like_the_official_server(api):
    client = Http(api, path="/mcp?tools=sequentialthinking")
    assert "sequentialthinking" in client.result("initialize")["instructions"]
    (tool,) = client.result("tools/list")["tools"]
    assert tool["name"] == "sequentialthinking"
    assert tool["inputSchema"]["required"] == ["thought", "thoughtNumber", "totalThoughts", "nextThoughtNeeded"]
    result = client.result("tools/call", name="sequentialthinking", arguments=TASK[0])
    assert result["structuredContent"] == text_of(result)
    assert "structuredContent" not in client.result("tools/call", name="sequentialthinking", arguments={})


def test_groups_and_names_choose_what_is_listed_and_advised(api):
    assert list(listed(api, "get_thinking_summary,recall")) == ["get_thinking_summary", "recall"]
    client = Http(api, path="/mcp?tools=cognitive")
    assert "sequential" not in client.result("initialize")["instructions"]
    assert [prompt["name"] for prompt in client.result("prompts/list")["prompts"]] == ["review_session"]


def test_a_misspelt_choice_of_tools_is_refused_with_the_choices(api, redis):
    assert "thinking, cognitive" in Http(api, path="/mcp?tools=thinkng").error("initialize")["message"]
    with stdio("--tools", "thinkng", THOUGHTLINE_REDIS_URL=redis.url) as process:
        assert process.process.wait(60) == 1
        assert "thinking, cognitive" in process.log


def test_a_second_name_is_callable_though_not_listed(client):
    session = client.tool("sequentialthinking", **TASK[0])["sessionId"]
    assert client.tool("get_thinking_summary", sessionId=session)["totalSteps"] == 1


def test_reads_come_in_pages_that_fit_a_model_but_never_cut_a_thought(client, api):
    sent = [f"{number} " + "é" * (90_000 if number == 12 else 6000) for number in range(20)]
    session = api.start(sent[0])
    for thought in sent[1:]:
        api.add(session, thought)
    read, cursor = [], None
    while cursor or not read:
        page = client.tool("get_thought_sequence", sessionId=session, cursor=cursor)
        assert size(page) < 41_000 or len(page["thoughts"]) == 1
        read += [each["thought"] for each in page["thoughts"]]
        cursor = page.get("nextCursor")
    assert read == sent


@pytest.mark.parametrize("revision", REVISIONS)
def test_every_result_is_what_the_official_types_make_of_it(api, revision):
    client = Http(api, revision=revision).shake_hands()
    session = api.start()
    for method, params in [
        ("server/discover" if revision == STATELESS else "initialize", {}),
        ("tools/list", {}),
        ("tools/call", {"name": "sequentialthinking", "arguments": TASK[0]}),
        ("tools/call", {"name": "sequential_thinking", "arguments": {}}),
        ("tools/call", {"name": "recall", "arguments": {"cue": "anything"}}),
        ("prompts/list", {}),
        ("prompts/get", {"name": "review_session", "arguments": {"sessionId": session}}),
        ("resources/list", {}),
        ("resources/templates/list", {}),
        ("resources/read", {"uri": f"thoughtline://sessions/{session}"}),
    ]:
        result = client.result(method, **params)
        assert serialize_server_result(method, revision, result) == result
