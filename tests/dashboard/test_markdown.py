import pytest
from playwright.sync_api import expect

from tests.dashboard.pages import step, thoughts, watch
from tests.dashboard.texts import ARABIC, CHINESE
from tests.harness import hostile

pytestmark = pytest.mark.system


def test_lists_tables_and_code_are_drawn_and_a_switch_shows_the_source(page, node, api):
    watch(page, node, api.start(CHINESE))
    text = thoughts(page)
    expect(text.locator("strong")).to_have_text(["现象：", "可能的原因："])
    expect(text.locator("ol ul code")).to_have_text(["export_orders()", "created_at"])
    expect(text.get_by_role("columnheader")).to_have_text(["行数", "耗时", "内存"])
    expect(text.locator("pre .hljs-keyword").first).to_have_text("SELECT")
    assert "monospace" in text.locator("pre").evaluate("it => getComputedStyle(it).fontFamily")
    expect(text).to_have_css("font-variant-ligatures", "none")

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    text.get_by_role("button", name="Copy").click()
    assert (
        page.evaluate("navigator.clipboard.readText()") == text.locator("pre").text_content() == CHINESE.split("\n")[-2]
    )
    page.get_by_role("button", name="Source").click()
    assert text.text_content() == CHINESE


def test_each_paragraph_has_its_own_direction_and_code_runs_left_to_right(page, node, api):
    watch(page, node, api.start(ARABIC))
    expect(thoughts(page)).to_be_visible()
    parts = thoughts(page).locator(":scope > p, li, li code, pre, table")
    directions = parts.evaluate_all("all => all.map(it => `${it.localName} ${getComputedStyle(it).direction}`)")
    assert directions == ["p rtl", "li rtl", "code ltr", "li rtl", "pre ltr", "p ltr", "table rtl"]


def test_text_that_only_looks_like_markdown_stays_as_it_was_written(page, node, api):
    texts = [
        "Edit __init__.py, src/*/tests/*.py and **/dist/**.",
        "So 2*3*4 is 24, and x**2 + y**2 is r**2.",
        "def area(r):\n    return r * r",
        "[limit]: https://example.com/limits",
        "Map<String, List<T>> &amp; <br> <!-- note -->",
        r"Match \d+\.\d+ in \\host\share",
        "curl localhost \\\n  --silent",
    ]
    session = api.start(texts[0])
    for text in texts[1:]:
        api.add(session, text)
    watch(page, node, session)
    expect(thoughts(page)).to_have_count(len(texts))
    assert thoughts(page).all_text_contents() == texts


def test_only_web_and_mail_links_are_links_and_no_image_is_fetched(page, node, api):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    links = "[a](https://example.com/a) [b](javascript:alert(1)) [c](data:text/html,c) [d](/api/usage) <mailto:e@f.gh>"
    watch(page, node, api.start(f"{links} ![pixel]({node.url}/pixel.png) at https://example.com/bare."))
    expect(thoughts(page)).to_contain_text("[b](javascript:alert(1))")
    assert thoughts(page).get_by_role("link").evaluate_all("all => all.map(it => [it.href, it.rel, it.target])") == [
        [href, "noopener noreferrer", "_blank"]
        for href in ("https://example.com/a", "mailto:e@f.gh", f"{node.url}/pixel.png", "https://example.com/bare")
    ]
    assert not [url for url in requested if "pixel.png" in url.partition("?")[0]]


def test_hostile_text_stays_text(page, node, api):
    session = api.start(hostile.TEXTS[0])
    for text in hostile.TEXTS[1:]:
        api.add(session, text, branchId=text[:100], nextThoughtNeeded=False)
    api.add(session, f"```html\n{hostile.TEXTS[0]}\n```")
    watch(page, node, session)
    code = step(page, len(hostile.TEXTS) + 1).locator("pre")
    expect(code.locator(".hljs-name").first).to_have_text("img")
    assert [*thoughts(page).all_text_contents()[:2], code.text_content()] == [*hostile.TEXTS[:2], hostile.TEXTS[0]]
    assert page.locator(".step .branch").all_text_contents() == [text[:100].strip() for text in hostile.TEXTS[1:]]
    expect(page.get_by_role("heading", level=1)).to_have_text(title := api.summary(session)["title"])
    expect(page).to_have_title(f"{title} · Thoughtline")
    expect(page.locator("main :is(img, script, iframe)")).to_have_count(0)
    page.get_by_role("button", name="Source").click()
    assert thoughts(page).all_text_contents()[:-1] == list(hostile.TEXTS)
