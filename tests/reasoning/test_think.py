import uuid

import pytest

from tests.harness.api import Api
from tests.harness.servers import Node, wait_until

PROBLEM = (
    "We need to cut the checkout latency to 200 ms. The budget is $5,000. It must ship by Friday. "
    "Should we add an index, cache the result or buy a larger server? I don't know how fast the table grows. "
    "Traffic is 1,200 * 60 requests."
)
MODES = ("balanced", "intuitive", "deliberative", "creative", "analytical")


@pytest.fixture
def scope():
    return {"session_id": uuid.uuid4().hex}


@pytest.fixture
def think(api, scope):
    def call(text=PROBLEM, context=(), **arguments):
        arguments = {"temperature": 0, "context": scope | dict(context)} | arguments
        return api.tool("think", input=text, **arguments)["content"]

    return call


def types(framed):
    return [step["type"] for step in framed["reasoning_path"]]


def part(framed, title):
    lines = dict(line.split(": ", 1) for line in framed["content"].splitlines() if ": " in line)
    return lines[title].split(" | ") if title in lines else []


@pytest.mark.parametrize("mode", MODES)
def test_nothing_of_the_input_is_quoted_back_but_its_sums(think, mode):
    framed = think(mode=mode, max_depth=20)
    assert part(framed, "Worked out") == ["1,200 * 60 = 72,000"]
    assert not [word for word in ("checkout", "5,000", "Friday", "index", "table") if word in str(framed)]


@pytest.mark.parametrize(
    ("text", "openings"),
    [
        ("The login page is broken.", ["What is the exact error", "When did it begin", "What makes it happen"]),
        ("Since the upgrade, login fails with a 502 when the name has an accent.", []),
        ("The export is too slow.", ["What is the figure now"]),
        ("The export is slow: it takes 40 s and should take 5 s.", []),
        ("Should I use Postgres or MongoDB for the ledger?", ["What must the choice meet"]),
        ("Should we rewrite the parser?", ["What is the alternative"]),
        ("We have a new office.", ["What result is wanted"]),
        ("What is 17 * 23?", []),
        ("登录页面有一个 bug，需要尽快处理。", []),
        (PROBLEM, []),
    ],
)
def test_what_a_problem_of_its_kind_leaves_out_is_asked(think, text, openings):
    questions = part(think(text), "Left out")
    assert len(questions) == len(openings)
    assert all(map(str.startswith, questions, openings))


@pytest.mark.parametrize(
    ("text", "results"),
    [
        ("What is 17 * 23?", ["17 * 23 = 391"]),
        ("what's 17x23", ["17x23 = 391"]),
        ("What is 15% of $1,240?", ["15% of $1,240 = $186"]),
        ("Calculate (3 + 4) / 3.", ["(3 + 4) / 3 = about 2.3333"]),
        ("How much is $80 - 25%?", ["$80 - 25% = $60"]),
        ("We store 10k * 3 GB in all.", ["10k * 3 GB = 30,000 GB"]),
        ("It costs $40/month * 12 in total.", ["$40/month * 12 = 480"]),
        ("What is 1 / 0?", ["1 / 0 divides by zero"]),
        ("What is 9**9**9?", []),
        ("It takes 2 hours + 30 minutes.", []),
        ("Solve 2x + 3 = 11.", []),
        ("We run 24/7 at 1920x1080 for 3-5 days from 2026-01-15; call 555-0100.", []),
        ("What is the best way to run 24/7?", []),
    ],
)
def test_arithmetic_is_worked_out(think, text, results):
    assert part(think(text), "Worked out") == results


@pytest.mark.parametrize(
    "text",
    [
        "Should I use Postgres or MongoDB for the ledger?",
        "Help me choose between renting and buying.",
        "Redis vs. Memcached",
        "Option A: rewrite it.\nOption B: patch it.",
    ],
)
def test_options_are_seen_in_their_usual_forms(think, text):
    assert "comparison" in types(think(text))


def test_each_mode_lays_out_other_steps(think):
    paths = {mode: types(think(mode=mode, max_depth=20)) for mode in MODES}
    assert len({tuple(path) for path in paths.values()}) == len(MODES)
    assert min(paths, key=lambda mode: len(paths[mode])) == "intuitive"
    assert paths["deliberative"].count("option") == 1
    assert paths["creative"].count("method") == 3
    assert "quantities" in paths["analytical"]


@pytest.mark.parametrize("depth", [1, 3, 10, 12])
def test_max_depth_bounds_the_path_and_keeps_its_conclusion(think, depth):
    path = types(think(mode="deliberative", max_depth=depth))
    assert (len(path), path[-1]) == (depth, "conclusion")


