from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.quality.reasoning import TRACES, rows, session_findings, tally
from tests.harness.api import Api
from tests.harness.servers import Node

LONGEST = 256 * 1024


def analyze(api, *steps, **arguments):
    return api.tool("analyze_reasoning", reasoning_steps=list(steps) or None, **arguments)["content"]


def found(analysis):
    return [(finding["kind"], finding["step"]) for finding in analysis["findings"]]


def test_each_kind_is_found_precisely_in_the_development_traces(api):
    counts = tally(rows(TRACES / "development.jsonl"), lambda steps: session_findings(api, steps))
    assert len(counts["labels"]) == 12
    assert counts["right"] == counts["findings"]
    assert all(counts["caught"][kind] >= 0.6 * labels for kind, labels in counts["labels"].items())


def test_scores_follow_their_formulas(api):
    steps = [
        {"content": "The log shows 17 * 3 = 54 retries.", "confidence": 0.9, "alternatives": ["a timeout"]},
        {"content": "Everyone uses backoff, so it must be the best.", "confidence": "1"},
    ]
    analysis = analyze(api, *steps)
    assert found(analysis) == [("arithmetic", 1), ("appeal_to_popularity", 2)]
    assert analysis["detected_biases"] == ["appeal_to_popularity"]
    assert analysis["reasoning_quality"] == {"logical_consistency": 0.5, "evidence_support": 0.4, "completeness": 0.33}
    assert analysis["coherence_score"] == round(0.5 * 0.8 * (0.2 + 0.3 + 0.3 * 0.4 + 0.2 / 3), 2)
    assert "0.95, is higher than the text supports" in analysis["confidence_assessment"]
    assert analysis["suggested_improvements"] == [
        "Mend the arithmetic in step 1.",
        "Mend the appeal to popularity in step 2.",
    ]


def decision(api, verdict):
    session = api.start("We need a queue for 400 jobs a second.")
    api.add(session, "Kafka needs 3 * 240 = 620 dollars a month.", branchId="kafka", branchFromThought=1)
    api.add(session, "SQS measured 900 jobs a second in a test.", branchId="sqs", branchFromThought=1)
    api.add(session, verdict, branchId="main", nextThoughtNeeded=False)
    return analyze(api, sessionId=session)


def test_a_slip_counts_on_the_branch_that_is_chosen_and_not_on_one_that_is_rejected(api):
    rejected = decision(api, "Choose SQS over Kafka, because it needs no servers.")
    chosen = decision(api, "Choose Kafka over SQS, because it keeps the order.")
    assert found(rejected) == found(chosen) == [("arithmetic", 2)]
    assert (rejected["coherence_score"], rejected["suggested_improvements"]) == (1, [])
    assert (chosen["coherence_score"], chosen["suggested_improvements"]) == (0.5, ["Mend the arithmetic in step 2."])


def test_filler_scores_badly_whatever_its_cue_words(api):
    analysis = analyze(
        api,
        "Step 1: Let me think about this problem carefully.",
        "Step 2: Given the evidence, there are several options to consider.",
        "Consideration 3: I should check everything, because it is important.",
        "Step 4: Therefore, in conclusion, this is a good approach.",
    )
    assert analysis["coherence_score"] == 0.2
    assert [line.split(".")[0] for line in analysis["suggested_improvements"]] == ["Most steps say nothing specific"]


@pytest.mark.parametrize(
    "steps",
    [
        ["Logins fail after 10 minutes.", "The token is renewed in `refresh()`.", "So the root cause is the clock."],
        ["We need a job queue.", "Kafka needs a cluster.", "SQS is managed and fits our volume.", "So we use SQS."],
        ["登录在重启之后失败。", "令牌只保存在内存里。", "所以要把令牌写进数据库。"],
        ["La connexion échoue après un redémarrage.", "Le jeton reste en mémoire.", "Il faut donc le stocker."],
    ],
)
def test_no_advice_rests_on_words_that_are_missing_or_cannot_be_read(api, steps):
    analysis = analyze(api, *steps)
    assert analysis["suggested_improvements"] == []
    assert analysis["coherence_score"] >= 0.55


def test_only_an_unfinished_session_is_told_to_conclude(api):
    session = api.start("The export takes 40 s.")
    assert analyze(api, sessionId=session)["suggested_improvements"] == ["State a conclusion."]
    api.tool("complete_thinking_session", sessionId=session)
    assert analyze(api, sessionId=session)["suggested_improvements"] == []


