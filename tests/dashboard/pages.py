"""The parts of the page that tests look at, and what they do to it most."""

import contextlib

from playwright.sync_api import expect


def bar(page):
    return page.locator(".connection")


def thoughts(page):
    return page.locator(".step > .prose")


def step(page, number):
    return page.get_by_role("article", name=f"Step {number}", exact=True)


def titles(page):
    return page.locator(".sidebar .picker").first.locator(".title")


def watch(page, node, session):
    page.goto(f"{node.url}/#/sessions/{session}")
    expect(bar(page)).to_have_text("Live")


def sign_in(page, key):
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")


def confirm(within, name):
    """Presses a button, and then the one of the same name in its dialog."""
    within.get_by_role("button", name=name, exact=True).click()
    within.get_by_role("dialog").get_by_role("button", name=name).click()


@contextlib.contextmanager
def held(page, url, method=None):
    """Holds up the requests to `url` on their way, and lets them go at the end. `page` may be a whole context."""
    routes = []

    def hold(route):
        if is_holding and method in (None, route.request.method):
            routes.append(route)
        else:
            route.fallback()

    is_holding = True
    page.route(url, hold)
    yield routes
    is_holding = False
    for route in routes:
        route.continue_()
