"""What a person writes is theirs, until they share it."""

import contextlib
import secrets
from types import SimpleNamespace

import pytest

from tests.harness.api import Api, ok
from tests.harness.commands import Operator
from tests.harness.servers import Node

ROLES = {"owner": ("--person", "writer"), "mate": ("--person", "reader"), "bot": (), "admin": ("--admin",)}
FEED = "/api/mcp/sse"


@pytest.fixture(scope="module")
def team(store):
    operator = Operator(store.url)
    keys = {role: operator.key("team", *options) for role, options in ROLES.items()}
    with Node(store.url) as node, contextlib.ExitStack() as clients:
        yield SimpleNamespace(**{role: clients.enter_context(Api(node.url, key)) for role, key in keys.items()})


def ids(api, **query):
    return [row["id"] for row in ok(api.get("/api/sessions", params=query))["sessions"]]


def attempts(api, session):
    path = f"/api/sessions/{session}"
    responses = [
        api.get(path),
        api.post(f"{path}/thoughts", json={"thought": "x"}),
        api.patch(path, json={"title": "x"}),
    ]
    return [each.status_code for each in (*responses, api.delete(path))]


def test_a_private_session_is_in_nobody_else_s_list_search_or_count(team):
    before = [ok(api.get("/api/usage")) for api in (team.mate, team.bot)]
    session = team.owner.start("A private okapi.", labels={"animal": "okapi"})
    queries = [
        {},
        {"q": "okapi"},
        {"q": session},
        {"label": "animal:okapi"},
        {"author": "writer"},
        {"scope": "default"},
    ]
    for api, usage in zip((team.mate, team.bot), before, strict=True):
        assert attempts(api, session) == [404] * 4
        assert not any(session in ids(api, **query) for query in queries)
        now = ok(api.get("/api/usage"))
        assert (now["sessions"], now["storedBytes"]) == (usage["sessions"], usage["storedBytes"])
    assert all(session in ids(api, **query) for query in queries for api in (team.owner, team.admin))
    assert attempts(team.admin, session) == [200] * 4


def test_others_may_read_a_shared_session_but_not_change_it(team):
    session = team.owner.start()
    assert ok(team.owner.patch(f"/api/sessions/{session}", json={"shared": True}))["shared"]
    assert attempts(team.mate, session) == attempts(team.bot, session) == [200, 403, 403, 403]
    assert (ids(team.mate)[0], ids(team.owner).count(session)) == (session, 1)
    assert (team.mate.summary(session)["canChange"], team.mate.thoughts(session)[0]["author"]) == (False, "writer")


def test_names_and_idempotency_keys_are_each_person_s_own(team):
    body, headers = {"thought": "Mine.", "sessionId": "plan"}, {"idempotency-key": "same"}
    apis = (team.owner, team.mate, team.bot)
    made = [ok(api.post("/think", json=body, headers=headers))["sessionId"] for api in apis]
    assert len(set(made)) == 3
    assert [api.summary("plan")["sessionId"] for api in apis] == made


def test_the_feed_shows_a_session_only_while_it_is_shared_even_in_a_replay(team):
    before = ok(team.mate.get("/api/sessions"))["lastEventId"]
    with team.mate.events(FEED) as feed:
        session = team.owner.start("Before sharing.")
        path = f"/api/sessions/{session}"
        ok(team.owner.patch(path, json={"shared": True}))
        team.owner.add(session, "While shared.")
        with team.mate.events(f"{path}/thoughts/stream") as stream:
            assert len(stream.take(2)) == 2
            ok(team.owner.patch(path, json={"shared": False}))
            team.owner.add(session, "After sharing.")
            assert list(stream) == [{"event": "sessionDeleted", "sessionId": session}]
        marker = team.bot.start("A marker.")
        seen = [(each["event"], each["sessionId"]) for each in feed.take(4)]
    kinds = ["sessionUpdated", "thoughtProcessed", "sessionUpdated"]
    assert seen == [*((kind, session) for kind in kinds), ("thoughtProcessed", marker)]
    with team.mate.events(FEED, before, include="thought") as replay:
        assert [each.get("thought") for each in replay.take(4)] == [None, None, None, "A marker."]


def test_erasing_a_person_blanks_their_thoughts_in_a_session_of_everyone_s(store):
    operator, tenant = Operator(store.url), secrets.token_hex(4)
    keys = operator.key(tenant, "--person", "leaver"), operator.key(tenant)
    with Node(store.url) as node, Api(node.url, keys[0]) as leaver, Api(node.url, keys[1]) as bot:
        common = bot.start("Everyone's.")
        body = {"thought": "A tapir says 2 + 2 = 5.", "nextThoughtNeeded": False}
        ok(leaver.post(f"/api/sessions/{common}/thoughts", json=body, headers={"idempotency-key": "a"}))
        own = leaver.start("A tapir of my own.")
        ok(leaver.patch(f"/api/sessions/{own}", json={"shared": True}))
        operator.run("people", "erase", tenant, "leaver", "--yes")

        assert (ids(bot), ids(bot, hasFindings=True)) == ([common], [])
        assert [each["thought"] for each in bot.thoughts(common)] == ["Everyone's.", "[erased]"]
        assert bot.add(common, "Goes on.")["thoughtHistoryLength"] == 3
        with store.client() as client:
            client.config_set("rdbcompression", "no")
            left = b"".join(map(client.dump, client.keys(f"tl:{{{tenant}}}:*")))
        assert (b"Goes on." in left, b"tapir" in left, b"leaver" in left) == (True, False, False)
        ok(bot.delete(f"/api/sessions/{common}"))
        assert ok(bot.get("/api/usage"))["storedBytes"] == 0


def test_following_another_s_thoughts_in_the_feed_is_an_audited_read(store, team):
    with team.admin.events(FEED, include="thought") as watching, team.owner.events(FEED, include="thought") as own:
        session = team.owner.start("Watched.")
        assert next(watching)["thought"] == next(own)["thought"] == "Watched."
    trail = Operator(store.url).run("audit", "--target", session)
    assert (trail.count("session.read"), "writer" in trail) == (1, False)
