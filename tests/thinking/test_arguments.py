import json
from pathlib import Path

import pytest

from tests.harness.api import ok

CASES = json.loads((Path(__file__).parent.parent / "arguments.json").read_text())["cases"]


def send(api, body):
    session = api.start(thoughtNumber=1, totalThoughts=4)
    return session, api.post(f"/api/sessions/{session}/thoughts", json=body)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_arguments_as_models_send_them_give_their_result(api, case):
    session, response = send(api, case["arguments"])
    thoughts = api.thoughts(session)
    if "refused" in case:
        assert response.status_code == 400
        assert [error["path"] for error in response.json()["errors"]] == [[case["refused"]]]
        assert len(thoughts) == 1
    else:
        assert {field: thoughts[1].get(field) for field in case["stored"]} == case["stored"]


@pytest.mark.parametrize(
    ("sent", "stored"),
    [
        ({"THOUGHT-NUMBER": " 7 ", "Total_Thoughts": "9.0"}, {"thoughtNumber": 7, "totalThoughts": 9}),
        ({"nextThoughtNeeded": " NO "}, {"nextThoughtNeeded": False}),
        ({"nextThoughtNeeded": "None", "thoughtNumber": "NULL"}, {"nextThoughtNeeded": True, "thoughtNumber": 2}),
        ({"totalThoughts": 0}, {"totalThoughts": 2, "nextThoughtNeeded": True}),
        ({"totalThoughts": 2, "needsMoreThoughts": "yes"}, {"totalThoughts": 3, "needsMoreThoughts": True}),
        ({"isRevision": True, "revisesThought": 0}, {"isRevision": True, "revisesThought": None}),
        ({"branchId": 7}, {"branch": "7"}),
        ({"branchId": None, "branchFromThought": 1}, {"branch": "from-1"}),
        ({"branchId": "None", "branchFromThought": 1}, {"branch": "main", "branchFromThought": None}),
        ({"branchId": "", "branch_id": "cache"}, {"branch": "cache"}),
        ({"thoughtNumber": 3, "thought_number": "3"}, {"thoughtNumber": 3}),
        ({"thought": "null"}, {"thought": "null"}),
    ],
)
def test_other_spellings_follow_the_same_rules(api, sent, stored):
    session, response = send(api, {"thought": "Read the plan.", **sent})
    ok(response)
    assert {field: api.thoughts(session)[1].get(field) for field in stored} == stored


@pytest.mark.parametrize(
    "sent",
    [
        {"thoughtNumber": "2.5"},
        {"thoughtNumber": "²"},
        {"thoughtNumber": "1_0"},
        {"thoughtNumber": 10**30},
        {"thoughtNumber": [2]},
        {"thoughtNumber": 2, "thought_number": 3},
        {"isRevision": 2},
        {"isRevision": []},
        {"branchId": "b" * 101},
        {"branchId": True},
        {"sessionId": "s" * 201},
        {"thought": 42},
    ],
)
def test_what_is_unclear_is_refused_by_name(api, sent):
    _, response = send(api, {"thought": "Read the plan.", **sent})
    assert response.status_code == 400
    assert response.json()["errors"][0]["path"] == [next(iter(sent))]


def test_every_bad_field_is_named_as_published(api):
    _, response = send(api, {"thought": " ", "thought_number": -1, "is_revision": "perhaps"})
    assert {error["path"][0]: error["message"] for error in response.json()["errors"]} == {
        "thought": "Thought cannot be empty",
        "thoughtNumber": "thoughtNumber must be a whole number from 0 up",
        "isRevision": "isRevision must be true or false",
    }


def test_a_scope_in_the_body_of_a_thought_gets_a_warning_that_says_where_it_goes(api):
    (warning,) = api.add(api.start(), "Check the cache.", scope="shop")["warnings"]
    assert "?scope=" in warning
