import json
from concurrent.futures import ThreadPoolExecutor

import mcp
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.harness.api import ok
from tests.harness.memory import Scope


def test_a_memory_comes_back_as_it_was_told(scope):
    context = {"domain": "ops", "timestamp": 1_700_000_000_000, "ticket": 10**30, "steps": [{"a": None}]}
    told = {"type": "semantic", "importance": 0.9, "emotional_tags": ["relief"], "context": context}
    id = scope.remember("  The <b>deploy</b> key\nrotates monthly ✅", **told)

    (found,) = scope.recall("deploy key")

    assert 0.3 < found.pop("activation") <= 1
    assert found == told | {
        "memory_id": id,
        "content": "  The <b>deploy</b> key\nrotates monthly ✅",
        "timestamp": 1_700_000_000_000,
        "date": "2023-11-14T22:13:20Z",
        "tags": ["relief"],
        "associations": [],
        "shared": True,
        "canChange": True,
        "canShare": False,
    }


def test_recall_filters_by_type_and_counts_what_it_leaves_out(scope):
    facts = {scope.remember(f"Backup rule {n}", type="semantic") for n in range(3)}
    event = scope.remember("The backup ran late")

    assert set(scope.ids("backup", type="semantic")) == facts
    assert scope.ids("backup", type="episodic") == [event]
    answer = scope.call("recall", cue="backup", max_results=2)
    assert (len(answer["memories"]), answer["total_found"]) == (2, 4)


def test_arguments_are_forgiving(scope):
    id = scope.remember("Lunch moved to noon", Type=" Semantic", importance="0.8", emotionalTags="glad", context="null")

    (found,) = scope.recall("lunch", maxResults="5", threshold="0.1", type=None)

    assert (found["type"], found["importance"], found["emotional_tags"]) == ("semantic", 0.8, ["glad"])
    assert scope.call("forget", memoryId=f" {id} ") == {"success": True}


@pytest.mark.parametrize(
    ("tool", "arguments", "parameter"),
    [
        ("remember", {}, "content"),
        ("remember", {"content": " \n"}, "content"),
        ("remember", {"content": "x" * 300_000}, "content"),
        ("remember", {"content": "x", "context": {"a": "x" * 300_000}}, "context"),
        ("remember", {"content": "x", "type": "procedural"}, "type"),
        ("remember", {"content": "x", "importance": 1.1}, "importance"),
        ("remember", {"content": "x", "context": {"timestamp": -1}}, "context.timestamp"),
        ("recall", {"cue": ""}, "cue"),
        ("recall", {"cue": "x", "max_results": 0}, "max_results"),
        ("recall", {"cue": "x", "max_results": 51}, "max_results"),
        ("recall", {"cue": "x", "threshold": -0.1}, "threshold"),
        ("forget", {}, "memory_id"),
        ("forget", {"memory_id": " "}, "memory_id"),
        ("forget", {"memory_id": "0123456789abcdef"}, "memory_id"),
    ],
)
def test_bad_input_names_its_parameter_and_changes_nothing(scope, tool, arguments, parameter):
    kept = scope.remember("Already here")

    error = scope.post(tool, **arguments).json()["error"]

    assert (error["code"], error["details"]["parameter"]) == ("INVALID_INPUT", parameter)
    listed = ok(scope.api.get(f"/api/scopes/{scope.name}/memories"))["memories"]
    assert [memory["memory_id"] for memory in listed] == [kept]


def test_the_same_fact_again_is_strengthened_and_not_doubled(scope, elsewhere):
    id = scope.remember("The build needs Java 17.", emotional_tags=["annoyed"])
    (before,) = scope.recall("java build")

    again = elsewhere.call("remember", content="the build  needs java 17", emotional_tags=["sure"])

    (after,) = scope.recall("java build")
    assert again == {"success": True, "memory_id": id, "strengthened": True}
    assert after["importance"] > before["importance"]
    assert (after["content"], after["emotional_tags"]) == ("The build needs Java 17.", ["annoyed", "sure"])


