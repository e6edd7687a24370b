import uuid

import pytest

from tests.harness.api import Api, ok
from tests.harness.servers import Node


def search(api, query, **more):
    """The ids on each page."""
    page = ok(api.get("/api/sessions", params={"q": query, **more}))
    rest = search(api, query, **more | {"cursor": page["nextCursor"]}) if "nextCursor" in page else []
    return [[session["id"] for session in page["sessions"]], *rest]


@pytest.fixture
def mark():
    """A word that only this test's sessions have."""
    return str(uuid.uuid4().int)


@pytest.mark.parametrize(
    ("text", "query", "is_match"),
    [
        ("The CACHE is stale", "caching", True),
        ("One slow query", "the slow queries", True),
        ("Two slow queries", "query", True),
        ("We ran it twice", "ran", True),
        ("Call getUserById", "user_id", True),
        ("Call get_user_by_id", "getUserById", True),
        ("Call getUserById", "getuserbyid", True),
        ("Move to GitHub", "github", True),
        ("Move to github", "GitHub", True),
        ("Authentication failed", "auth", True),
        ("Die Straße im Café", "strasse cafe", True),
        ("数据库连接池太小", "连接池", True),
        ("Concatenate them", "cat", False),
        ("Status 4040", "404", False),
        ("The cache is stale", "cache queue", False),
    ],
)
def test_a_session_is_found_by_the_words_of_any_of_its_thoughts(api, mark, text, query, is_match):
    session = api.start(f"Ticket {mark}")
    api.add(session, text, branchId="side")

    found = api.tool("list_thinking_sessions", query=f"{query} {mark}")["sessions"]

    assert [each["id"] for each in found] == [session] * is_match


def test_matches_are_paged_latest_first_and_follow_status_and_deletion(api, mark):
    ids = [api.start(f"Task {mark}", nextThoughtNeeded=n != 1) for n in range(5)]
    ok(api.delete(f"/api/sessions/{ids[2]}"))

    assert search(api, mark, limit=3)[:2] == [[ids[4], ids[3], ids[1]], [ids[0]]]
    assert search(api, mark, status="completed")[0] == [ids[1]]


def test_a_page_is_empty_only_if_it_says_that_its_time_ran_out(own_redis):
    with Node(own_redis.url) as node, Api(node.url) as api:
        oldest, long = api.start("A needle and a thread"), api.start("A needle")
        for n in range(72):
            api.add(long, f"{n} {'hay ' * 62_000}")
        api.add(long, "A thread")

        page = ok(api.get("/api/sessions", params={"q": "needle thread"}))
        assert page["sessions"] or page["timedOut"]
        assert sum(search(api, "needle thread"), []) == [long, oldest]  # noqa: RUF017


@pytest.mark.parametrize("query", [{"q": "x", "cursor": "1.2"}, {"q": " ".join(map(str, range(40)))}])
def test_a_bad_search_is_refused(api, query):
    assert api.get("/api/sessions", params=query).status_code == 400
