"""Thoughts that were sent at once form one task, in whatever order they arrive."""

import itertools
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.harness.api import ok
from thoughtline.store.sessions import codec
from thoughtline.store.vault import Vault
from thoughtline.thinking.numbers import Numbers


@pytest.fixture
def think(api, other_api):
    """Sends a thought of a task under one name, through the two nodes in turn, and gives its session."""
    name, nodes = uuid.uuid4().hex, itertools.cycle([api, other_api])

    def send(task, number, total=4, **more):
        body = {"thought": f"{task} {number}", "thoughtNumber": number, "totalThoughts": total, "sessionId": name}
        return ok(next(nodes).post("/think", json=body | more))["sessionId"]

    return send


def texts(api, session):
    return [each["thought"] for each in api.thoughts(session)]


@pytest.mark.parametrize("length_before", [4, 6])
def test_all_24_orders_after_a_finished_task_give_one_completed_session(api, think, length_before):
    for task, order in enumerate(itertools.permutations([1, 2, 3, 4])):
        (before,) = {think(f"before {task}", number, length_before) for number in range(1, length_before + 1)}
        (session,) = {think(f"task {task}", number) for number in order}
        summary = api.summary(session)
        assert texts(api, session) == [f"task {task} {number}" for number in order]
        assert (summary["status"], summary["problem"], summary["title"]) == ("completed", *[f"task {task} 1"] * 2)
        assert (summary["lastThought"]["thoughtNumber"], summary["nextThoughtNumber"]) == (4, 5)
        assert summary["conclusion"] == f"task {task} 4"
        assert api.summary(before)["totalSteps"] == length_before


def test_thoughts_that_are_really_sent_at_once_form_one_task_each_time(api, think):
    with ThreadPoolExecutor(4) as threads:
        for task in range(30):
            (session,) = set(threads.map(think, [f"task {task}"] * 4, [1, 2, 3, 4]))
            assert (api.summary(session)["status"], len(texts(api, session))) == ("completed", 4)


def test_only_the_very_next_number_takes_a_finished_task_up_again(think):
    (first,) = {think("a", number, 2) for number in (1, 2)}
    assert think("a", 3, 3) == first
    assert think("b", 5, 5) != first


@pytest.mark.parametrize("more", [{"revisesThought": 1}, {"branchId": "side"}, {"branchFromThought": 1}])
def test_a_revision_or_a_side_branch_stays_in_the_finished_task(think, more):
    (session,) = {think("a", number, 3) for number in (1, 2, 3)}
    assert think("a", 2, 3) == session  # A retry.
    assert think("again", 2, 3, **more) == session


@pytest.mark.parametrize("order", [(2, 1, 1), (2, 1, 3, 4, 1)])
def test_a_retry_of_the_first_thought_is_stored_once(api, think, order):
    (session,) = {think("a", number) for number in order}
    assert texts(api, session) == [f"a {number}" for number in order[:-1]]


def test_a_finished_task_that_is_run_again_gets_a_session_of_its_own(api, think):
    (first,), (second,) = ({think("a", number) for number in (1, 2, 3, 4)} for _ in range(2))
    assert (first != second, texts(api, second)) == (True, texts(api, first))


def test_a_0_is_never_late_and_nothing_is_after_ten_seconds(think):
    assert think("a", 2) != think("b", 0)
    think("c", 4, 4)
    session = think("d", 3)
    time.sleep(10.1)
    assert think("e", 1) != session


@pytest.mark.parametrize("order", [(4, 1, 3, 2), (2, 4, 1, 3)])
def test_a_task_stays_whole_across_nodes_whose_clocks_disagree(redis, api, order):
    name, sessions = uuid.uuid4().hex, set()
    with redis.client() as client:
        for number in order:
            body = {"thought": f"task {number}", "thoughtNumber": number, "totalThoughts": 4, "sessionId": name}
            sessions.add(session := ok(api.post("/think", json=body))["sessionId"])
            # As if a node that is two hours behind had stored it.
            key, vault = f"tl:{{default}}:session:{session}", Vault(())
            head = codec.open_head(vault, client.hget(key, "head"), key)
            head.updated_at -= timedelta(hours=2)
            client.hset(key, mapping={"head": codec.seal_head(vault, head, key), "version": uuid.uuid4().hex})
    assert (sessions, api.summary(session)["status"]) == ({session}, "completed")


def test_equal_unnumbered_thoughts_under_new_idempotency_keys_are_all_stored(api):
    session = api.start()
    for key in [uuid.uuid4().hex for _ in range(3)] * 2:
        ok(api.post(f"/api/sessions/{session}/thoughts", json={"thought": "Poll."}, headers={"idempotency-key": key}))
    assert texts(api, session)[1:] == ["Poll."] * 3


@given(st.lists(st.integers(0, 40)))
def test_the_gaps_of_a_trunk_are_the_numbers_that_it_lacks(sent):
    numbers = Numbers()
    for number in sent:
        numbers = numbers.adding(number)
    assert {number for number in range(50) if numbers.is_gap(number)} == set(range(1, max(sent, default=0))) - set(sent)
