import pytest

from tests.chaos import faults
from tests.chaos.checker import check
from tests.chaos.driver import Plan, run
from tests.chaos.ledger import Answer, Ledger, Sighting, Stretch, Subscriber

ANSWERS = [Answer("writer", text, "session", step) for step, text in enumerate("abc", 1)]


def found(stored="abc", stretches=((0, "abc"),)):
    """Each stretch is the steps that a subscriber had read, and the thoughts that it then saw."""
    seen = [
        Stretch({"session": read}, [Sighting("session", "abc".find(text) + 1 or 3, text) for text in texts])
        for read, texts in stretches
    ]
    ledger = Ledger(ANSWERS, [Subscriber("feed", "tenant", None, seen)] if stored == "abc" else [])
    return {breach.kind for breach in check(ledger, {"tenant": {"session": list(enumerate(stored, 1))}})}


@pytest.mark.parametrize(
    ("run_", "kinds"),
    [
        ({}, set()),
        ({"stretches": [(0, "abx"), (2, "bc")]}, set()),
        ({"stored": "ab"}, {"lost"}),
        ({"stored": "abcc"}, {"doubled"}),
        ({"stored": "acb"}, {"out of order"}),
        *(({"stretches": [(0, seen)]}, {"silent gap"}) for seen in ("ac", "bc", "ab", "abbc", "abx")),
        ({"stretches": [(0, "ac"), (3, "")]}, {"silent gap"}),
    ],
)
def test_the_checker_finds_each_kind_of_breach(run_, kinds):
    assert found(**run_) == kinds


@pytest.mark.system
@pytest.mark.parametrize(
    ("setup", "kinds"),
    [
        ("single", [faults.kill_redis, faults.kill_node, faults.drop_connections, faults.fill_memory]),
        ("sentinel", [faults.lose_primary, faults.force_failover, faults.kill_node]),
        ("cluster", [faults.lose_primary, faults.move_slot, faults.restart_node, faults.flush_scripts]),
    ],
)
def test_a_short_chaos_run_finds_nothing(setup, kinds):
    ledger, breaches = run(Plan(setup, len(kinds), 2000, only=[each.__name__ for each in kinds]))
    assert breaches == []
    assert ledger.counts["retries"]


@pytest.mark.system
def test_without_waiting_for_replicas_a_chaos_run_finds_lost_thoughts():
    _, breaches = run(Plan("sentinel", 2, 500, only=["lose_primary"], without="replicas"))
    assert "lost" in {breach.kind for breach in breaches}
