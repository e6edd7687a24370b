"""Sessions as resources and in prompts, and subscriptions across nodes."""

import json
import os

import mcp
import pytest

from tests.harness.api import Api
from tests.harness.mcp import STATELESS, stdio
from tests.harness.servers import Node

PREFIX = "thoughtline://sessions/"
SUBSCRIPTION_KEY = "io.modelcontextprotocol/subscriptionId"


def read(client, uri):
    (contents,) = client.result("resources/read", uri=uri)["contents"]
    assert contents["uri"] == uri
    return json.loads(contents["text"])


def updated(message):
    assert message["method"] == "notifications/resources/updated"
    return message["params"]["uri"].removeprefix(PREFIX)


def watched(client, api, count):
    sessions = [api.start() for _ in range(count)]
    for session in sessions:
        assert client.result("resources/subscribe", uri=PREFIX + session) == {}
    return sessions


def test_a_listed_session_reads_as_its_summary_and_thoughts(client, api):
    session = api.start("Why is the cache cold?")
    (template,) = client.result("resources/templates/list")["resourceTemplates"]
    uri = template["uriTemplate"].format(sessionId=session)
    names = {each["uri"]: each["name"] for each in client.result("resources/list")["resources"]}
    assert names[uri] == "Why is the cache cold?"
    found, whole = read(client, uri), api.summary(session) | {"thoughtCount": 1, "thoughts": api.thoughts(session)}
    assert found.items() <= whole.items()  # A model is spared the fields that are empty.
    assert found.keys() >= {"problem", "status", "lastThought", "thoughts"}


def test_text_with_any_line_break_comes_whole(client, api):
    text = "a\n\r\x0b\x0c\x1c\x85\u2028\u2029z"
    assert read(client, f"thoughtline://sessions/{api.start(text)}")["problem"] == text


def test_a_long_session_reads_in_pages(http, api):
    session = api.start("a" * 30_000)
    api.add(session, "b" * 30_000)
    first = read(http, PREFIX + session)
    rest = read(http, f"{PREFIX}{session}?cursor={first['nextCursor']}")
    assert first["thoughts"] + rest["thoughts"] == api.thoughts(session)


@pytest.mark.parametrize("uri", [PREFIX + "tl_" + "0" * 32, PREFIX, "file:///etc/hosts"])
def test_a_missing_resource_gets_its_revisions_error(client, uri):
    error = client.error("resources/read", uri=uri)
    assert (error["code"], error["data"]) == (-32602 if client.revision == STATELESS else -32002, {"uri": uri})


def test_each_prompt_holds_what_it_is_about(client, api):
    values = {"problem": "Is {this} slow?", "sessionId": api.start("Is {this} slow?")}
    prompts = client.result("prompts/list")["prompts"]
    assert len(prompts) == 3
    for prompt in prompts:
        arguments = {argument["name"]: values[argument["name"]] for argument in prompt["arguments"]}
        assert "Is {this} slow?" in json.dumps(client.result("prompts/get", name=prompt["name"], arguments=arguments))


def test_a_stream_on_one_node_follows_the_subscriptions_made_on_any(http, api, other_api):
    with http.stream(other_api) as stream:
        first, second = watched(http, api, 2)
        api.start("Nobody watches this.")
        api.add(second, "Seen.")
        assert updated(next(stream)) == second
        api.add(first, "Seen too.")
        assert updated(next(stream)) == first
        api.delete(f"/api/sessions/{second}")
        assert updated(next(stream)) == second


def test_an_unsubscribed_resource_falls_silent(http, api):
    dropped, kept = watched(http, api, 2)
    http.result("resources/unsubscribe", uri=PREFIX + dropped)
    with http.stream(api) as stream:
        api.add(dropped, "Unseen.")
        api.add(kept, "Seen.")
        assert updated(next(stream)) == kept


def test_a_stream_resumes_on_another_node_with_no_gap_and_no_repeat(http, api, other_api):
    seen, missed, later = watched(http, api, 3)
    with http.stream(api) as stream:
        api.add(seen, "Seen.")
        assert updated(next(stream)) == seen
    api.add(missed, "Missed.")
    with http.stream(other_api, last_id=stream.last_id) as stream:
        assert updated(next(stream)) == missed
        api.add(later, "Later.")
        assert updated(next(stream)) == later


