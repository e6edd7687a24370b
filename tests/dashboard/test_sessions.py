import json
import re
import uuid

import pytest
from playwright.sync_api import expect

from examples import slow_checkout
from tests.harness import hostile
from tests.harness.api import Api, ok
from tests.harness.browser import NARROW
from tests.harness.servers import Node

pytestmark = pytest.mark.system


def watch(page, node, session):
    page.goto(f"{node.url}/#/sessions/{session}")
    expect(page.locator(".connection")).to_have_text("Live")


def thoughts(page):
    return page.locator(".step > .prose")


def step(page, number):
    return page.get_by_role("article", name=f"Step {number}", exact=True)


def titles(page):
    return page.locator(".picker .title")


def test_a_thought_posted_to_one_node_appears_on_the_page_of_another(page, node, other_api):
    title = f"Task {uuid.uuid4()}"
    page.goto(node.url)
    expect(page.locator(".connection")).to_have_text("Live")
    session = other_api.start(title)
    page.get_by_text(title).click()
    expect(page).to_have_url(f"{node.url}/#/sessions/{session}")
    expect(thoughts(page)).to_have_text([title])
    other_api.add(session, "Therefore done.", nextThoughtNeeded=False)
    expect(thoughts(page)).to_have_text([title, "Therefore done."])
    expect(page.locator(".conclusions .text")).to_have_text("Therefore done.")
    expect(page.get_by_role("link", name=title)).to_contain_text("completed2 steps")


def test_the_page_survives_a_restart_of_its_node_with_no_gap(page, redis, api):
    session = api.start("one")
    with Node(redis.url) as node:
        watch(page, node, session)
        expect(thoughts(page)).to_have_text(["one"])
        node.kill()
        expect(page.get_by_role("alert")).to_contain_text("The connection is lost")
        api.add(session, "two")
        api.start(title := f"Meanwhile {uuid.uuid4()}")
        node.start()
        api.add(session, "three")
        expect(thoughts(page)).to_have_text(["one", "two", "three"])
        expect(page.get_by_text(title)).to_be_visible()
        expect(page.get_by_role("alert")).to_have_count(0)


def test_the_page_reads_again_when_a_failover_has_rewritten_history(page, own_redis):
    with (
        Node(own_redis.url) as node,
        Node(own_redis.url) as writer,
        Api(writer.url) as api,
        own_redis.client() as redis,
    ):
        session = api.start("kept")
        replica = {key: redis.dump(key) for key in redis.scan_iter()}
        api.add(session, "lost")
        api.start("lost too")
        watch(page, node, session)
        expect(thoughts(page)).to_have_text(["kept", "lost"])
        expect(titles(page)).to_have_text(["lost too", "kept"])
        node.kill()
        with redis.pipeline() as rollback:
            rollback.flushall()
            for key, value in replica.items():
                rollback.restore(key, 0, value)
            rollback.execute()
        api.add(session, "instead")
        node.start()
        expect(thoughts(page)).to_have_text(["kept", "instead"])
        expect(titles(page)).to_have_text(["kept"])


def test_the_graph_shows_lanes_revisions_and_findings(page, node):
    first, *_ = slow_checkout.play(node.url)
    watch(page, node, first["sessionId"])
    expect(step(page, 6).locator(".finding")).to_contain_text("24 * 3 is 72")
    centres = page.locator(".node").evaluate_all("nodes => nodes.map(node => node.getCTM().e)")
    assert [sorted(set(centres)).index(x) for x in centres] == [0, 0, 1, 2, 1, 2, 2, 0, 0]
    expect(step(page, 6).locator(".arrow.tip")).to_have_count(1)
    step(page, 7).get_by_role("link", name="revises step 6").click()
    expect(step(page, 6)).to_be_focused()


def test_a_long_session_follows_its_end_until_the_reader_scrolls_back(page, node, api):
    session = api.start("The beginning.")
    for number in range(2, 301):
        api.add(session, f"Thought {number}. " * (number % 40 + 1))
    watch(page, node, session)
    expect(step(page, 300)).to_be_in_viewport()
    assert page.locator(".step").count() < 100
    api.add(session, "Followed.\n" * 8)
    expect(step(page, 301)).to_be_in_viewport(ratio=0.9)

    page.get_by_role("region", name="Thoughts").press("Home")
    expect(step(page, 1)).to_be_in_viewport()
    api.add(session, "Not followed.")
    expect(page.locator(".heading")).to_contain_text("302 steps")
    expect(step(page, 1)).to_be_in_viewport()
    page.get_by_role("button", name="Follow").click()
    expect(step(page, 302)).to_be_in_viewport()

    page.goto(f"{node.url}/#/sessions/{session}/150")
    page.reload()
    expect(step(page, 150)).to_be_in_viewport(ratio=0.9)


def test_hostile_text_stays_text(page, node, api):
    session = api.start(hostile.TEXTS[0])
    for text in hostile.TEXTS[1:]:
        api.add(session, text, branchId=text[:100], nextThoughtNeeded=False)
    watch(page, node, session)
    expect(thoughts(page)).to_have_count(len(hostile.TEXTS))
    assert thoughts(page).all_text_contents() == list(hostile.TEXTS)
    assert page.locator(".step .branch").all_text_contents() == [text[:100].strip() for text in hostile.TEXTS[1:]]
    expect(page.get_by_role("heading", level=1)).to_have_text(hostile.TEXTS[0][:80])
    expect(page).to_have_title(f"{hostile.TEXTS[0][:80]} · Thoughtline")
    expect(page.locator("main :is(img, script, iframe)")).to_have_count(0)


def test_a_long_thought_shows_its_start_until_it_is_asked_for(page, node, api):
    text = "x" * 899 + "🤔" + " word" * 20_000
    watch(page, node, api.start(text))
    expect(thoughts(page)).to_have_text(f"{text[:900]}…")
    page.get_by_role("button", name="Show all").click()
    expect(page.get_by_role("button", name="Show less")).to_be_attached()
    assert thoughts(page).text_content() == text


def test_the_list_is_searched_filtered_and_opened_by_keyboard(page, node, api):
    word = uuid.uuid4().hex
    api.add(api.start("Finished."), f"It was {word}.", nextThoughtNeeded=False)
    api.start(f"Open {word}")
    api.start("Unrelated.")
    page.goto(node.url)
    expect(page.locator(".connection")).to_have_text("Live")
    page.keyboard.type(f"/{word}")
    expect(titles(page)).to_have_text([f"Open {word}", "Finished."])
    for key in ("Tab", "Tab", "Tab", "Tab", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", level=1)).to_have_text("Finished.")
    page.get_by_role("button", name="Active").press("Enter")
    expect(titles(page)).to_have_text([f"Open {word}"])


def test_the_list_shows_older_sessions_when_asked(page, node, api):
    oldest, *others = (f"Task {uuid.uuid4()}" for _ in range(60))
    for title in (oldest, *others):
        api.start(title)
    page.goto(node.url)
    expect(titles(page)).to_have_count(50)
    page.get_by_role("button", name="Show older").click()
    expect(titles(page).nth(59)).to_have_text(oldest)


def test_a_session_is_exported_and_deleted_on_a_phone(page, node, api):
    session = api.start(title := f"Task {uuid.uuid4()}")
    page.set_viewport_size(NARROW)
    watch(page, node, session)
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="JSON").click()
    assert download.value.suggested_filename == f"{session}.json"
    assert json.loads(download.value.path().read_text())["thoughts"] == api.thoughts(session)

    page.get_by_role("button", name="Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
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
