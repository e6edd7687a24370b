import re
import uuid
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.dashboard.pages import confirm
from tests.harness import hostile
from tests.harness.api import ok

pytestmark = pytest.mark.system


@pytest.fixture
def scope():
    return f"<b>a/b?c#d%</b> {uuid.uuid4()}"


def remember(api, scope, content, **fields):
    return api.tool("remember", content=content, scope=scope, **fields)["content"]["memory_id"]


def browse(page, node, scope):
    page.goto(f"{node.url}/#/memories/{quote(scope, safe='')}")
    return page.locator(".memory > .prose")


def test_memories_are_browsed_recalled_and_forgotten(page, node, api, scope):
    texts = ["The zeppelin lands at noon.", hostile.TEXTS[0], "Tea is served in the garden."]
    for text in texts:
        remember(api, scope, text)
    memories = page.locator(".memory > .prose")
    page.goto(node.url)
    page.get_by_role("link", name="Memories").click()
    page.get_by_role("link", name=scope).click()
    expect(memories).to_have_text(texts[::-1])

    page.get_by_label("Cue").fill("zeppelin")
    expect(memories).to_have_text(texts[:1])
    page.get_by_role("button", name="Forget").click()
    expect(page.get_by_role("dialog")).to_contain_text(texts[0])
    page.get_by_role("dialog").get_by_role("button", name="Forget").click()
    expect(page.get_by_text("Nothing comes to mind.")).to_be_visible()
    page.get_by_label("Cue").fill("")
    expect(memories).to_have_text(texts[:0:-1])

    confirm(page, "Erase")
    expect(page.get_by_text(scope)).to_have_count(0)
    assert api.get(f"/api/scopes/{quote(scope, safe='')}").status_code == 404


def test_every_match_of_a_cue_is_reached_and_a_new_one_appears_by_itself(page, node, api, scope):
    for number in range(60):
        remember(api, scope, f"Invoice {number * 7919} was paid.")
    memories = browse(page, node, scope)
    page.get_by_label("Cue").fill("invoice")
    expect(page.get_by_text("60 matches")).to_be_visible()
    page.get_by_role("button", name="Show more").click()
    expect(memories).to_have_count(60)
    remember(api, scope, "One more invoice is overdue.")
    expect(memories).to_have_count(61)


def test_erase_spares_a_memory_that_was_never_shown(page, node, api, scope):
    remember(api, scope, "Seen.")
    memories = browse(page, node, scope)
    page.get_by_role("button", name="Erase").click()
    expect(page.get_by_role("dialog")).to_contain_text(f"{scope}1 memory")
    page.route(re.compile("memories.limit=50"), lambda route: route.abort())
    remember(api, scope, "Something that no one has read.")
    page.get_by_role("dialog").get_by_role("button", name="Erase").click()
    expect(page.get_by_role("dialog")).to_contain_text("nothing was erased")
    page.unroute_all()
    expect(memories).to_have_count(2)


def test_forgetting_a_memory_that_is_already_gone_succeeds(page, node, api, scope):
    memory = remember(api, scope, "Short-lived.")
    browse(page, node, scope)

    def forget_it_first(route):
        api.tool("forget", memory_id=memory, scope=scope)
        route.continue_()

    page.route(f"**/memories/{memory}", forget_it_first)
    with page.expect_response(f"**/memories/{memory}") as answer:
        confirm(page, "Forget")
    assert answer.value.status == 404
    expect(page.locator("dialog, .memory, [role=alert]")).to_have_count(0)


@pytest.mark.parametrize("name", [".", ".."])
def test_a_scope_named_by_dots_is_opened_and_erased(page, node, api, name):
    remember(api, name, "Kept under dots.")
    expect(browse(page, node, name)).to_have_text("Kept under dots.")
    confirm(page, "Erase")
    expect(page).to_have_url(f"{node.url}/#/memories")
    assert not any(each["name"] == name for each in ok(api.get("/api/scopes"))["scopes"])


def test_a_memory_is_tagged_and_replaced_and_keeps_its_history(page, node, api, scope):
    remember(api, scope, "Tea is served in the garden.")
    remember(api, scope, "The API listens on port 8080.")
    memories = browse(page, node, scope)
    card = page.locator(".memory").first
    card.get_by_role("button", name="Edit").click()
    page.get_by_label("Tags").fill("network, api ,")
    page.get_by_label("Text").fill("The API moved to port **9090**.")
    page.get_by_role("button", name="Save").click()
    expect(card.locator(".tag")).to_have_text(["network", "api"])
    card.get_by_text("History: 1 earlier version").click()
    expect(card.locator(".history")).to_contain_text("port 8080")
    card.get_by_role("button", name="network").click()
    expect(memories).to_have_text(["The API moved to port 9090."])
    recalled = api.tool("recall", cue="port", scope=scope)["content"]["memories"]
    assert [each["content"] for each in recalled] == ["The API moved to port **9090**."]
