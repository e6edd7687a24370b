"""The list's search and filters, and the search within a session."""

import contextlib
import re
import uuid

import pytest
from playwright.sync_api import expect

from tests.dashboard.pages import bar, held, step, titles, watch
from tests.harness.api import ok
from tests.harness.servers import wait_until

pytestmark = pytest.mark.system

KEEP_MOVING = """setInterval(() => {
  document.querySelector(".picker").dispatchEvent(new Event("pointermove", { bubbles: true }));
}, 200)"""


def test_the_list_is_searched_filtered_and_opened_by_keyboard(page, node, api):
    word = uuid.uuid4().hex
    api.add(api.start("Finished."), f"It was {word}.", nextThoughtNeeded=False)
    api.start(f"Open {word}")
    api.start("Unrelated.")
    page.goto(node.url)
    expect(page.locator(".connection")).to_have_text("Live")
    page.keyboard.type(f"/{word}")
    expect(titles(page)).to_have_text([f"Open {word}", "Finished."])
    for key in (*["Tab"] * 5, "ArrowDown", "Enter"):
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


def test_rows_that_a_search_did_not_find_are_never_shown_under_it(page, node, api):
    api.start(word := uuid.uuid4().hex)
    api.start("Unrelated.")
    page.goto(node.url)
    titles(page).first.hover()
    with held(page, re.compile(r"\?q=")):
        page.get_by_label("Search thoughts").fill(word)
        assert titles(page).count() == 0
    page.mouse.move(100, 220, steps=5)
    expect(titles(page)).to_have_text([word])

    page.route(re.compile(r"\?q="), lambda route: route.abort())
    page.get_by_label("Search thoughts").fill("something else")
    expect(page.get_by_role("alert")).to_have_text("The service cannot be reached.")
    assert titles(page).count() == 0


def test_a_list_that_is_held_under_the_pointer_says_that_it_has_changed(page, node, api):
    api.start()
    page.goto(node.url)
    expect(bar(page)).to_have_text("Live")
    titles(page).first.hover()
    page.evaluate(KEEP_MOVING)
    api.start(title := f"Newer {uuid.uuid4()}")
    expect(changes := page.get_by_role("button", name="Show changes")).to_be_visible()
    assert titles(page).first.text_content() != title
    changes.click()
    expect(titles(page).first).to_have_text(title)


def test_a_search_within_a_session_reaches_steps_that_are_not_drawn(page, node, api):
    session = api.start("The beginning.")
    notable = {40: "The **Café** is caching.", 90: f"{'Filler. ' * 1000}\n\nThe cafe caches too.", 95: "A cafe alone."}
    for number in range(2, 151):
        api.add(session, notable.get(number, f"Thought {number}.\n" * 5))
    watch(page, node, session)
    expect(step(page, 150)).to_be_in_viewport()
    assert step(page, 40).count() == 0
    page.keyboard.press("Control+f")
    page.keyboard.type("cafe cached")
    expect(page.locator(".find")).to_contain_text("1 of 2 steps")
    expect(step(page, 40).locator("mark")).to_have_text(["Café", "caching"])
    expect(step(page, 40)).to_be_in_viewport()
    page.keyboard.press("Enter")
    expect(step(page, 90).locator("mark").first).to_be_in_viewport()
    page.reload()
    expect(page.locator(".find")).to_contain_text("2 of 2 steps")


def test_a_hit_shows_its_words_in_context_and_opens_at_its_step_and_back_keeps_the_search(page, node, api):
    word, session = uuid.uuid4().hex, api.start("The beginning.")
    for number in range(2, 81):
        api.add(session, f"The **culprit** is {word}, at last." if number == 30 else f"Thought {number}.\n" * 5)
    page.goto(node.url)
    page.get_by_label("Search thoughts").fill(word)
    expect(page.locator(".sidebar .excerpt")).to_have_text(f"The culprit is {word}, at last.")
    page.locator(".excerpt mark").click()
    expect(step(page, 30).locator("mark")).to_be_in_viewport()
    page.get_by_role("link", name="Memories").click()
    page.go_back()
    page.go_back()
    expect(page.get_by_label("Search thoughts")).to_have_value(word)
    expect(titles(page)).to_have_text(["The beginning."])


def test_related_sessions_stand_beside_an_open_one_and_under_a_search(page, node, api):
    def start(problem):
        return ok(api.post("/api/sessions", params={"scope": scope}, json={"thought": problem}))["sessionId"]

    scope, words = uuid.uuid4().hex, "nightly invoice export runs out of memory in staging"
    earlier = start("Why does the nightly invoice export run out of memory?")
    api.add(earlier, "Therefore **stream** the rows.", nextThoughtNeeded=False)
    start("Which font suits the landing page?")
    current = start(f"The {words}.")

    def offered(pane):
        """A busy worker offers nothing, so this may have to ask again."""
        links = page.locator(pane).get_by_label("Related").get_by_role("link")

        def appear():
            page.reload()
            with contextlib.suppress(AssertionError):
                expect(links).to_have_count(1, timeout=10_000)
            return links.count()

        wait_until(appear, "related sessions")
        return links

    watch(page, node, f"{current}?scope={scope}")
    expect(offered(".summary").locator(".excerpt")).to_have_text(["Therefore stream the rows."])
    page.get_by_label("Search thoughts").fill(words)
    expect(titles(page)).to_have_text([api.summary(current)["title"]])
    offered(".sidebar").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(api.summary(earlier)["title"])
