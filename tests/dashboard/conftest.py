from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.harness.browser import WIDE, chromium
from tests.harness.programs import npm

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    """Not for longer, since Playwright holds the thread's event loop, which other modules' tests need."""
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """Fails its test on an uncaught error, a breach of the Content-Security-Policy, or a request to another host."""
    faults = []
    with browser.new_context(viewport=WIDE) as context:
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        context.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
        yield context.new_page()
    assert not faults


@pytest.fixture(scope="session")
def packages():
    return npm(Path(__file__).parent)
