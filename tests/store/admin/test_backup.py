"""What the service accepted, it can export and import again."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.harness.api import Api, ok
from tests.harness.commands import Operator
from tests.harness.servers import Node, Redis

TEXT = st.text(st.characters(codec="utf-8"), max_size=30)
COUNT = st.sampled_from([0, 1, 2, 3, 5, 2**53 - 1])
THOUGHT = st.fixed_dictionaries(
    {"thought": TEXT},
    optional={
        **dict.fromkeys(["thoughtNumber", "totalThoughts", "revisesThought", "branchFromThought"], COUNT),
        **dict.fromkeys(["nextThoughtNeeded", "needsMoreThoughts", "isRevision"], st.booleans()),
        "branchId": st.sampled_from(["main", "a", "b"]) | TEXT,
        "title": TEXT,
        "labels": st.dictionaries(TEXT, TEXT | st.integers(), max_size=3),
    },
)
MEMORY = st.fixed_dictionaries(
    {"content": TEXT},
    optional={"tags": st.lists(TEXT, max_size=2), "context": st.dictionaries(TEXT, TEXT | st.integers(), max_size=2)},
)


@pytest.fixture
def new_store():
    with Redis() as server:
        yield server


def everything(api):
    rows = ok(api.get("/api/sessions?limit=1000"))["sessions"]
    return rows, [(api.summary(row["id"]) | {"expiresAt": None}, api.thoughts(row["id"])) for row in rows]


def test_whatever_was_accepted_moves_to_another_store_whole(own_redis, new_store):
    with Node(own_redis.url) as node, Api(node.url) as api:

        @given(scope=TEXT, name=TEXT, thoughts=st.lists(THOUGHT, min_size=1, max_size=6), memory=MEMORY)
        @settings(max_examples=60)
        def fill(scope, name, thoughts, memory):
            for path, body in [*(("/think", each) for each in thoughts), ("/api/tools/remember", memory)]:
                assert api.post(path, params={"scope": scope, "sessionId": name}, json=body).status_code in (200, 400)

        fill()
        before = everything(api)
    assert len(before[0]) > 20
    file = Operator(own_redis.url).run("export")
    Operator(new_store.url).run("import", input=file)
    with Node(new_store.url) as node, Api(node.url) as api:
        assert everything(api) == before
    assert Operator(new_store.url).run("export").count('"record":"memory"') == file.count('"record":"memory"') > 10


def test_all_tenants_move_together_with_their_names_and_their_privacy(own_redis, new_store):
    people = [("acme", "--person", "one"), ("acme", "--person", "two"), ("beta",)]
    source, target = Operator(own_redis.url), Operator(new_store.url)
    with Node(own_redis.url) as node:
        sessions = []
        for who in people:
            with Api(node.url, source.key(*who)) as api:
                sessions.append(api.start(sessionId="plan"))
    assert "--all-tenants" in source.refusal("export")
    file = source.run("export", "--all-tenants")
    assert "--all-tenants" in target.refusal("import", input=file)
    target.run("import", "--all-tenants", input=file)
    with Node(new_store.url) as node:
        for who, session in zip(people, sessions, strict=True):
            with Api(node.url, target.key(*who)) as api:
                assert [row["id"] for row in everything(api)[0]] == [api.summary("plan")["sessionId"]] == [session]
