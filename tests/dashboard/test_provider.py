"""Signing in through an OpenID provider, whose tokens last four seconds and whose refresh tokens work once."""

import contextlib
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.dashboard.pages import bar, held, sign_in
from tests.harness.openid import CLIENT_ID, OpenIdProvider
from tests.harness.servers import Node, Redis, wait_until

pytestmark = pytest.mark.system

KEY = "provider-test-0123456789"


@contextlib.contextmanager
def serving(env=None, **options):
    with Redis() as redis:
        node = Node(redis.url, THOUGHTLINE_API_KEYS=f"acme:{KEY}", **env or {})
        with OpenIdProvider([f"{node.url}/"], token_seconds=4, **options) as provider:
            node.env |= {
                "THOUGHTLINE_OIDC_ISSUER": provider.url,
                "THOUGHTLINE_OIDC_AUDIENCE": f"{node.url}/mcp",
                "THOUGHTLINE_OIDC_CLIENT_ID": CLIENT_ID,
            }
            with node:
                yield SimpleNamespace(url=node.url, tokens=f"{provider.url}/token")


@pytest.fixture(scope="module")
def site():
    with serving() as site:
        yield site


def name_oneself(page, name, button="Continue with"):
    page.get_by_role("button", name=button).click()
    page.locator("[name=login]").fill(name)
    page.keyboard.press("Enter")


def enter(page, site):
    page.goto(f"{site.url}/#/try")
    name_oneself(page, "ada")
    expect(bar(page)).to_have_text("Live")


def is_renewal(response):
    return "grant_type=refresh_token" in (response.request.post_data or "")


def wait(page, condition, what):
    """Playwright delivers events only while it is called."""
    wait_until(lambda: page.wait_for_timeout(50) or condition(), what)


def test_a_sign_in_returns_to_its_place_and_is_renewed(page, site):
    enter(page, site)
    expect(page).to_have_url(f"{site.url}/#/try")
    expect(page.locator(".who")).to_contain_text("ada")
    assert page.wait_for_event("response", is_renewal).ok
    page.get_by_label("thought", exact=True).fill("Signed in.")
    page.get_by_role("button", name="Call").click()
    page.get_by_role("link", name="Open the session").click()
    expect(page.locator(".heading")).to_contain_text("by ada")


def test_a_duplicated_tab_never_spends_a_refresh_token_twice(page, site):
    renewals = []
    page.context.on(
        "response", lambda each: is_renewal(each) and renewals.append((each.request.post_data, each.status))
    )
    enter(page, site)
    with page.expect_popup() as opened:
        page.evaluate("open(location.href)")  # It gets a copy of sessionStorage, as a duplicated tab does.
    twin = opened.value
    expect(bar(twin)).to_have_text("Live")
    # The first renewal is slow, so that both tabs need it at once. The twin then sleeps through the second.
    with held(page.context, site.tokens) as requests:
        wait(page, lambda: requests, "a renewal")
        wait(page, lambda: page.evaluate("navigator.locks.query()")["pending"] or requests[1:], "the other tab")
    for tab in (page, twin):
        expect(bar(tab)).to_have_text("Live")
    twin.goto(f"{site.url}/livez")
    page.wait_for_event("response", is_renewal)
    twin.goto(site.url)
    for tab in (page, twin):
        expect(bar(tab)).to_have_text("Live")
    assert len(set(renewals)) == len(renewals) >= 2
    assert {status for _, status in renewals} == {200}


def test_a_provider_that_fails_or_hangs_signs_no_one_out(page, site):
    enter(page, site)
    failure = {"status": 503, "body": "<h1>Down</h1>", "headers": {"access-control-allow-origin": "*"}}
    page.route(site.tokens, lambda route: route.fulfill(**failure))
    expect(page.get_by_role("alert")).to_contain_text("The sign-in provider answered with status 503")
    page.route(site.tokens, lambda route: None, times=1)
    page.reload()
    expect(page.get_by_text("Loading…")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("The sign-in provider does not answer")
    page.unroute(site.tokens)
    expect(bar(page)).to_have_text("Live")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_sign_in_says_that_it_waits_for_the_provider_and_why_it_failed(page, site):
    page.goto(site.url)
    waiting = []
    page.route(site.tokens, lambda route: waiting.append(route))
    name_oneself(page, "ada")
    expect(page.get_by_role("status")).to_have_text("Waiting for the sign-in provider…")
    wait(page, lambda: waiting, "the request for a token")
    waiting[0].fulfill(status=502, body="<h1>Bad gateway</h1>", headers={"access-control-allow-origin": "*"})
    expect(page.get_by_role("alert")).to_contain_text("The sign-in provider answered with status 502")


def test_a_renewal_under_way_does_not_outlast_a_sign_out(page, site):
    enter(page, site)
    with page.expect_response(is_renewal) as renewal, held(page, site.tokens) as requests:
        wait(page, lambda: requests, "a renewal")
        page.get_by_role("button", name="Sign out").click()
        sign_in(page, KEY)
        expect(page.locator(".who")).to_contain_text("acme")
    token = renewal.value.json()["access_token"]
    page.evaluate("navigator.locks.request(`thoughtline.credentials:/`, () => {})")  # Waits until the renewal is over.
    assert token not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    expect(page.locator(".who")).not_to_contain_text("ada")


def test_after_a_sign_out_the_provider_asks_who_is_there(page, site):
    enter(page, site)
    page.get_by_role("button", name="Sign out").click()
    name_oneself(page, "grace")
    expect(page.locator(".who")).to_contain_text("grace")


def test_a_forged_answer_signs_no_one_in_or_out(page, site):
    forged = f"{site.url}/?code=a&state=b"
    page.goto(forged)
    expect(page.get_by_role("alert")).to_contain_text("not started in this tab")
    name_oneself(page, "ada")
    expect(bar(page)).to_have_text("Live")
    page.goto(forged)
    expect(page.locator(".who")).to_contain_text("ada")


def test_a_member_of_two_teams_chooses_one(page):
    with serving({"THOUGHTLINE_TENANT_CLAIM": "teams"}, teams={"ada": ["north", "south"]}) as site:
        page.goto(site.url)
        name_oneself(page, "ada")
        page.get_by_role("button", name="south").click()
        expect(page.locator(".who")).to_contain_text("south")
        expect(bar(page)).to_have_text("Live")


def test_with_no_refresh_token_a_sign_in_ends_and_one_click_returns_to_the_same_place(page):
    with serving(refresh_tokens=False) as site:
        enter(page, site)
        expect(page.get_by_role("alert")).to_contain_text("Your sign-in has ended")
        page.get_by_role("button", name="Continue with").click()
        expect(page.get_by_role("button", name="Call")).to_be_visible()
        name_oneself(page, "grace", "Use another account")
        expect(page.locator(".who")).to_contain_text("grace")
