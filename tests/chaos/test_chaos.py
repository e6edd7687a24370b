import pytest

from tests.chaos import faults, partitions
from tests.chaos.checker import EXCUSED, check
from tests.chaos.driver import Plan, run
from tests.chaos.ledger import Answer, Burst, Ledger, Sighting, Span, Stretch, Subscriber

ANSWERS = [Answer("task", "writer", text, "session", step) for step, text in enumerate("abc", 1)]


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


def filed(*sessions, **fields):
    """Each session is a text, in which a letter is a thought of the task of that name."""
    stored = {
        f"s{at}": [(step, f"{task}{at}{step}") for step, task in enumerate(each, 1)] for at, each in enumerate(sessions)
    }
    answers = [Answer(text[0], text[0], text, id, None) for id, thoughts in stored.items() for _, text in thoughts]
    return {breach.kind for breach in check(Ledger(answers, **fields), {"tenant": stored})}


def test_the_checker_finds_a_thought_in_the_wrong_task():
    assert filed("aa", "bb") == set()
    assert filed("aab", "b") == filed("aabb") == filed("a", "a") == filed("aa", unfinished={"s0"}) == {"misfiled"}
    assert filed("a", "a", bursts=[Burst(Span(0, 9, "a"))]) == {"misfiled"}
    assert filed("a", "a", bursts=[Burst(Span(0, 11, "a"))]) == set()
    assert filed("a", "a", bursts=[Burst(Span(0, 9, "a"), is_keyed=False, resent_first="a01")]) == {"misfiled"}


@pytest.mark.parametrize(("resent_first", "kinds"), [("1", {EXCUSED}), (None, {"doubled", "misfiled"})])
def test_the_checker_excuses_a_doubled_first_thought_only_if_it_was_sent_again_without_a_key(resent_first, kinds):
    answers = [Answer("task", "task", text, session, None) for text, session in [("1", "rerun"), ("2", "run")]]
    ledger = Ledger(answers, bursts=[Burst(Span(0, 9, "task"), resent_first is None, resent_first)])
    stored = {"tenant": {"run": [(1, "1"), (2, "2")], "rerun": [(1, "1")]}}
    assert {breach.kind for breach in check(ledger, stored)} == kinds


@pytest.mark.parametrize(
    ("refusal", "fault", "is_excused"),
    [
        (Span(1, 2, "UNAVAILABLE"), "kill_redis", True),
        (Span(6, 7, "UNAVAILABLE"), "kill_redis", False),
        (Span(1, 2, "QUOTA_EXCEEDED"), "fill_memory", True),
        (Span(1, 2, "QUOTA_EXCEEDED"), "kill_redis", False),
    ],
)
def test_the_checker_excuses_a_calm_tenants_refusal_only_by_a_fault_that_explains_it(refusal, fault, is_excused):
    assert filed(refusals=[refusal], faults=[Span(0, 5, fault)]) == (set() if is_excused else {"calm tenant refused"})


def short_run(setup, kinds, **options):
    """Each kind comes up once, if there are as many of Redis and the network as of nodes, or none of nodes."""
    for kind in kinds:
        if reason := faults.lacking(kind):
            pytest.skip(reason)
    return run(Plan(setup, len(kinds), tenants=40, only=[each.__name__ for each in kinds], **options))


@pytest.mark.system
@pytest.mark.parametrize(
    ("setup", "kinds"),
    [
        ("single", [faults.kill_redis, faults.fill_memory, faults.kill_node, faults.restart_proxy]),
        ("single", [faults.jump_redis_clock, faults.jump_node_clock]),
        ("sentinel", [faults.lose_primary, faults.force_failover, faults.kill_node, faults.pause_node]),
        ("sentinel", [partitions.split_brain, partitions.split_brain_behind_nodes, faults.cut_off_after_failover]),
        ("cluster", [faults.lose_primary, faults.move_slot, faults.restart_node, faults.restart_proxy]),
        ("cluster", [partitions.split_brain, partitions.split_brain_behind_nodes]),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0].__name__,
)
def test_a_short_chaos_run_finds_nothing(setup, kinds):
    ledger, breaches = short_run(setup, kinds)
    assert [breach for breach in breaches if breach.kind != EXCUSED] == []
    assert {fault.what for fault in ledger.faults} == {kind.__name__ for kind in kinds}


@pytest.mark.system
@pytest.mark.parametrize(("without", "kind"), [("replicas", faults.lose_primary), ("quorum", partitions.split_brain)])
def test_without_a_safeguard_a_chaos_run_finds_lost_thoughts(without, kind):
    _, breaches = short_run("sentinel", [kind], without=without)
    assert "lost" in {breach.kind for breach in breaches}
