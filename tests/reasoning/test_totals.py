import pytest

from thoughtline.reasoning import live

DAYS = "- Schema: 3 days\n- API: 3 days\n- Rollout: 2 days"


def findings(text):
    return live.check(text, 1, b"")[0]


def test_a_total_that_is_not_the_sum_of_its_list_is_quoted_with_the_sum():
    (finding,) = findings(f"Estimate: 5 days in total.\n{DAYS}")
    assert (finding.kind, finding.quote) == ("arithmetic", "Estimate: 5 days in total.")
    assert finding.message == "The items add up to 8 days, not 5 days: 3 + 3 + 2. Correct the total or the list."


@pytest.mark.parametrize(
    ("text", "right"),
    [
        (f"The work:\n{DAYS}\n\n**Total: 10 days**", "8 days"),
        (f"{DAYS}\n- Total: 9 days", "8 days"),
        (f"{DAYS}\n**TOTAL**: 9 days", "8 days"),
        (f"{DAYS}\nSo the total effort is 9 days.", "8 days"),
        (f"That makes 9 days total:\n{DAYS}", "8 days"),
        (f"I have read the ticket. It touches 4 services. Estimate: 5 days in total.\r\n\r\n{DAYS}", "8 days"),
        (f"Total: about 5 days\n{DAYS}", "8 days"),
        ("1. Phase 1 (3 weeks)\n   - design: 3 days\n2. Port 40 tables - 3 weeks\nTotal: 5 weeks", "6"),
        ("- Database: $1,200/month\n- Cache: $350/month\nTotal: $1,650/month", "$1550/month"),
        ("- 3 seats * $10 = $30\n- Support: $19.99\nTotal: $48.99", "$49.99"),
        ("- 12 unit tests\n- 5 browser tests\nThat is 19 tests in total.", "17"),
        ("- reads: 30\n- writes: 12\nTotal: 52", "42"),
        ("- Rollout:\n- Total: 9 days\n  - canary: 2 days\n  - fleet: 4 days", "6 days"),
        ("工期估算：\n1. 设计：3天\n2. 开发：5天\n3. 测试：2天\n总计：12天", "10"),
        ("- Conception : 3 jours\n- Tests : 4 jours\nSoit 9 jours au total.", "7"),
    ],
)  # fmt: skip
def test_totals_are_read_as_models_write_them(text, right):
    (finding,) = findings(text)
    assert finding.message.startswith(f"The items add up to {right}")
    assert finding.quote in text


@pytest.mark.parametrize(
    "text",
    [
        f"Estimate: 8 days in total.\n{DAYS}",
        f"{DAYS}\nTotal: about 9 days",
        f"{DAYS}\nTotal: 2 weeks",
        f"{DAYS}\nTotal: 8-10 days",
        f"{DAYS}\nTotal: 10 days with a buffer",
        f"{DAYS}\nTotal: 3 days",
        f"{DAYS}\nThe invoice total fell behind by 5 days.",
        f"{DAYS}\nTotal: 5 days. The first two run in parallel.",
        f"{DAYS}\nIs the total 5 days?",
        f"We have 10 days in total:\n{DAYS}",
        f"It takes 20 days in total. The longest parts:\n{DAYS}",
        f"It takes 10 days in total:\n{DAYS}\nThe rest is waiting.",
        f"Total: 9 days\n{DAYS}\n- Review: half a day or so",
        f"Total: 9 days\n{DAYS}\n- Review: 8 hours",
        f"{DAYS}\nTotal: 8 days\n- QA: 1 day\n- Docs: 1 day",
        f"{DAYS}\nTotal: 8 days\n\n- QA: 1 day\n- Docs: 1 day\nTotal: 2 days",
        f"{DAYS}\nTotal: 8 days\nThen:\n- QA: 1 day\n- Docs: 1 day\nGrand total: 10 days",
        f"Backend:\n{DAYS}\nFrontend:\n- Forms: 1 day\n- Charts: 1 day\nTotal: 10 days",
        f"Total: 10 days\n{DAYS}\nFrontend:\n- Forms: 1 day\n- Charts: 1 day",
        f"```\n{DAYS}\nTotal: 5 days\n```",
        f"{DAYS}\n`total_days` is 5 days",
        "- Design: 2-3 days\n- Build: 4 days\nTotal: 6 days",
        "- Two reviews, 2 days each\n- Build: 4 days\nTotal: 8 days",
        "- 3 servers at $40\n- 2 disks at $10\nTotal: $140",
        "- Plan: $40\n- Coupon: -$5\nTotal: $35",
        "- Parse: 1.4 s\n- Plan: 2.4 s\n- Run: 3.4 s\nTotal: 7.3 s",
        "- Read 3 files\n- Edit 2 files\nIn total, 4 distinct files",
        "共有3个问题，总计10天，其中：\n- 设计：3天\n- 开发：5天",
    ],
)
def test_a_total_that_a_fair_reading_explains_is_left_alone(text):
    assert findings(text) == []
