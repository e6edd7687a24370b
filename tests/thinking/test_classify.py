import pytest
from hypothesis import given
from hypothesis import strategies as st

from thoughtline.thinking.classify import HIGHLIGHT_CHARACTERS, classify, highlight


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Is the index used? Maybe.", "question"),
        ("The plan looks fine. Is the index used?", "question"),
        ("**Why does** it fail", "question"),
        ("Est-ce le cache ?", "question"),
        ("索引被使用了吗？", "question"),
        ("What I need is a smaller batch.", "analysis"),
        ("Whatever happens, retry.", "analysis"),
        ("I NOTICED a gap, maybe two.", "observation"),
        ("The API sees it. The API see-saws.", "analysis"),
        ("We observed a stall.", "observation"),
        ("我注意到重启之后缓存是空的。", "observation"),
        ("Two hypotheses need a test.", "hypothesis"),
        ("The pool is full. Maybe a worker leaks connections.", "hypothesis"),
        ("Step 4: Now let me verify the totals:\n- orders\n- refunds", "verification"),
        ("Good. Checking the plan against the limits.", "verification"),
        ("Vérifions le résultat.", "verification"),
        ("I realised that in reality it is slow.", "insight"),
        ("Aha!", "insight"),
        ("```python\nverify = True\n```\nMaybe this flag is ignored.", "hypothesis"),
        ("The Sahara is dry.", "analysis"),
        ("In conclusion, it is better.", "conclusion"),
        ("Conclusion: skip the fraud check.", "conclusion"),
        ("## Summary\n- Keep the index.", "conclusion"),
        ("The main conclusion stands.", "analysis"),
        ("Improving the cache.", "refinement"),
        ("I am thinking about it.", "reflection"),
        ("I think it is about time.", "analysis"),
        ("Reflecting on that.", "reflection"),
    ],
)
def test_the_opening_sentence_counts_most(text, kind):
    assert classify(text) == kind


@pytest.mark.parametrize(
    "text",
    [
        "Use `a ? b : c` and `a ?? b` with `user?.name`.",
        "The handler is short:\n```python\n# is this needed?\nMaybe = None\n```\nIt stays.",
        "The steps are:\n1. Maybe add an index\n2. Test it. Is it used?\n- Therefore check the plan",
        "test_data.py and tests/check.py hold the fixtures.",
        "check.py holds the fixtures.",
        "`npm test` runs `echo maybe later` first.",
        "The latest build passes its tests, which is better.",
        "The schema has three tables. Next I will check the second.",
        "步骤如下：\n1. 验证一下输入\n2、也许加缓存？",
        "| Case | Result |\n|---|---|\n| Is it cached? | Maybe |",
    ],
)
def test_code_paths_lists_and_stray_words_decide_nothing(text):
    assert classify(text) == "analysis"


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Let me check the plan once more, then ship it.", "conclusion"),
        ("1. Add the index\n2. Is it used? Check.", "conclusion"),
        ("就用第二个方案。", "conclusion"),
        ("Both work. Which do you prefer?", "question"),
    ],
)
def test_a_closing_thought_is_a_conclusion_unless_it_asks(text, kind):
    assert classify(text, closing=True) == kind


@pytest.mark.parametrize(
    ("text", "kind", "shown"),
    [
        ("It is full. I realize that retries leak. On to the fix.", "insight", "I realize that retries leak."),
        ("Aha! Each retry opens a connection.", "insight", "Aha! Each retry opens a connection."),
        ("The key insight is this:\n- retries leak", "insight", "The key insight is this:\n- retries leak"),
        ("I saw both.\n\nTherefore use `jsonb`. It is fast.", "conclusion", "Therefore use `jsonb`. It is fast."),
        ("Ship the index. It is cheap.", "conclusion", "Ship the index. It is cheap."),
    ],
)
def test_a_highlight_shows_the_sentence_that_earned_it(text, kind, shown):
    assert highlight(text, kind) == shown


def test_a_cut_highlight_ends_between_words_with_an_ellipsis():
    assert highlight("Ship the index " * 40, "conclusion").endswith((" Ship…", " the…", " index…"))


PIECES = ["Maybe", "Aha", "Therefore", " ", "\n", ".", "?", "`", "```", "- ", "**", "İ", "结论", "。", "word " * 70]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), st.booleans())
def test_a_highlight_is_a_short_part_of_any_thought(text, closing):
    shown = highlight(text, classify(text, closing))
    assert shown.removesuffix("…") in text
    assert len(shown) <= HIGHLIGHT_CHARACTERS
    assert bool(shown) == bool(text.strip())