def test_temperature_zero_is_repeatable_and_a_higher_one_varies_the_methods(think):
    def paths(temperature):
        return {str(think(mode="creative", temperature=temperature)["reasoning_path"]) for _ in range(15)}

    assert len(paths(0)) == 1
    assert len(paths(2)) > 1


def test_tone_and_urgency_add_steps_unless_emotion_is_off(think):
    text = "This is urgent and I am so frustrated. Fix the login page."
    framed = think(text)
    assert framed["emotional_context"] == {
        "tone": "frustrated",
        "valence": -0.5,
        "urgency": 0.5,
        "cues": ["frustrated", "urgent"],
    }
    assert types(framed)[:2] == ["triage", "emotion"]
    plain = think(text, enable_emotion=False)
    assert plain["emotional_context"] is None
    assert types(plain) == types(framed)[2:]


def test_urgency_may_be_denied_or_given_in_the_context(think):
    assert think("This is not urgent.")["emotional_context"]["urgency"] == 0
    assert types(think("Fix the page.", context={"urgency": 0.9}))[0] == "triage"


def test_metacognition_checks_the_input_and_names_its_gaps(think):
    arguments = {
        "text": "Since the limit is 20, plan the batches.",
        "context": {"previous_thoughts": ["The limit is 10."]},
    }
    framed = think(**arguments)
    assert [(each["kind"], each["step"]) for each in framed["metacognition"]["findings"]] == [("contradiction", 2)]
    assert "options" in framed["metacognition"]["missing"]
    assert "metacognition" in types(framed)
    plain = think(**arguments, enable_metacognition=False)
    assert plain["metacognition"] is None
    assert "metacognition" not in types(plain)


def test_confidence_follows_what_the_input_states(think):
    assert think()["confidence"] == 0.8  # all four parts, and one unknown
    assert think("Hmm.")["confidence"] == 0.2


def test_memories_of_the_scope_are_recalled_and_no_others(api, think, scope):
    memory = "The checkout latency doubled when the index on the orders table was dropped."
    api.tool("remember", content=memory, context=scope)
    question = "Why is the checkout latency high?"
    assert part(think(question), "Remembered") == [memory]
    assert "memory" in types(think(question))
    assert part(think(question, context={"session_id": uuid.uuid4().hex}), "Remembered") == []


def test_an_earlier_session_about_the_same_thing_is_offered_with_its_conclusion(node):
    problem = "Size the Redis cluster for the invoice archive."
    with Api(node.url, params={"scope": uuid.uuid4().hex}) as api:
        earlier = api.start(problem)
        api.add(earlier, "Three shards of 8 GB hold the invoice archive.", nextThoughtNeeded=False)
        offers = []

        def is_offered():
            """A hint is left out when it takes too long, so a busy machine may need several tries."""
            framed = api.tool("think", input=problem)["content"]
            api.delete(f"/api/sessions/{framed['sessionId']}")
            offers.extend(framed.get("related", []))
            return offers

        wait_until(is_offered, "a related session")
        assert [(each["sessionId"], each["conclusion"][:12]) for each in offers] == [(earlier, "Three shards")]
        assert "related" not in api.tool("think", input="Choose a font for the wedding invitations.")["content"]


def test_a_session_is_opened_to_continue_in_and_no_name_moves(api, node):
    name = uuid.uuid4().hex
    with Api(node.url) as named:
        named.headers["x-session-id"] = name
        before = named.tool("sequential_thinking", thought="Another task.")["sessionId"]
        session = named.tool("think", input=PROBLEM)["content"]["sessionId"]
    assert api.summary(name)["sessionId"] == before != session
    assert api.add(session, "Start with the index.")["thoughtNumber"] == 2
    assert api.summary(session)["problem"] == PROBLEM


def test_settings_give_the_defaults(redis, think):
    settings = {
        "DEFAULT_MODE": "creative",
        "TEMPERATURE": "0",
        "ENABLE_EMOTION": "false",
        "ENABLE_METACOGNITION": "false",
    }
    with (
        Node(redis.url, **{f"COGNITIVE_{name}": value for name, value in settings.items()}) as node,
        Api(node.url) as api,
    ):
        framed = api.tool("think", input=PROBLEM, context={"session_id": uuid.uuid4().hex})["content"]
    expected = think(mode="creative", enable_emotion=False, enable_metacognition=False)
    assert framed | {"sessionId": ""} == expected | {"sessionId": ""}


@pytest.mark.parametrize("bad", [{"input": " "}, {"mode": "fast"}, {"max_depth": 21}, {"temperature": 3}])
def test_bad_arguments_are_named(api, bad):
    error = api.post("/api/tools/think", json={"input": PROBLEM} | bad).json()["error"]
    assert (error["code"], error["details"]["parameter"]) == ("INVALID_INPUT", *bad)
