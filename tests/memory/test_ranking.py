"""Recall on words alone. test_models.py has what an embedding model adds."""

from datetime import datetime

import pytest


def on(day, minute=0):
    return {"timestamp": int(datetime.fromisoformat(f"{day}T12:{minute:02}Z").timestamp() * 1000)}


@pytest.mark.parametrize(
    ("content", "cue"),
    [
        ("getUserById skips deleted rows", "user by id"),
        ("getUserById skips deleted rows", "get_user_by_id"),
        ("Filter on tenant_id first", "tenantId"),
        ("parseHTTPResponse is strict", "http response"),
        ("See src/billing/invoice_writer.py", "invoice writer"),
        ("We bought two monitors", "buying a monitor"),
        ("Met at the Café Zürich", "cafe zurich"),
        ("ＡＰＩ limits doubled", "api"),
        ("数据库连接池的大小是二十", "连接池"),
        ("我的猫很可爱", "猫"),
        ("バックアップは毎晩実行します", "バックアップ"),
        ("ฐานข้อมูลช้ามาก", "ฐานข้อมูล"),
        ("सूची खाली होने पर त्रुटि आती है", "त्रुटि"),
        ("Очередь растёт", "очередь"),
        ("Резервные копии хранятся в облаке тридцать дней.", "где хранится резервная копия"),
        ("Les données sont sauvegardées dans le nuage.", "sauvegarde des donnees"),
        ("Die Rechnungen werden im Archiv gespeichert.", "Rechnung speichern"),
    ],
)
def test_a_cue_finds_its_note_and_no_other(scope, content, cue):
    scope.remember("The kettle is broken")
    id = scope.remember(content)
    scope.remember("Parking costs more now")

    assert scope.ids(cue) == [id]
    assert scope.ids("volcanoes of Iceland") == []


def test_words_whose_codes_share_their_low_16_bits_are_told_apart(scope):
    program, report = scope.remember("The program crashed"), scope.remember("The report is late")

    assert scope.ids("program") == [program]
    assert scope.ids("report") == [report]
    assert set(scope.ids("program report", threshold=0)) == {program, report}


def test_a_word_at_the_end_of_a_long_document_is_found(scope):
    for n in range(5):
        scope.remember(f"Short note {n}")
    id = scope.remember(" ".join(f"line{n}" for n in range(20_000)) + " zeppelin")

    assert scope.ids("zeppelin") == [id]


def test_a_word_that_every_memory_has_finds_them_all(scope):
    for n in range(30):
        scope.remember(f"Deployed build {n}")

    assert scope.call("recall", cue="deploy")["total_found"] == 30


def test_the_answer_to_a_question_comes_with_it_unless_a_pause_parts_them(scope):
    question = scope.remember("What is the wifi password?", context=on("2024-03-01"))
    answer = scope.remember("It is hunter2.", context=on("2024-03-01", 1))
    scope.remember("Who changed the wifi password?", context=on("2024-03-02"))
    days_later = scope.remember("Lunch was good.", context=on("2024-03-05"))

    found = {memory["memory_id"]: memory for memory in scope.recall("wifi password")}

    assert question in found[answer]["associations"]
    assert days_later not in found


def test_a_name_in_the_cue_prefers_what_that_person_said(scope):
    by_ada = scope.remember("Ada: Ben, I adopted a dog.", context=on("2024-01-01"))
    by_ben = scope.remember("Ben: Ada, I adopted a cat.", context=on("2024-02-01"))
    for n in range(4):
        scope.remember(f"{('Ada', 'Ben')[n % 2]}: Good morning {n}.", context=on("2024-03-01", n))

    assert scope.ids("What did Ada adopt?")[0] == by_ada
    assert scope.ids("what did ben adopt")[0] == by_ben


@pytest.mark.parametrize(
    "when",
    [
        "on 29 February 2024",
        "on Feb 29th",
        "on 2024-02-29",
        "in February",
        "in 2024/02",
        "last month",
        "two weeks ago",
    ],
)
def test_a_date_in_the_cue_picks_among_like_episodes(scope, when):
    days = ("2023-06-10", "2024-02-29", "2024-03-14")
    ids = [scope.remember("The release slipped", context=on(day)) for day in days]

    assert scope.ids(f"release {when}", context=on("2024-03-15"))[0] == ids[1]


def test_a_date_is_a_cue_by_itself_but_makes_no_other_topic_match(scope):
    id = scope.remember("Patched the router", context=on("2024-03-14"))
    scope.remember("Ordered cables", context=on("2024-01-02"))

    assert scope.ids("what happened yesterday?", context=on("2024-03-15")) == [id]
    assert scope.ids("football scores yesterday", context=on("2024-03-15")) == []


@pytest.mark.parametrize("cue", ["router 2024-13-45", "router on 31 June", "router 99 years ago", "router next year"])
@pytest.mark.parametrize("day", ["1970-01-02", "9999-12-31"])
def test_an_odd_date_does_no_harm(scope, cue, day):
    id = scope.remember("Patched the router", context=on(day))

    assert scope.ids(cue, threshold=0.01, context=on(day)) == [id]


def test_importance_and_recency_settle_ties_and_nothing_more(scope):
    def fact(content, day, importance):
        return scope.remember(content, type="semantic", importance=importance, context=on(day))

    exact = fact("Staging cache port alpha", "2020-01-01", 0)
    important = fact("Staging cache size beta", "2020-01-01", 1)
    recent = fact("Staging cache size gamma", "2024-01-01", 0.5)
    old = fact("Staging cache size delta", "2020-01-01", 0.5)

    assert scope.ids("staging cache port") == [exact, important, recent, old]


def test_activation_is_not_scaled_to_the_best_match(scope):
    scope.remember("The invoice job retries twice", type="semantic")

    full, partial = (scope.recall(cue, threshold=0)[0] for cue in ("invoice job", "invoice colour font margin logo"))

    assert full["activation"] > 0.8 > 0.3 > partial["activation"] > 0
    assert scope.ids("invoice job", threshold=full["activation"]) != []
    assert scope.ids("invoice job", threshold=full["activation"] + 0.001) == []


@pytest.mark.parametrize("name", ["C", "C++", "C#"])
def test_the_signs_in_a_name_count(scope, name):
    ids = {each: scope.remember(f"The driver is written in {each}.") for each in ("C#", "C++", "C")}

    assert scope.ids(name) == [ids[name]]


@pytest.mark.parametrize(
    ("cue", "ages"),
    [
        ("what did I save recently?", [0, 1, 5]),
        ("last 7 days", [0, 1, 5]),
        ("past 3 days", [0, 1]),
        ("what did we do yesterday?", [1]),
        ("what happened in the past month", [0, 1, 5, 20]),
        ("anything since 10 March?", [0, 1, 5]),
    ],
)
def test_a_span_of_time_lists_its_memories_newest_first(scope, cue, ages):
    today = on("2024-03-15")
    ids = {
        age: scope.remember(f"Patched router {age}", context={"timestamp": today["timestamp"] - age * 86_400_000})
        for age in (5, 0, 40, 1, 20)
    }

    assert scope.ids(cue, context=today) == [ids[age] for age in ages]


def test_a_note_takes_nothing_from_the_next_one_outside_a_dialogue(scope):
    texts = ["The invoice job fails. Can you look?", "I like the logo. Is it too red?", "Rent is due. Can I wait?"]
    ids = [scope.remember(text, context=on("2024-03-01", minute)) for minute, text in enumerate(texts)]

    assert scope.ids("invoice job", threshold=0) == ids[:1]
