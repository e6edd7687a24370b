"""Debian's Chromium, driven by Playwright."""

import contextlib
from collections.abc import Iterator

from playwright.sync_api import Browser, sync_playwright

from tests.harness.programs import debian

WIDE = {"width": 1440, "height": 900}
NARROW = {"width": 375, "height": 740}


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=debian("chromium")) as browser:
        yield browser