def test_the_same_steps_get_the_same_answer_on_any_node(api, other_api):
    steps = ["The limit is 2 minutes.", "So 3 m * 2 hours / 5 min = 7 km.", "Since the limit is 90 s, we stop."]
    assert analyze(api, *steps) == analyze(other_api, *steps)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["Let A = 5 and B = -3.", "Then A - B = 5 - 3 = 2."], [("arithmetic", 2)]),
        (["Let A = 5 and B = -3.", "Then A - B = 5 + 3 = 8."], []),
        (["Try x = 1 and y = 2.", "Try x = 4.", "Then x + y = 6."], []),
        (["The server has 16 GB of RAM.", "The server has 32 GB of RAM."], [("contradiction", 2)]),
        (["The timeout is 2 minutes.", "The timeout is 120 seconds."], []),
        (["The cache is enabled.", "The cache is disabled."], [("contradiction", 2)]),
        (["The deadline is Friday.", "Since the deadline is Monday, we rest."], [("contradiction", 2)]),
        (["At noon the load is 2 and the disk is busy.", "At night the load is 1 and the disk is not busy."], []),
        (["The build is green.", "I pushed the commit.", "The build is not green."], []),
        (["The balance is $100.", "She withdraws $30.", "The balance is $70."], []),
        (["We have spent the budget, so we must finish by Friday."], []),
        (["Day 1 - 5 + 3 = 8 pages.", "Day 2 - 8 * 2 = 16 pages."], []),
        (["The limit is 10.", "Actually, the limit is 20."], []),
        (["The queue depth is 10.", "The queue depth is 20.", "The queue depth is 30."], []),
        (["We need 17 * 3 = 54 workers.", "Correction to step 1: we need 51 workers."], []),
        (["It costs $40.", "Step 1 was wrong: it costs $65.", "So I ask for $40."], [("stale_conclusion", 3)]),
        (["La limite est de 10.", "Tout le monde le sait.", "Donc 1,5 + 2 = 4."], [("arithmetic", 3)]),
        (["缓存在重启之后仍然返回旧的数据。"] * 3, [("circling", 3)]),
        (["Ann has red, Bo has blue.", "Ann has blue, Bo has red.", "Ann has red, Bo has blue."], []),
        (["The order is ant, bee, cat.", "The order is bee, ant, cat.", "The order is bee, cat, ant."], []),
        (["The open brackets are ( [", "The open brackets are ( [ [", "The open brackets are ("], []),
        (["push; depth: one", "pop; depth: zero"] * 4, []),
        ([f"Left to do: {'api auth cache docs login queue'[cut:]}" for cut in (0, 4, 9)], []),
        (["It is cheap, but it is slow.", "It is slow, but it is cheap.", "It is cheap, but slow."], [("circling", 3)]),
        (["Plan it.", "Estimate: 5 days in total.\n- API: 3 days\n- UI: 3 days"], [("arithmetic", 2)]),
        ([f"Try this:\n```\nretry({number})\n```" for number in range(4)], []),
    ],
)
def test_given_steps(api, steps, expected):
    analysis = analyze(api, *steps)
    assert found(analysis) == expected
    assert all(finding["quote"] in steps[finding["step"] - 1] for finding in analysis["findings"])


def test_a_revision_mends_a_wrong_sum_and_excuses_a_changed_value(api):
    steps = [
        "The limit is 10, so 10 * 3 = 40.",
        "Plan the batches.",
        {"thought": "The limit is 20.", "revisesThought": 1},
    ]
    assert session_findings(api, steps) == set()


def test_branches_may_disagree_with_each_other(api):
    steps = [
        "Pick a pool size.",
        {"thought": "The pool size is 10. That is too small.", "branchId": "small", "branchFromThought": 1},
        {"thought": "The pool size is 50.", "branchId": "large", "branchFromThought": 1},
    ]
    assert session_findings(api, steps) == set()


def test_a_branch_is_open_only_once_the_session_is_completed(api):
    session = api.start("Search is slow.")
    api.add(session, "Perhaps a cluster would help.", branchId="cluster", branchFromThought=1)
    api.add(session, "An index brings it to 40 ms.")
    assert found(analyze(api, sessionId=session)) == []
    api.tool("complete_thinking_session", sessionId=session)
    assert found(analyze(api, session_id=session)) == [("open_branch", 2)]


def test_a_long_loop_is_reported_once(api):
    assert found(analyze(api, *["Now I am ready to write the final answer."] * 1039)) == [("circling", 3)]


def test_findings_past_ten_of_a_kind_are_only_counted(api):
    analysis = analyze(api, *(f"{number} + 1 = 99" for number in range(1, 26)))
    assert found(analysis) == [("arithmetic", step) for step in range(1, 11)]
    assert analysis["omitted_findings"] == 15


