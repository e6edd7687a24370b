from urllib.parse import quote

import pytest

from tests.harness.api import ok
from tests.harness.memory import Scope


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
