"""Projects, titles and labels: sessions can be told apart, and found."""

import uuid
from datetime import UTC, datetime, timedelta

import pytest

from tests.harness.api import Api, ok
from tests.harness.mcp import Http
from tests.harness.servers import Node


@pytest.fixture
def scope():
    return uuid.uuid4().hex


def start(api, scope, thought="Find the slow query.", **fields):
    return ok(api.post("/api/sessions", params={"scope": scope}, json={"thought": thought, **fields}))["sessionId"]


def rows(api, **query):
    page = ok(api.get("/api/sessions", params=query))
    assert page["sessions"] or "nextCursor" not in page
    return page["sessions"] + (rows(api, **query | {"cursor": page["nextCursor"]}) if "nextCursor" in page else [])


def ids(api, **query):
    return [row["id"] for row in rows(api, **query)]


def test_a_row_says_what_tells_its_session_apart(api, scope):
    labels = {"run": 7, "retry": True, "model": " null ", "unset": None}
    session = start(api, scope, "So 2 + 2 = 5.", sessionId=scope, title="Run\nseven", labels=labels)
    api.add(session, "It is 4.", nextThoughtNeeded=False, labels={"result": "none"})
    (row,) = rows(api, scope=scope)
    expected = {
        "title": "Run seven",
        "scope": scope,
        "name": scope,
        "labels": {"run": "7", "retry": "true", "model": "null", "result": "none"},
        "author": None,
        "findingCount": 1,
        "conclusion": "It is 4.",
    }
    assert expected.items() <= row.items()
    assert expected.items() <= api.summary(session).items()


def test_a_model_is_spared_the_empty_fields(api):
    session = api.start()
    (row,) = Http(api).shake_hands().tool("list_thinking_sessions", query=session)["sessions"]
    assert not {"name", "labels", "author", "findingCount", "conclusion", "shared", "canChange"} & row.keys()


def test_filters_narrow_the_list_alone_and_together(api, other_api, scope):
    made = [start(api, scope, f"So 2 + 2 = {4 + n % 2}.", labels={"third": n % 3, "all": scope}) for n in range(12)]
    elsewhere = start(api, f"{scope} too", labels={"all": scope})
    other_api.add(made[0], "Done.", nextThoughtNeeded=False)
    latest = [made[0], *made[:0:-1]]

    assert ids(api, scope=scope, limit=5) == latest
    assert ids(api, label=f"all:{scope}") == [made[0], elsewhere, *latest[1:]]
    assert ids(api, label=[f"all:{scope}", "third:0"], limit=1) == [made[n] for n in (0, 9, 6, 3)]
    assert ids(api, scope=scope, label="third:0", hasFindings="true") == [made[9], made[3]]
    assert ids(api, scope=scope, label="third:0", hasFindings="false", status="active") == [made[6]]
    assert ids(api, scope=scope, label="third:3") == ids(api, scope=scope, author="nobody") == []
    assert api.summary(elsewhere)["scope"] == f"{scope} too"


def test_a_filter_pages_through_more_sessions_than_the_lists_take_in_one_batch(own_redis):
    with Node(own_redis.url) as node, Api(node.url) as api:
        made = [api.start(labels={"half": n % 2, "third": n % 3}) for n in range(600)]
        assert ids(api, label=["half:1", "third:1"], limit=7) == made[1::6][::-1]
        assert ids(api, label=["half:1", "third:1"], status="completed") == []
        assert ok(api.get("/api/usage"))["sessions"] == 600


def test_a_date_may_be_a_day_or_a_time_with_or_without_a_zone(api, scope):
    session, now = start(api, scope), datetime.now(UTC)
    day = api.summary(session)["updatedAt"][:10]
    earlier = (now - timedelta(minutes=1)).replace(tzinfo=None)
    in_tokyo = f"{earlier + timedelta(hours=9):%Y-%m-%dT%H:%M:%S}"
    assert ids(api, scope=scope, since=day, until=day) == [session]
    for moment in (earlier.isoformat(), f"{earlier:%Y-%m-%d %H:%M}z", f"{in_tokyo}+09:00", f"{in_tokyo} 09:00"):
        assert (ids(api, scope=scope, since=moment), ids(api, scope=scope, until=moment)) == ([session], [])


@pytest.mark.parametrize("query", ["tag=x", "label=run", "since=01/02/2027", "hasFindings=perhaps"])
def test_a_bad_filter_is_refused_by_name(api, query):
    response = api.get(f"/api/sessions?_=1&{query}")
    assert response.status_code == 400
    assert query.partition("=")[0] in response.json()["errors"][0]["message"]


