import pytest
from playwright.sync_api import expect

from tests.harness.api import Api
from tests.harness.commands import Operator
from tests.harness.openid import CLIENT_ID, OpenIdProvider
from tests.harness.servers import Node

pytestmark = pytest.mark.system


def sign_in(page, key):
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")


def test_a_key_signs_in_until_it_is_revoked(page, own_redis):
    operator = Operator(own_redis.url)
    key = operator.key("acme")
    with Node(own_redis.url) as node, Api(node.url, key) as api:
        session = api.start("Only for acme.")
        page.goto(f"{node.url}/#/sessions/{session}")
        for wrong in (f"{key}x", "ключ"):
            sign_in(page, wrong)
            expect(page.get_by_role("alert")).to_contain_text("That key was refused")
        sign_in(page, f" {key} ")
        expect(page.locator(".step")).to_contain_text("Only for acme.")
        page.reload()
        expect(page.locator(".step")).to_contain_text("Only for acme.")
        assert key not in page.evaluate("JSON.stringify(localStorage) + location.href")

        operator.run("keys", "revoke", operator.run("keys", "list").splitlines()[-1].split()[0])
        expect(page.get_by_role("alert")).to_have_text("Your key was revoked or has expired.")
        expect(page.get_by_text("Only for acme.")).to_have_count(0)


def test_a_read_only_key_is_told_so_and_signing_out_forgets_it(page, own_redis):
    operator = Operator(own_redis.url)
    with Node(own_redis.url) as node, Api(node.url, operator.key("acme")) as api:
        page.goto(f"{node.url}/#/sessions/{api.start()}")
        page.get_by_label("Stay signed in").check()
        sign_in(page, key := operator.key("acme", "--read-only"))
        page.get_by_role("button", name="Delete").click()
        page.get_by_role("dialog").get_by_role("button", name="Delete").click()
        expect(page.get_by_role("alert")).to_contain_text("read-only")
        page.keyboard.press("Escape")
        assert key in page.evaluate("JSON.stringify(localStorage)")
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("API key")).to_be_visible()
        assert page.evaluate("localStorage.length + sessionStorage.length") == 0


def test_an_openid_provider_signs_in_and_its_tokens_are_renewed(page, own_redis):
    node = Node(own_redis.url)
    with OpenIdProvider([f"{node.url}/"], token_seconds=4) as provider:
        node.env |= {
            "THOUGHTLINE_OIDC_ISSUER": provider.url,
            "THOUGHTLINE_OIDC_AUDIENCE": f"{node.url}/mcp",
            "THOUGHTLINE_OIDC_CLIENT_ID": CLIENT_ID,
        }
        with node:
            page.goto(f"{node.url}/?code=forged&state=forged#/try")
            expect(page.get_by_role("alert")).to_contain_text("not started in this tab")
            page.goto(f"{node.url}/#/try")
            page.get_by_role("button", name="Continue with").click()
            page.locator("[name=login]").fill("ada")
            page.keyboard.press("Enter")
            expect(page.locator(".connection")).to_have_text("Live")
            expect(page).to_have_url(f"{node.url}/#/try")

            page.wait_for_event("response", lambda each: "refresh_token" in (each.request.post_data or ""))
            page.get_by_label("thought", exact=True).fill("Signed in.")
            page.get_by_role("button", name="Call").click()
            page.get_by_role("link", name="Open the session").click()
            expect(page.locator(".heading")).to_contain_text("by ada")