def test_an_id_that_the_feed_cannot_continue_from_marks_everything_as_changed(http, api):
    sessions = watched(http, api, 2)
    with http.stream(api, last_id="999999999999-abc") as stream:
        assert {updated(each) for each in stream.take(2)} == set(sessions)


def test_a_subscription_can_wait_on_a_name(http, api):
    http.result("resources/subscribe", uri=PREFIX + "night%20shift")
    with http.stream(api) as stream:
        api.tool("sequential_thinking", thought="Here now.", sessionId="night shift")
        assert updated(next(stream)) == "night%20shift"


def test_a_connection_has_a_bounded_number_of_subscriptions(http, stateless):
    uris = [f"{PREFIX}bounded-{number}" for number in range(101)]
    for uri in uris[:100]:
        http.result("resources/subscribe", uri=uri)
    assert "100" in http.error("resources/subscribe", uri=uris[100])["message"]
    assert "100" in stateless.error("subscriptions/listen", notifications={"resourceSubscriptions": uris})["message"]


def test_http_sse_gets_updates_too(sse, api):
    (session,) = watched(sse, api, 1)
    api.add(session, "Seen.")
    assert updated(next(sse.events)) == session


def test_listen_grants_only_what_works_and_tags_each_update(stateless, api, other_api):
    session = api.start()
    asked = {"toolsListChanged": True, "resourceSubscriptions": [PREFIX + session, "file:///etc/hosts"]}
    message = stateless.message("subscriptions/listen", notifications=asked)
    meta = {SUBSCRIPTION_KEY: message["id"]}
    with stateless.stream(other_api, message) as stream:
        assert next(stream)["params"] == {"notifications": {"resourceSubscriptions": [PREFIX + session]}, "_meta": meta}
        api.add(session, "Seen.")
        assert next(stream)["params"] == {"uri": PREFIX + session, "_meta": meta}


async def test_the_official_client_listens(node, other_api):
    session = other_api.start()
    async with (
        mcp.Client(f"{node.url}/mcp") as client,
        client.listen(resource_subscriptions=[PREFIX + session]) as news,
    ):
        other_api.add(session, "Seen.")
        assert (await anext(news)).uri == PREFIX + session


def test_stdio_hears_of_thoughts_that_a_node_took_until_it_cancels(redis, api):
    with stdio(THOUGHTLINE_REDIS_URL=redis.url) as client:
        (subscribed,) = watched(client.shake_hands(), api, 1)
        client.revision, listened = STATELESS, api.start()
        listen = client.message("subscriptions/listen", notifications={"resourceSubscriptions": [PREFIX + listened]})
        assert client.exchange(listen)["method"] == "notifications/subscriptions/acknowledged"
        api.add(listened, "Seen.")
        assert updated(client.receive()) == listened

        client.send({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": listen["id"]}})
        client.result("tools/list")
        api.add(listened, "Unseen.")
        api.add(subscribed, "Seen.")
        assert updated(client.receive()) == subscribed
        assert client.finish() == []


def test_a_node_that_stops_ends_a_subscription_with_its_response(redis, stateless):
    message = stateless.message("subscriptions/listen", notifications={})
    with Node(redis.url) as node, Api(node.url) as api, stateless.stream(api, message) as stream:
        next(stream)
        node.stop()
        result = {"resultType": "complete", "_meta": {SUBSCRIPTION_KEY: message["id"]}}
        assert list(stream) == [{"jsonrpc": "2.0", "id": message["id"], "result": result}]


def test_a_session_id_is_completed_from_its_start_or_the_words_of_its_title(client, api):
    def complete(reference, value, name="sessionId"):
        return client.result("completion/complete", ref=reference, argument={"name": name, "value": value})[
            "completion"
        ]

    word = os.urandom(6).hex()
    session, later = api.start(f"Why does Q{word} hang?"), api.start()
    template = {"type": "ref/resource", "uri": PREFIX + "{sessionId}"}
    for reference in (template, {"type": "ref/prompt", "name": "review_session"}):
        assert complete(reference, session[:20])["values"] == [session]
        assert complete(reference, f"HANG q{word}")["values"] == [session]
    assert complete(template, "")["values"][:2] == [later, session]
    assert complete({"type": "ref/prompt", "name": "work_through_problem"}, "", "problem")["values"] == []
    unknown = {"type": "ref/prompt", "name": "other"}
    assert client.error("completion/complete", ref=unknown, argument={"name": "a", "value": ""})["code"] == -32602
