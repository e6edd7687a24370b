import pytest
from playwright.sync_api import expect

from examples import slow_checkout
from tests.dashboard.pages import sign_in
from tests.dashboard.texts import ARABIC, CHINESE
from tests.harness.api import Api, ok
from tests.harness.browser import WIDE
from tests.harness.commands import Operator
from tests.harness.servers import Node, Redis

pytestmark = pytest.mark.system

PHONE = {"width": 320, "height": 700}
FAULTS = """async () => (await axe.run()).violations
  .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`))"""
OVERFLOWING = "all => all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.className)"
SMALL = """all => all.filter((it) => it.checkVisibility() && Math.min(it.offsetWidth, it.offsetHeight) < 36)
  .map((it) => it.outerHTML)"""
CONTROLS = "button, .button, select, summary, input:not([type=checkbox]), .check, nav a, .step header a, .summary a"


@pytest.fixture(scope="module")
def site():
    with Redis() as redis:
        key = Operator(redis.url).key("acme", "--person", "ada")
        with Node(redis.url) as node, Api(node.url, key) as api:
            list(slow_checkout.play(node.url, key))
            again = {"thought": "Again checkout did go from 300 ms to 2 s after Tuesday's release."}  # It is related.
            ok(api.post("/api/sessions?scope=shop", json=again))
            api.add(api.start(ARABIC, labels={"team": "الفواتير"}), CHINESE)
            old = api.tool("remember", content=ARABIC, scope="shop")["content"]["memory_id"]
            api.tool("remember", content=CHINESE, scope="shop", tags=["checkout"], replaces=old)
            yield node.url, key


@pytest.mark.parametrize(("colours", "size"), [("light", WIDE), ("dark", WIDE), ("light", PHONE), ("dark", PHONE)])
def test_axe_finds_no_fault_in_any_view_and_each_fits_its_screen(page, packages, site, colours, size):
    def check(shown):
        expect(shown.first).to_be_visible()
        assert page.evaluate(FAULTS) == []
        assert page.locator("html, .scroller, .bar, .bar nav, .bar nav a, dialog").evaluate_all(OVERFLOWING) == []
        assert size == WIDE or page.locator(CONTROLS).evaluate_all(SMALL) == []

    def check_dialog(name):
        page.get_by_role("button", name=name).first.click()
        check(page.get_by_role("dialog"))
        page.keyboard.press("Escape")

    url, key = site
    page.set_viewport_size(size)
    page.emulate_media(color_scheme=colours, reduced_motion="reduce")
    page.add_init_script(path=packages / "axe-core/axe.min.js")
    page.goto(f"{url}/#/sessions?q=queries&hasFindings=true")
    sign_in(page, "wrong")
    check(page.get_by_role("alert"))
    sign_in(page, key)
    page.get_by_role("button", name="More filters").click()
    check(title := page.get_by_role("link", name="Why did checkout"))
    title.click()
    page.get_by_role("link", name="revises step 5").click()
    check(page.locator(".target .finding"))
    for name in ("Edit", "Export", "Delete"):
        check_dialog(name)
    if size == PHONE:
        page.get_by_role("button", name="Summary").click()
        check(page.get_by_role("heading", name="Branches"))
    page.goto(f"{url}/#/sessions")
    page.get_by_role("link", name="لماذا").click()
    page.locator(".step .number").first.click()
    check(page.locator(".target .hljs-keyword"))

    page.goto(f"{url}/#/memories/shop")
    page.get_by_text("History").click()
    check(page.locator(".history"))
    check_dialog("Edit")
    page.get_by_label("Cue").fill("checkout")
    check(page.get_by_role("meter"))
    page.goto(f"{url}/#/try/recall")
    page.get_by_role("button", name="Call").click()
    check(page.get_by_text("refused"))


def test_the_theme_follows_the_system_until_it_is_switched(page, node):
    page.emulate_media(color_scheme="dark")
    page.goto(node.url)
    expect(page.locator("body")).not_to_have_css("background-color", "rgb(255, 255, 255)")
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
