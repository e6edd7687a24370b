import json
import re
import uuid

import pytest
from playwright.sync_api import expect

from examples import slow_checkout
from tests.dashboard.pages import confirm, held, step, thoughts, titles, watch
from tests.harness.api import Api, ok
from tests.harness.browser import NARROW
from tests.harness.servers import Node

pytestmark = pytest.mark.system


def test_the_graph_shows_lanes_revisions_and_findings(page, node):
    first, *_ = slow_checkout.play(node.url)
    watch(page, node, first["sessionId"])
    expect(step(page, 5).locator(".finding")).to_contain_text("24 * 3 is 72")
    centres = page.locator(".node").evaluate_all("nodes => nodes.map(node => node.getCTM().e)")
    assert [sorted(set(centres)).index(x) for x in centres] == [0, 1, 2, 1, 2, 2, 0, 0]
    expect(step(page, 5).locator(".arrow.tip")).to_have_count(1)
    step(page, 6).get_by_role("link", name="revises step 5").click()
    expect(step(page, 5)).to_be_focused()


def test_a_session_is_exported_and_deleted_on_a_phone(page, node, api):
    session = api.start(title := f"Task {uuid.uuid4()}")
    page.set_viewport_size(NARROW)
    watch(page, node, session)
    page.get_by_role("button", name="Export").click()
    expect(page.get_by_role("button", name="Mermaid")).to_contain_text("partial")
    with page.expect_download() as download:
        page.get_by_role("button", name="JSON").click()
    assert download.value.suggested_filename.endswith(f"{session[:11]}.json")
    assert json.loads(download.value.path().read_text())["thoughts"] == api.thoughts(session)

    confirm(page, "Delete")
    expect(page.get_by_label("Search thoughts")).to_be_visible()
    expect(page.get_by_text(title)).to_have_count(0)
    assert api.get(f"/api/sessions/{session}").status_code == 404


def test_an_unknown_or_deleted_session_shows_a_message(page, node, api):
    watch(page, node, "nobody")
    expect(page.get_by_role("heading", level=1)).to_have_text("No such session")
    watch(page, node, session := api.start("Short-lived."))
    expect(thoughts(page)).to_have_count(1)
    ok(api.delete(f"/api/sessions/{session}"))
    expect(page.get_by_role("heading", level=1)).to_have_text("This session is gone")


def test_an_empty_service_shows_how_to_connect_until_a_thought_arrives(page, own_redis):
    with Node(own_redis.url) as node, Api(node.url) as api:
        page.goto(node.url)
        expect(page.get_by_role("heading", level=1)).to_have_text("Waiting for a first thought")
        expect(page.locator("pre").first).to_contain_text(f"{node.url}/mcp")
        body = re.search("-d '(.*)'", page.locator("pre").last.text_content())[1]
        ok(api.post("/think", content=body))
        expect(titles(page)).to_have_text([json.loads(body)["thought"]])


def test_a_deletion_names_its_session_and_cannot_seem_to_be_cancelled(page, node, api):
    watch(page, node, session := api.start("The one to go."))
    with held(page, f"**/api/sessions/{session}", method="DELETE") as requests:
        confirm(page, "Delete")
        dialog = page.get_by_role("dialog")
        expect(dialog).to_contain_text("The one to go.")
        expect(dialog.get_by_role("button", name="Cancel")).to_be_disabled()
        for key in ("Escape", "Escape", "Enter"):
            page.keyboard.press(key)
        expect(dialog).to_contain_text("Waiting for the service")
        assert len(requests) == 1
    expect(page).to_have_url(f"{node.url}/#/sessions")


def test_the_summary_leads_to_every_finding(page, node, api):
    session = api.start("Count the crates.")
    for crates in range(11, 45):
        api.add(session, f"Depot {crates} has {crates} * 3 = {crates * 3 + 20} boxes.")
    count = sum(len(each.get("findings", ())) for each in api.thoughts(session))
    assert count >= 29
    watch(page, node, session)
    page.get_by_role("button", name=f"Show all {count} findings").click()
    expect(page.locator(".findings li")).to_have_count(count)
    page.locator(".findings a").first.click()
    expect(step(page, 2)).to_be_in_viewport()
