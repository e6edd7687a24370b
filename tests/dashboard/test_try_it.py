import json
import uuid

import pytest
from playwright.sync_api import expect

from tests.dashboard.pages import held
from tests.harness.api import ok
from tests.harness.servers import wait_until

pytestmark = pytest.mark.system


def call(page, **fields):
    for name, text in fields.items():
        page.get_by_label(name, exact=True).fill(text)
    with page.expect_response(lambda response: "/mcp" in response.url and response.request.method == "POST") as answer:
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


def test_a_call_that_hangs_shows_no_earlier_answer_and_can_be_given_up(page, node):
    page.goto(f"{node.url}/#/try")
    call(page, thought="The first.")
    with held(page, "**/mcp"):
        page.get_by_role("button", name="Call").click()
        expect(page.get_by_label("Answer")).to_have_text("Waiting for the answer…")
        expect(page.get_by_role("button", name="Call")).to_be_disabled()
        page.get_by_role("button", name="Stop waiting").click()
        expect(page.get_by_label("Answer")).to_contain_text("may still take effect")
    assert call(page, thought="The second.")["sessionId"]


def test_a_double_click_calls_once(page, node):
    page.goto(f"{node.url}/#/try")
    page.get_by_label("thought", exact=True).fill("Once.")
    calls = []
    page.on("request", lambda request: "tools/call" in (request.post_data or "") and calls.append(request))
    page.get_by_role("button", name="Call").hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.get_by_label("Answer")).to_contain_text("succeeded")
    assert len(calls) == 1


def test_a_call_goes_to_the_chosen_project(page, node, api):
    page.goto(f"{node.url}/#/try")
    result = call(page, thought="Filed under a project.", Project=(scope := uuid.uuid4().hex))
    assert api.summary(result["sessionId"])["scope"] == scope


def test_a_large_integer_keeps_its_digits_on_its_way_out_and_in(page, node, api):
    page.goto(f"{node.url}/#/try/think")
    with page.expect_request(lambda request: "tools/call" in (request.post_data or "")) as sent:
        call(page, input="The order is late.", context='{"order": 1234567890123456789}')
    assert sent.value.post_data_json["params"]["arguments"]["context"] == {"order": 1234567890123456789}
    api.tool(
        "remember", content="It is late.", context={"order": 1234567890123456789}, scope=(scope := uuid.uuid4().hex)
    )
    page.goto(f"{node.url}/#/memories/{scope}")
    page.locator("summary").click()
    expect(page.locator(".memory pre")).to_contain_text('"order": 1234567890123456789')