def test_one_fact_told_on_two_nodes_at_once_is_one_memory_with_every_tag(scope, elsewhere):
    def tell(n):
        return (scope, elsewhere)[n % 2].remember("Ports are scarce", emotional_tags=[f"t{n}"])

    with ThreadPoolExecutor(8) as threads:
        ids = set(threads.map(tell, range(16)))

    (found,) = scope.recall("ports")
    assert (ids, len(found["emotional_tags"])) == ({found["memory_id"]}, 16)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"content": "Pass -v to it"}, {"content": "Pass -V to it"}),
        ({"content": "if a:\n  b\n  c"}, {"content": "if a:\n  b\nc"}),
        ({"content": "It failed", "context": {"timestamp": 1}}, {"content": "It failed", "context": {"timestamp": 2}}),
        ({"content": "It failed"}, {"content": "It failed", "type": "semantic"}),
    ],
)
def test_things_that_only_look_alike_stay_apart(scope, first, second):
    assert scope.remember(**first) != scope.remember(**second)


def test_memories_outlive_the_chat_that_made_them(api):
    word = Scope(api).name
    api.tool("remember", content=f"Noted {word}", context={"session_id": api.start()})

    found = api.tool("recall", cue=word, context={"session_id": api.start()})

    assert found["metadata"]["session_id"] == "default"
    assert found["content"]["memories"][0]["content"] == f"Noted {word}"


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(min_size=1).filter(str.strip))
def test_any_text_is_found_by_itself(api, text):
    scope = Scope(api)
    scope.remember(text)

    assert [memory["content"] for memory in scope.recall(text)] == [text]


def test_the_three_tools_are_cheap_to_list(api):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    tools = ok(api.post("/mcp?tools=remember,recall,forget", json=request))["result"]["tools"]

    assert len(tools) == 3
    assert len(json.dumps(tools, separators=(",", ":"))) <= 2000


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_an_mcp_client_recalls_what_an_earlier_connection_remembered(node, scope, mode):
    async def call(tool, **arguments):
        async with mcp.Client(f"{node.url}/mcp?scope={scope.name}", mode=mode) as client:
            return json.loads((await client.call_tool(tool, arguments)).content[0].text)["content"]

    id = (await call("remember", content="Tabs, not spaces"))["memory_id"]

    assert [memory["memory_id"] for memory in (await call("recall", cue="tabs"))["memories"]] == [id]
    assert await call("forget", memory_id=id) == {"success": True}
    assert scope.ids("tabs") == []


def test_remembering_again_keeps_the_context_that_it_replaces(scope):
    for context in ({"file": "a.py", "team": "core"}, {"file": "b.py"}, {"file": "b.py"}, {"file": "c.py"}):
        scope.remember("Retries need a cap", context=context)
    (found,) = scope.recall("retries")
    assert found["context"] == {"file": "c.py", "team": "core", "earlier": [{"file": "a.py"}, {"file": "b.py"}]}


async def test_a_model_gets_only_as_many_long_memories_as_fit_a_page(scope, node):
    for index in range(5):
        scope.remember(f"Backup {index} " + "ran late again " * 1000)
    async with mcp.Client(f"{node.url}/mcp?scope={scope.name}") as client:
        answer = json.loads((await client.call_tool("recall", {"cue": "backup"})).content[0].text)["content"]
    assert (len(answer["memories"]), answer["total_found"]) == (2, 5)
    assert len(scope.recall("backup")) == 5


def test_tags_are_found_as_words_and_filter_without_a_cue(scope):
    first = scope.remember("Reset the printer", tags="Helpdesk, office")
    second = scope.remember("Reset the router", tags=["helpdesk", "none"], emotional_tags=["HELPDESK"])
    scope.remember("Reset the office clock")

    assert set(scope.ids("helpdesk")) == {first, second}
    assert [memory["tags"] for memory in scope.call("recall", tags="helpdesk")["memories"]] == [
        ["helpdesk", "none"],
        ["Helpdesk", "office"],
    ]
    assert scope.ids("reset", tags=["office"]) == scope.ids("", tags=["office", "helpdesk"]) == [first]
    assert scope.ids("", tags="none") == [second]


@pytest.mark.parametrize("word", ["null", "None"])
def test_a_filler_word_is_ordinary_text_in_a_cue(scope, word):
    id = scope.remember(f"The lookup returns {word}")
    scope.remember("Lunch is at noon")

    assert scope.ids(word) == [id]
