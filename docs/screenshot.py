"""Takes docs/dashboard.png from a real service. From the project's root: .venv/bin/python -m docs.screenshot"""

from pathlib import Path

from playwright.sync_api import expect

from examples import slow_checkout
from tests.harness.api import Api, ok
from tests.harness.browser import chromium
from tests.harness.servers import Node, Redis

# The example's neighbours in the list: the thoughts of each, and whether it is finished.
OTHERS = [
    (["Which index would speed up the monthly invoice report?", "Therefore index `(account, issued)`."], True),
    (["Plan the move of uploads to object storage.", "List who reads the old paths.", "Copy first."], True),
    (["The login test fails about once in fifty runs.", "Perhaps it depends on the clock."], False),
    (["Should the search service get its own database?", "It only reads.", "Therefore a replica will do."], True),
    (["Review the retry logic in the payment worker.", "It retries on any error.", "Is a charge idempotent?"], False),
]


def main() -> None:
    with Redis() as redis, Node(redis.url) as node, Api(node.url) as api, chromium() as browser:
        for (first, *rest), is_finished in OTHERS:
            session = ok(api.post("/api/sessions?scope=shop", json={"thought": first}))["sessionId"]
            for text in rest:
                api.add(session, text, nextThoughtNeeded=not (is_finished and text == rest[-1]))
        started, *_ = slow_checkout.play(node.url)

        size = {"width": 1440, "height": 960}
        page = browser.new_page(viewport=size, device_scale_factor=1.5, reduced_motion="reduce", locale="en-GB")
        page.goto(f"{node.url}/#/sessions/{started['sessionId']}")
        expect(page.locator(".connection")).to_have_text("Live")
        expect(page.locator(".step")).to_have_count(len(slow_checkout.THOUGHTS))
        expect(page.locator(".picker a")).to_have_count(len(OTHERS) + 1)
        page.screenshot(path=Path(__file__).with_name("dashboard.png"))


if __name__ == "__main__":
    main()
