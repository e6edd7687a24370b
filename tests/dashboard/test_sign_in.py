"""Signing in with a key, and signing out."""

import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.dashboard.pages import bar, sign_in, thoughts
from tests.harness.api import Api, ok
from tests.harness.commands import Operator
from tests.harness.servers import Node, Redis

pytestmark = pytest.mark.system

SECRET = "Only for acme."
STORED = "JSON.stringify([localStorage, sessionStorage])"


@pytest.fixture(scope="module")
def acme():
    with Redis() as redis:
        operator = Operator(redis.url)
        key = operator.key("acme")
        with Node(redis.url) as node, Api(node.url, key) as api:
            ok(api.post("/api/tools/remember?scope=merger", json={"content": SECRET}))
            address = f"{node.url}/#/sessions/{api.start(SECRET)}"
            yield SimpleNamespace(url=node.url, operator=operator, key=key, session=address)


def sign_out(page):
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("API key")).to_be_visible()


def test_a_key_signs_in_until_it_is_revoked(page, acme):
    key = acme.operator.key("brief")
    page.goto(f"{acme.url}/#/try")
    for wrong in (f"{key}x", "ключ"):
        sign_in(page, wrong)
        expect(page.get_by_role("alert")).to_contain_text("That key was refused")
    sign_in(page, f" {key} ")
    expect(page.locator(".who")).to_contain_text("brief")
    page.reload()
    expect(page.get_by_role("button", name="Call")).to_be_visible()
    assert key not in page.evaluate("JSON.stringify(localStorage) + location.href")

    (row,) = (line for line in acme.operator.run("keys", "list").splitlines() if "brief" in line)
    acme.operator.run("keys", "revoke", row.split()[0])
    expect(page.get_by_role("alert")).to_have_text("Your key was revoked or has expired.")
    expect(page.get_by_role("button", name="Call")).to_have_count(0)


@pytest.mark.parametrize("is_lasting", [False, True])
def test_tabs_share_one_sign_in_and_signing_out_ends_it_in_all(page, acme, is_lasting):
    page.goto(acme.session)
    page.get_by_label("Stay signed in").set_checked(is_lasting)
    sign_in(page, acme.key)
    expect(thoughts(page)).to_have_text(SECRET)
    assert (acme.key in page.evaluate("JSON.stringify(localStorage)")) == is_lasting
    second = page.context.new_page()
    second.goto(acme.session)
    expect(thoughts(second)).to_have_text(SECRET)

    sign_out(page)
    for tab in (page, second):
        expect(tab.get_by_label("API key")).to_be_visible()
        assert SECRET not in tab.content()
        assert acme.key not in tab.evaluate(STORED)


def test_back_does_not_restore_a_page_from_before_the_sign_out(page, acme):
    page.goto(acme.session)
    sign_in(page, acme.key)
    expect(thoughts(page)).to_have_text(SECRET)
    # This listener comes after the page's own, so it sees what the first frame will show.
    page.evaluate("addEventListener('pageshow', () => window.restored = document.body.innerHTML)")
    page.goto(f"{acme.url}/?elsewhere")
    sign_out(page)
    page.go_back(wait_until="commit")
    page.wait_for_function("() => document.querySelector('[type=password]')")
    assert SECRET not in page.evaluate("window.restored"), "It must also have come from the back/forward cache"
    assert page.evaluate("location.hash") == "#/"


def test_a_tab_that_was_away_during_the_sign_out_does_not_come_back_signed_in(page, acme):
    page.goto(acme.session)
    sign_in(page, acme.key)
    expect(bar(page)).to_have_text("Live")
    second = page.context.new_page()
    second.goto(acme.session)
    expect(bar(second)).to_have_text("Live")
    second.goto(f"{acme.url}/livez")
    sign_out(page)
    second.goto(acme.session)
    expect(second.get_by_label("API key")).to_be_visible()
    assert acme.key not in second.evaluate(STORED)


def test_the_next_user_sees_no_name_from_the_last_ones_addresses(page, acme):
    page.goto(f"{acme.url}/#/memories/merger")
    sign_in(page, acme.key)
    page.get_by_role("link", name="Sessions").click()
    page.get_by_label("Search thoughts").fill("merger")
    sign_out(page)
    sign_in(page, acme.operator.key("rival"))
    expect(page.get_by_role("heading", level=1)).to_have_text("Waiting for a first thought")
    page.go_back()
    expect(page).to_have_url(f"{acme.url}/#/")
    assert "merger" not in page.content()


def test_a_read_only_key_is_offered_nothing_that_writes(page, acme):
    writing = page.get_by_role("button", name=re.compile("Edit|Delete|Erase|Forget"))
    page.goto(acme.session)
    sign_in(page, acme.operator.key("acme", "--read-only"))
    expect(page.locator(".who")).to_contain_text("read-only")
    expect(page.get_by_role("button", name="Export")).to_be_visible()
    assert writing.count() == 0
    page.goto(f"{acme.url}/#/memories/merger")
    expect(page.locator(".memory")).to_contain_text(SECRET)
    assert writing.count() == 0
    page.get_by_role("link", name="Try it").click()
    expect(page.get_by_role("link", name="recall")).to_be_visible()
    assert page.get_by_role("link", name="remember").count() == 0
