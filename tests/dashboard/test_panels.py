import json
import uuid
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.harness import hostile
from tests.harness.api import ok
from tests.harness.servers import wait_until

pytestmark = pytest.mark.system


def call(page, **fields):
    for name, text in fields.items():
        page.get_by_label(name, exact=True).fill(text)
    with page.expect_response(lambda response: response.url.endswith("/mcp")) as answer:
        page.get_by_role("button", name="Call").click()
    assert answer.value.request.post_data_json["method"] == "tools/call"
    result = json.loads(answer.value.json()["result"]["content"][0]["text"])
    wait_until(lambda: json.loads(page.locator("pre").first.text_content()) == result, "the result to be shown")
    return result


def test_the_try_it_panel_calls_tools_through_mcp(page, node, api):
    page.goto(f"{node.url}/#/try")
    expect(page.locator(".picker .title")).to_have_text(ok(api.get("/info"))["tools"])
    first = call(page, thought="Sent from the page.")
    second = call(page, thought="And on from there.", thoughtNumber="7")
    assert (second["sessionId"], second["thoughtNumber"]) == (first["sessionId"], 7)
    page.get_by_role("link", name="Open the session").click()
    expect(page.locator(".step > .prose")).to_have_text(["Sent from the page.", "And on from there."])


def test_the_try_it_panel_takes_a_list_as_lines_and_shows_a_refusal(page, node):
    page.goto(f"{node.url}/#/try/analyze_reasoning")
    result = call(page, reasoning_steps="There are 3 crates of 4.\nSo 3 * 4 = 14.")
    assert [each["step"] for each in result["content"]["findings"] if each["kind"] == "arithmetic"] == [2]
    page.get_by_role("link", name="remember").click()
    assert "importance" in call(page, content="Anything.", importance="very")["error"]["message"]
    expect(page.get_by_label("Answer")).to_contain_text("refused")


def test_memories_are_browsed_recalled_and_forgotten(page, node, api):
    scope = f"<b>a/b?c#d%</b> {uuid.uuid4()}"
    texts = ["The zeppelin lands at noon.", hostile.TEXTS[0], "Tea is served in the garden."]
    for text in texts:
        api.tool("remember", content=text, context={"session_id": scope})
    memories = page.locator(".memory > .prose")
    page.goto(node.url)
    page.get_by_role("link", name="Memories").click()
    page.get_by_role("link", name=scope).click()
    expect(memories).to_have_text(texts[::-1])

    page.get_by_label("Cue").fill("zeppelin")
    page.keyboard.press("Enter")
    expect(memories).to_have_text(texts[:1])
    page.get_by_role("button", name="Forget").click()
    page.get_by_role("dialog").get_by_role("button", name="Forget").click()
    expect(page.get_by_text("Nothing comes to mind.")).to_be_visible()
    page.get_by_label("Cue").fill("")
    expect(memories).to_have_text(texts[:0:-1])

    page.get_by_role("button", name="Erase").click()
    page.get_by_role("dialog").get_by_role("button", name="Erase").click()
    expect(page.get_by_text(scope)).to_have_count(0)
    assert api.get(f"/api/scopes/{quote(scope, safe='')}").status_code == 404
