import pytest
from playwright.sync_api import expect

from tests.dashboard.pages import step, thoughts, watch
from tests.dashboard.texts import CHINESE
from tests.harness.browser import NARROW

pytestmark = pytest.mark.system


def finished(api, first="The beginning.", length=120):
    session = api.start(first)
    for number in range(2, length + 1):
        api.add(session, f"Thought {number}.\n\n{CHINESE}", nextThoughtNeeded=number < length)
    return session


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


def test_a_session_of_ordinary_length_is_drawn_whole_and_keeps_its_place(page, node, api):
    watch(page, node, f"{finished(api, length=50)}/40")
    expect(thoughts(page)).to_have_count(50)
    expect(step(page, 40)).to_be_in_viewport(ratio=0.9)


def test_one_press_of_end_reaches_the_last_step(page, node, api):
    watch(page, node, finished(api))
    page.get_by_role("region", name="Thoughts").press("End")
    expect(step(page, 120).locator("pre")).to_be_in_viewport(ratio=0.9)


def test_a_long_thought_opens_where_it_was_cut_and_stays_open(page, node, api):
    text = "x" * 3999 + "🤔" + " word" * 20_000
    watch(page, node, api.start(text))
    expect(thoughts(page)).to_have_text(f"{text[:4000]}…")
    top = step(page, 1).bounding_box()["y"]
    page.get_by_role("button", name="Show all", exact=True).click()
    expect(page.get_by_role("button", name="Show less")).not_to_be_in_viewport()
    assert thoughts(page).text_content() == text
    assert step(page, 1).bounding_box()["y"] == pytest.approx(top, abs=2)

    watch(page, node, finished(api, text))
    page.get_by_role("button", name="Show all", exact=True).click()
    page.get_by_role("region", name="Thoughts").press("End")
    expect(step(page, 1)).to_have_count(0)
    page.keyboard.press("Home")
    page.get_by_role("button", name="Show less").click()
    expect(page.get_by_role("button", name="Show all", exact=True)).to_be_in_viewport()


def test_a_phone_keeps_its_place_through_the_summary(page, node, api):
    page.set_viewport_size(NARROW)
    watch(page, node, f"{finished(api)}/60")
    expect(step(page, 60)).to_be_in_viewport()
    page.get_by_role("region", name="Thoughts").evaluate("it => it.scrollBy(0, 100)")
    top = step(page, 60).bounding_box()["y"]
    page.get_by_role("button", name="Summary").click()
    expect(page.get_by_role("heading", name="Branches")).to_be_visible()
    page.get_by_role("button", name="Thoughts").click()
    assert step(page, 60).bounding_box()["y"] == pytest.approx(top, abs=2)


def test_a_link_to_a_step_that_is_not_there_says_so_until_it_is(page, node, api):
    watch(page, node, f"{(session := api.start())}/2")
    expect(notice := page.get_by_text("This session has no step 2. It has 1 step.")).to_be_visible()
    api.add(session, "Here it is.")
    expect(step(page, 2)).to_be_focused()
    expect(notice).to_have_count(0)
