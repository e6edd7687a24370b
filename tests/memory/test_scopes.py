from urllib.parse import quote

import pytest

from tests.harness.api import ok
from tests.harness.memory import Scope
from thoughtline.caller import Caller, Identity
from thoughtline.service import Service
from thoughtline.settings import load
from thoughtline.tools import BY_NAME


def pages(api, path, field, **query):
    page = ok(api.get(path, params=query))
    rest = pages(api, path, field, **query | {"cursor": page["nextCursor"]}) if "nextCursor" in page else []
    return [page[field], *rest]


def test_scopes_are_listed_latest_first_with_their_counts(api):
    older, newer = Scope(api), Scope(api)
    for scope, kind in ((newer, "episodic"), (older, "semantic"), (newer, "semantic")):
        scope.remember("Something", type=kind)

    listed = [each for page in pages(api, "/api/scopes", "scopes", limit=7) for each in page]

    counts = [(each["name"], each["episodicCount"], each["semanticCount"]) for each in listed]
    assert counts[:2] == [(newer.name, 1, 1), (older.name, 0, 1)]
    assert listed == ok(api.get("/api/scopes?limit=1000"))["scopes"]


@pytest.mark.parametrize(("count", "size", "limit", "lengths"), [(6, 1, 3, [3, 3]), (19, 250_000, 100, [17, 2])])
def test_memories_are_paged_newest_first_by_count_and_size(scope, count, size, limit, lengths):
    ids = [scope.remember(f"{n} {'x' * size}") for n in range(count)]

    listed = pages(scope.api, f"/api/scopes/{scope.name}/memories", "memories", limit=limit)

    assert [len(page) for page in listed] == lengths
    assert [memory["memory_id"] for page in listed for memory in page] == ids[::-1]


@pytest.mark.parametrize("end", ["/", "/memories", " 项目 %2F?"])
def test_a_scope_of_any_name_is_erased_alone(scope, end):
    odd = Scope(scope.api, scope.name + end)
    kept, first, _ = scope.remember("Note"), odd.remember("Note"), odd.remember("Another note")
    path = f"/api/scopes/{quote(odd.name, safe='')}"

    assert ok(scope.api.delete(f"{path}/memories/{first}"))["erased"] == 1
    assert ok(scope.api.delete(path))["erased"] == 1

    assert scope.api.get(f"{path}/memories").status_code == scope.api.delete(path).status_code == 404
    assert scope.ids("note") == [kept]


def test_a_search_pages_through_every_match(scope):
    ids = [scope.remember(f"Deployed build {n}", tags=["ci"] * (n % 2)) for n in range(7)]

    by_cue, by_tag = (
        pages(scope.api, scope.path(), "memories", limit=3, **query) for query in ({"cue": "deploy"}, {"tag": "ci"})
    )

    assert sorted(memory["memory_id"] for page in by_cue for memory in page) == sorted(ids)
    assert [[memory["memory_id"] for memory in page] for page in by_tag] == [ids[5::-2]]


def test_a_call_names_its_scope_unless_one_is_pinned(api, scope):
    other = Scope(api)

    named = api.tool("remember", content="Named", scope=other.name)
    overruled = scope.call("remember", content="Pinned", scope=other.name)

    assert named["metadata"]["session_id"] == other.name
    assert "pinned" in overruled["warnings"][0]
    assert [[memory["content"] for memory in each.listed()] for each in (other, scope)] == [["Named"], ["Pinned"]]
    assert "warnings" not in scope.call("recall", cue="pinned", context={"session_id": scope.name})


async def test_an_inferred_scope_also_reads_default_but_no_other_project(own_redis):
    async with Service(load({"THOUGHTLINE_REDIS_URL": own_redis.url, "THOUGHTLINE_EMBEDDING_MODEL": "off"})) as service:

        async def call(project, tool, **arguments):
            caller = Caller(Identity("default", service.settings.limits), inferred_scope=project)
            return (await BY_NAME[tool].call(service, caller, arguments)).content

        async def recalled(project, **arguments):
            return {
                each.content: each.scope for each in (await call(project, "recall", cue="tests", **arguments)).memories
            }

        await call("shop", "remember", content="Shop tests need make")
        await call("blog", "remember", content="Blog tests need npm")
        general = await call("blog", "remember", content="Write tests first", scope="default")

        assert await recalled("shop") == {"Shop tests need make": None, "Write tests first": "default"}
        assert await recalled("shop", scope="blog") == {"Blog tests need npm": None}
        assert await recalled(None) == {"Write tests first": None}
        await call("shop", "forget", memory_id=general.memory_id)
        assert await recalled(None) == {}
