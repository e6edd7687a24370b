import pytest
from playwright.sync_api import expect

from examples import slow_checkout
from tests.harness.browser import NARROW, WIDE
from tests.harness.servers import Node, Redis

pytestmark = pytest.mark.system

FAULTS = """async () => (await axe.run()).violations
  .filter(({ impact }) => impact !== "minor")
  .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`))"""
KEY = "accessibility-0123456789"


@pytest.fixture(scope="module")
def closed_node():
    with Redis() as redis, Node(redis.url, THOUGHTLINE_API_KEYS=f"acme:{KEY}") as node:
        list(slow_checkout.play(node.url, KEY))
        yield node


@pytest.mark.parametrize(("colours", "size"), [("light", WIDE), ("dark", WIDE), ("light", NARROW), ("dark", NARROW)])
def test_axe_finds_no_fault_in_any_view_and_none_scrolls_sideways(page, packages, closed_node, colours, size):
    def check(shown):
        expect(shown).to_be_visible()
        assert page.evaluate(FAULTS) == []
        widths = page.locator("html, .scroller").evaluate_all("all => all.map(it => it.scrollWidth - it.clientWidth)")
        assert not any(widths)

    page.set_viewport_size(size)
    page.emulate_media(color_scheme=colours, reduced_motion="reduce")
    page.add_init_script(path=packages / "axe-core/axe.min.js")
    page.goto(closed_node.url)
    page.get_by_label("API key").fill("wrong")
    page.keyboard.press("Enter")
    check(page.get_by_role("alert"))
    page.get_by_label("API key").fill(KEY)
    page.keyboard.press("Enter")
    check(title := page.get_by_role("link", name="Why did checkout"))
    title.click()
    page.get_by_role("link", name="revises step 6").click()
    check(page.locator(".target .finding"))
    page.get_by_role("button", name="Delete").click()
    check(page.get_by_role("dialog"))
    page.keyboard.press("Escape")

    page.goto(f"{closed_node.url}/#/memories/shop")
    page.get_by_label("Cue").fill("checkout")
    page.keyboard.press("Enter")
    check(page.get_by_role("meter").first)
    page.goto(f"{closed_node.url}/#/try/recall")
    page.get_by_role("button", name="Call").click()
    check(page.get_by_text("refused"))


def test_the_theme_follows_the_system_until_it_is_switched(page, node):
    page.emulate_media(color_scheme="dark")
    page.goto(node.url)
    expect(page.locator("body")).not_to_have_css("background-color", "rgb(255, 255, 255)")
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
