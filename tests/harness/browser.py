"""Debian's Chromium, driven by Playwright."""

import contextlib
from collections.abc import Iterator

from playwright.sync_api import Browser, sync_playwright

from tests.harness.programs import debian

WIDE = {"width": 1440, "height": 900}
NARROW = {"width": 375, "height": 740}


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    """With its back/forward cache on, as users have it."""
    options = {"executable_path": debian("chromium"), "ignore_default_args": ["--disable-back-forward-cache"]}
    with sync_playwright() as playwright, playwright.chromium.launch(**options) as browser:
        yield browser