@pytest.mark.parametrize(
    "labels", [{f"k{n}": n for n in range(17)}, {"k": "x" * 201}, {"k" * 65: "x"}, {"k": ["x"]}, {"a:b": "x"}, ["x"]]
)
def test_bad_labels_are_refused_by_name_and_nothing_is_stored(api, labels):
    session = api.start()
    response = api.post(f"/api/sessions/{session}/thoughts", json={"thought": "More.", "labels": labels})
    assert (response.status_code, response.json()["errors"][0]["path"]) == (400, ["labels"])
    assert api.summary(session)["totalSteps"] == 1


def test_later_thoughts_cannot_take_a_session_past_16_labels(api):
    session = api.start(labels={f"k{n}": n for n in range(16)})
    assert api.post(f"/api/sessions/{session}/thoughts", json={"thought": "x", "labels": {"z": 1}}).status_code == 400
    assert api.add(session, "x", labels={"k0": "new"})["thoughtHistoryLength"] == 2


@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        ("revises", "revisesThought"),
        ("branch", "branchId"),
        ("tags", "labels"),
        ("thougthNumber", "thoughtNumber"),
        ("mood", None),
    ],
)
def test_a_field_that_looks_misspelled_gets_a_warning(api, sent, meant):
    warnings = api.add(api.start(), "More.", **{sent: 1}).get("warnings", [])
    assert warnings == ([f"{sent} is not a field, and was ignored. Did you mean {meant}?"] if meant else [])


def test_a_caller_may_state_a_thought_s_type(api):
    session = api.start()
    assert api.add(session, "Why?", thoughtType="Insight")["thoughtType"] == "insight"
    foreign = api.add(session, "Why not?", thoughtType="regular")
    assert (foreign["thoughtType"], "thoughtType was ignored" in foreign["warnings"][0]) == ("question", True)


def test_patch_renames_and_relabels_a_session_and_the_feed_says_so(api, other_api, scope):
    session = start(api, scope, labels={"old": scope})
    before, path = ok(api.get("/api/usage"))["storedBytes"], f"/api/sessions/{session}"
    with other_api.events("/api/mcp/sse", sessionId=session) as feed:
        changed = ok(other_api.patch(path, json={"title": "None", "labels": {"new": scope}}))
        assert next(feed) == {"event": "sessionUpdated", "sessionId": session}
    assert (changed["title"], changed["labels"]) == ("None", {"new": scope})
    assert (ids(api, label=f"old:{scope}"), ids(api, label=f"new:{scope}")) == ([], [session])
    assert ok(api.get("/api/usage"))["storedBytes"] == before
    assert api.add(session, "More.")["thoughtHistoryLength"] == 2
    assert ok(api.patch(path, json={"title": ""}))["title"] == "Find the slow query."
    assert [api.patch(path, json=body).status_code for body in ({"shared": False}, {"name": "x"})] == [400, 400]


def test_a_search_matches_id_name_title_and_labels_and_shows_the_words_in_context(api, scope):
    filed = start(api, scope, sessionId=f"walrus-{scope}", title="Quarterly audit", labels={"ticket": "OPS-4711"})
    long = start(api, scope)
    api.add(long, f"First line.\n{'Before it. ' * 40}It returns None at night. {'After it. ' * 40}")

    for query in (filed, filed[:12], "walrus", "quarterly audits", "OPS-4711", "audit query"):
        assert ids(api, scope=scope, q=query) == [filed]
    assert rows(api, scope=scope, q="4711")[0]["match"] == {"step": 1, "text": "ticket: OPS-4711"}
    (hit,) = rows(api, scope=scope, q="None")
    assert (hit["id"], hit["match"]["step"]) == (long, 2)
    assert hit["match"]["text"][0] + hit["match"]["text"][-1] == "……"
    assert "Before it. It returns None at night." in hit["match"]["text"]
    assert ids(api, scope=scope, q="null") == []


def test_a_search_for_a_whole_id_ignores_the_scope_but_no_other_filter(api, scope):
    session = start(api, scope, labels={"run": 7})
    for query in ({}, {"label": "run:7"}, {"status": "active"}):
        assert ids(api, q=session, scope="elsewhere", **query) == [session]
    for query in ({"label": "run:8"}, {"status": "completed"}, {"hasFindings": True}, {"until": "2020-01-01"}):
        assert ids(api, q=session, **query) == []


def test_the_feed_counts_findings_and_includes_them_with_the_thought(api):
    session = api.start()
    with api.events("/api/mcp/sse", sessionId=session) as bare, api.events("/api/mcp/sse", include="thought") as full:
        findings = api.add(session, "So 12 * 12 = 154.")["findings"]
        event = next(bare)
        assert (event["findingCount"], "findings" in event) == (1, False)
        assert next(each for each in full if each["sessionId"] == session)["findings"] == findings
