"""Earlier sessions beside a first thought, a recall and a search. All but the `system` tests go by words alone."""

import json

import pytest

from benchmarks.quality.related import PROBLEMS, dressed, rates
from tests.harness.api import ok
from tests.harness.commands import Operator
from tests.harness.memory import Scope, Team, node_with
from tests.harness.servers import wait_until
from thoughtline.settings import Settings

PROBLEM = "Checkout requests time out because the connection pool is exhausted."
AGAIN = "The connection pool is exhausted, and checkout requests time out."
CONCLUSION = "Release the connection before the payment call."


@pytest.fixture
def scope(api):
    return Scope(api)


@pytest.fixture(scope="module")
def team():
    with Team() as started:
        yield started


def eventually(scope, cue, ids):
    """A busy worker offers nothing, so one empty answer proves nothing."""
    wait_until(lambda: [each["sessionId"] for each in scope.related(cue)] == ids, f"the sessions {ids}")


def test_a_first_thought_is_offered_the_conclusion_of_the_same_problem_in_its_own_scope(api, scope):
    Scope(api).conclude(PROBLEM, "This is another project.")
    scope.conclude("The checkout page shows the wrong shipping price.", "Fix the table.")
    id = scope.conclude(PROBLEM, CONCLUSION)

    (offer,) = scope.wait_for_offer(dressed(AGAIN), id)

    assert offer.pop("date").endswith("Z")
    assert offer == {"sessionId": id, "title": PROBLEM, "status": "completed", "conclusion": CONCLUSION}


def test_a_first_thought_gets_two_offers_in_700_characters(scope):
    ids = [scope.conclude(f'{PROBLEM} "{n}" ' * 5, '"Quoted" and long. ' * 50) for n in range(3)]

    offers = scope.wait_for_offer(AGAIN, ids[-1])

    assert len(offers) == 2
    assert len(json.dumps(offers, ensure_ascii=False)) <= 700


def test_an_offer_follows_its_session_from_unfinished_to_concluded_to_deleted(api, other_api, scope):
    cue, elsewhere = "where did I stop on the connection pool", Scope(other_api, scope.name)
    id = scope.conclude(PROBLEM)
    api.add(id, "Next, look at the payment call.", nextThoughtNeeded=True)
    eventually(elsewhere, cue, [id])
    wait_until(
        lambda: [each.get("lastThought") for each in elsewhere.related(cue)] == ["Next, look at the payment call."],
        "it",
    )

    api.add(id, "The zeppelin module leaks.", nextThoughtNeeded=False)
    eventually(elsewhere, "zeppelin module", [id])

    other = scope.conclude(AGAIN, CONCLUSION)
    ok(api.delete(f"/api/sessions/{id}"))
    eventually(elsewhere, cue, [other])


def test_a_private_session_is_offered_to_others_only_while_it_is_shared(team):
    members = team.members()
    common, private = members.bot.conclude(AGAIN, "Shared."), members.ada.conclude(PROBLEM, CONCLUSION)
    eventually(members.admin, "connection pool", [private, common])
    eventually(members.ben, "connection pool", [common])

    for shared, seen in ((True, [private, common]), (False, [common])):
        ok(members.ada.api.patch(f"/api/sessions/{private}", json={"shared": shared}))
        eventually(members.ben, "connection pool", seen)

    with team.redis.client() as client:
        gist = lambda: client.hget(f"tl:{{{members.tenant}}}:session:{private}", "gist")  # noqa: E731
        wait_until(gist, "the gist")
        assert private.encode() not in gist()  # A gist names its session, unless it is encrypted.


def test_an_imported_session_is_found_although_it_is_older_than_the_index(team):
    source, target, operator = team.members(), team.members(), Operator(team.redis.url, **team.settings)
    id = source.bot.conclude(PROBLEM, CONCLUSION)
    eventually(target.bot, "zeppelin", [target.bot.conclude("The zeppelin leaks.", "Patch it.")])

    operator.run("import", "--tenant", target.tenant, input=operator.run("export", "--tenant", source.tenant))

    eventually(target.bot, "connection pool", [id])


@pytest.mark.system
def test_with_the_model_a_problem_in_other_words_is_found_and_near_misses_are_not():
    with node_with(Settings().embedding_model) as (_, api):
        scope = Scope(api)
        # The model cannot read this conclusion, so the problem alone gives the session its meaning.
        conclusion = "两百万个会话大约需要六个吉字节，所以选择八个吉字节的实例。"
        sizing = scope.conclude("How much memory will Redis need for two million sessions?", conclusion)
        eventually(scope, "redis capacity estimate", [sizing])
        # Nothing is left of this text beyond the words that it shares with its session.
        scope.wait_for_offer(PROBLEM, scope.conclude(f"{PROBLEM} It began on Monday, with the sale.", CONCLUSION))

        found, offers = rates(scope, PROBLEMS["lines, tuning"][:40], dressed)

    # The margins leave room for a busy machine, on which a first thought may get no offer in time.
    assert found >= 10
    assert found >= 0.7 * offers
