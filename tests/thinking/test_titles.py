import random
import re

import pytest

from benchmarks.rig.real_texts import real_thought
from thoughtline.thinking.title import default_title


@pytest.mark.parametrize(
    ("thought", "title"),
    [
        ("Why is the report slow?\nIt joins twice.", "Why is the report slow?"),
        (
            "## Analysis\n\nThe **cache** is `stale_after` *two* [days](https://example.com).",
            "The cache is stale_after two days.",
        ),
        ("# Move the billing job to a queue", "Move the billing job to a queue"),
        ("Let me think step by step.\n\n1. Find the slow query\n2. Fix it", "Find the slow query"),
        ("The user is asking me to fix the login form.", "Fix the login form."),
        ("The user wants to know why getUser fails", "Know why getUser fails"),
        ("The user table has no index.", "The user table has no index."),
        ("**Problem:**\n- Orders are billed twice", "Orders are billed twice"),
        (
            "```py\nx = 1\n```\nThis sets `__init__` and 2 * 3 * 4 in snake_case_name.",
            "This sets __init__ and 2 * 3 * 4 in snake_case_name.",
        ),
        ("**Call `f(*args)` twice**", "Call f(*args) twice"),
        ("> **An unclosed bold start", "An unclosed bold start"),
        ("```\nSELECT 1\n```", "SELECT 1"),
        ("  \r\nHi\r\n", "Hi"),
        ("用户要求我修复**登录表单**的问题。\n- 第一步", "修复登录表单的问题。"),
        ("让我分析一下这个问题。\n\n1.缓存返回旧数据", "缓存返回旧数据"),
        ("x" * 100, "x" * 79 + "…"),
        ("缓存" * 37 + "PostgreSQL 连接池", "缓存" * 37 + "…"),
    ],
)
def test_a_title_is_the_first_line_that_says_something(thought, title):
    assert default_title(thought) == title


@pytest.mark.parametrize("language", ["English", "Chinese"])
def test_titles_of_real_looking_thoughts_hold_no_mark_line_break_or_half_word(language):
    rng = random.Random(1)
    for _ in range(1000):
        thought = real_thought(rng, language, is_first=True)
        title = default_title(thought)
        assert 0 < len(title) <= 80
        assert not re.search(r"\*\S|\S\*|[`#\n]|^(-|\d\.) ", title), title
        if title.endswith("…"):
            plain = re.sub(r"\*\*|`", "", thought).lower()
            after = plain[plain.index(title[:-1].lower()) + len(title) - 1]
            assert not (after.isalnum() and title[-2].isalnum()), title