@pytest.mark.parametrize(
    "steps",
    [
        "2 + 2 = 5",
        '["2 + 2 = 5"]',
        [{"Content": "2 + 2 = 5", "type": "Inference", "confidence": "0.5", "alternatives": [{"content": "4"}]}],
    ],
)
def test_steps_are_read_as_models_send_them(api, steps):
    assert found(api.tool("analyze_reasoning", reasoningSteps=steps)["content"]) == [("arithmetic", 1)]


@pytest.mark.parametrize(
    "text",
    [
        "1. We have 17 boxes.\n2. Each holds 3.\n3. So 17 * 3 = 54.",
        "My plan:\r\n1) Count:\r\n   1) red\r\n   2) blue\r\n   3) green\r\n2) Each holds 3.\r\n3) 17 * 3 = 54",
        "## Step 1\nWe have 17 boxes.\n\nAll are full.\n## Step 2\nEach holds 3.\n## Step 3\nSo 17 * 3 = 54.",
        "**Step 1:** We have 17 boxes.\n**Step 2:** Each holds 3.\n**Step 3:** So 17 * 3 = 54.",
        "1. We have 17 boxes. 2. Each holds 3. 3. So 17 * 3 = 54.",
        "- We have 17 boxes,\n  all full.\n- Each holds 3.\n- 17 * 3 = 54",
        "We have 17 boxes.\nAll are full.\n\nEach holds 3.\n\nSo 17 * 3 = 54.\n",
        "We have 17 boxes.\n```\n1. red\n\n2. blue\n```\nEach holds 3.\nSo 17 * 3\n= 54.",
    ],
)
def test_one_text_is_cut_into_the_steps_that_its_layout_shows(api, text):
    assert found(api.tool("analyze_reasoning", reasoning_steps=text)["content"]) == [("arithmetic", 3)]


def test_an_item_of_a_list_stays_one_step(api):
    assert found(analyze(api, "1. We have 17 boxes.\n2. So 17 * 3 = 54.")) == [("arithmetic", 1)]


@pytest.mark.parametrize(
    ("arguments", "parameter"),
    [
        ({}, "reasoning_steps"),
        ({"reasoning_steps": []}, "reasoning_steps"),
        ({"reasoning_steps": ["Fine.", " "]}, "reasoning_steps.1.content"),
        ({"reasoning_steps": [{"content": "Fine.", "confidence": 85}]}, "reasoning_steps.0.confidence"),
        ({"reasoning_steps": ["x" * (LONGEST + 1)]}, "reasoning_steps"),
        ({"sessionId": "never used"}, "sessionId"),
    ],
)
def test_bad_arguments_are_named(api, arguments, parameter):
    response = api.post("/api/tools/analyze_reasoning", json=arguments)
    assert 400 <= response.status_code < 500
    assert response.json()["error"]["details"]["parameter"] == parameter


@pytest.mark.parametrize(
    "step",
    [
        "9**9**9 = 1",
        "(" * 1000 + "1 + 1" + ")" * 1000 + " = 2",
        "9" * 5000 + " + 1 = 2",
        "1e99 * 1e99 * 1e99 * 1e99 = 1",
        "1+" * (LONGEST // 2),
        "word " * (LONGEST // 5),
    ],
    ids=lambda step: step[:12],
)
def test_outsize_input_is_answered_and_later_steps_are_still_checked(api, step):
    assert found(analyze(api, step, "2 + 2 = 5")) == [("arithmetic", 2)]


def test_the_end_of_a_long_step_is_checked(api):
    assert found(analyze(api, "Some words. " * 20_000 + "So 2 + 2 = 5.")) == [("arithmetic", 1)]


SLOW = ["1 + 1 = 3. " * 20_000] * 4


def test_the_time_limit_ends_an_analysis(redis):
    with Node(redis.url, COGNITIVE_TIMEOUT_MS="50") as node, Api(node.url) as api:
        answer = api.post("/api/tools/analyze_reasoning", json={"reasoning_steps": SLOW}).json()
        assert (answer["content"], answer["error"]["code"]) == (None, "TIMEOUT")


def test_other_requests_go_on_during_an_analysis(redis):
    with ThreadPoolExecutor(1) as thread, Node(redis.url) as node, Api(node.url) as api, Api(node.url) as other:
        session = api.start()
        analysis = thread.submit(analyze, other, *SLOW)
        for number in range(100):
            api.add(session, f"Thought {number}.")
        assert not analysis.done()
        node.kill()
