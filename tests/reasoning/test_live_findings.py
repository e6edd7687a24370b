import pytest

LOOP = "I should carefully consider all of the requirements before proceeding with the implementation."


def test_a_wrong_sum_comes_back_with_its_thought_and_reads_back(api, other_api):
    session = api.start()
    (finding,) = api.add(session, "We need 17 * 3 = 54 workers.")["findings"]
    assert finding == {
        "kind": "arithmetic",
        "step": 2,
        "quote": "17 * 3 = 54",
        "message": "17 * 3 is 51, not 54. Correct it and what follows from it.",
    }
    assert [each.get("findings") for each in other_api.thoughts(session)] == [None, [finding]]


def test_circling_is_noticed_the_third_time_across_nodes(api, other_api):
    session = api.start()
    results = [
        node.add(session, f"Thought {number}: {LOOP}", thoughtNumber=number)
        for number, node in enumerate((api, other_api, api, other_api), 2)
    ]
    assert [[each["kind"] for each in result.get("findings", [])] for result in results] == [
        [],
        [],
        ["circling"],
        ["circling"],
    ]


@pytest.mark.parametrize(
    ("texts", "circles"),
    [
        (["Done."] * 3, True),
        (["( ; stack: (", ") ; stack: empty"] * 4, False),
        ([LOOP, "Fix the import.", LOOP, "Fix the rounding.", LOOP], False),
        ([text for number in range(5) for text in (LOOP, f"Aside {number}.")], True),
        (["It is the cache.", "It is the CDN."] * 3, True),
        (["Run the tests.", "Fix the import.", "Run the tests.", "Fix the rounding.", "Run the tests."], False),
        (
            [f"Batch {number} of the backfill finished with no errors, so I start the next." for number in range(5)],
            False,
        ),
    ],
)
def test_repeating_is_circling_only_without_progress(api, texts, circles):
    session = api.start()
    results = [api.add(session, text, thoughtNumber=number) for number, text in enumerate(texts, 2)]
    assert any("findings" in result for result in results) == circles
