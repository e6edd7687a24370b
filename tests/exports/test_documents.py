import html
import re
from urllib.parse import quote

import pytest
from markdown_it import MarkdownIt

from tests.harness import hostile
from tests.harness.api import ok
from thoughtline.exports.wording import one_line


def export(api, session, format):
    response = api.get(f"/api/sessions/{session}/export", params={"format": format})
    assert response.status_code == 200, response.text
    return response


@pytest.fixture
def session(api):
    session = api.start("Why is checkout slow?")
    api.add(session, "Each page runs 12 * 4 = 46 queries.")
    api.add(session, "Maybe a cache would do.", branchId="cache", branchFromThought=1)
    api.add(session, "It runs 48 queries.\nAll are alike.", revisesThought=2)
    api.add(session, "Therefore batch them.", nextThoughtNeeded=False)
    return session


def test_json_holds_the_summary_and_every_thought(api, session):
    for text in hostile.TEXTS:
        api.add(session, text)
    response = export(api, session, "json")
    assert response.json() == api.summary(session) | {"thoughts": api.thoughts(session)}


def test_markdown_tells_each_step_with_its_branch_revision_and_findings(api, session):
    text = api.get(f"/api/sessions/{session}/export").text
    assert re.findall("^#+ (.*)", text, re.MULTILINE) == [
        "Why is checkout slow?",
        "Step 1 · question",
        "Step 2 · analysis",
        "Step 3 · hypothesis · on cache · from step 1",
        "Step 4 · analysis · revises step 2",
        "Step 5 · conclusion",
    ]
    assert "46 queries.\n\n> **Finding (arithmetic):** " in text
    assert "\nIt runs 48 queries.  \nAll are alike.\n" in text


@pytest.mark.parametrize("text", hostile.TEXTS)
def test_a_markdown_renderer_shows_a_hostile_title_or_branch_as_text(api, text):
    session = api.start(text, branchId=text[:100])
    heading, _ = MarkdownIt("gfm-like", {"linkify": False}).render(export(api, session, "markdown").text).split("</h2>")
    assert set(re.findall(r"<(\w+)", heading)) == {"h1", "ul", "li", "strong", "code", "h2"}
    assert one_line(text[:100]) in html.unescape(heading)


def test_markdown_names_the_project_the_labels_and_the_count_of_findings(api):
    first = {"thought": "So 12 * 4 = 46.", "labels": {"ticket": "<7>", "team": "pay"}}
    text = export(api, ok(api.post("/api/sessions?scope=shop", json=first))["sessionId"], "markdown").text
    facts = dict(re.findall(r"^- \*\*(\w+):\*\* (.*)", text, re.MULTILINE))
    assert (facts["Project"], facts["Findings"]) == ("shop", "1")
    assert set(facts["Labels"].split(", ")) == {"ticket:&lt;7\\>", "team:pay"}


@pytest.mark.parametrize(
    ("title", "plain", "full"),
    [
        ('Why is "checkout" ../slow?', "why-is-checkout-slow-", "why-is-checkout-slow-"),
        ("订单导出 v2", "v2-", "订单导出-v2-"),
        ("???", "", ""),
    ],
)
def test_a_file_is_named_by_its_title(api, title, plain, full):
    ending = f"{(session := api.start(title=title))[:11]}.md"
    header = export(api, session, "markdown").headers["content-disposition"]
    assert header == f"attachment; filename=\"{plain}{ending}\"; filename*=UTF-8''{quote(full)}{ending}"


def test_mermaid_joins_each_step_to_the_one_before_it_on_its_branch(api, session):
    edges = re.findall(r"s(\d) (-.*>) s(\d)", export(api, session, "mermaid").text)
    assert [" ".join(edge) for edge in edges] == ["1 --> 2", "1 --> 3", "2 --> 4", "4 -. revises .-> 2", "4 --> 5"]


def test_a_session_longer_than_one_read_is_exported_whole(api):
    session = api.start("x" * 200_000)
    for number in range(2, 13):
        api.add(session, f"Number {number}.")
    assert [each["step"] for each in export(api, session, "json").json()["thoughts"]] == list(range(1, 13))


def test_an_empty_session_can_be_exported(api):
    session = api.tool("reset_thinking_session")["sessionId"]
    assert ok(export(api, session, "json"))["thoughts"] == []
    assert export(api, session, "markdown").text.startswith("# Empty session\n")


def test_an_unknown_format_or_session_is_refused(api, session):
    refused = api.get(f"/api/sessions/{session}/export?format=pdf")
    assert (refused.status_code, refused.json()["errors"][0]["path"]) == (400, ["format"])
    assert api.get("/api/sessions/nobody/export").status_code == 404
