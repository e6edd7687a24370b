"""The dashboard, exports and the terminal, on large sessions and a busy feed.

Headless Chromium at 1440 by 900 draws in software, on the same two cores as the service. The sessions have 20
interleaved branches, with a revision every 25 steps. The thoughts are shaped as agents write them: the median has about
530 characters, three in four have Markdown, and three in ten are in Chinese. A session is shown once its last step is
painted, counted from the start of a navigation with an empty cache. Scrolling moves 100 pixels a frame, and a frame at
60 Hz takes 16.7 ms. The busy feed is 500 thoughts a second over 200 sessions, with one of them open beside the list.
"""

import itertools
import json
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from statistics import median

from playwright.sync_api import Browser, Page

from benchmarks.rig import texts
from benchmarks.rig.connection import Connection, Request
from benchmarks.rig.figures import Figure, amount
from benchmarks.rig.holdups import watch
from benchmarks.rig.real_texts import real_thoughts
from benchmarks.rig.service import KEY, TENANT, Service, service
from benchmarks.rig.timing import milliseconds, percentile
from tests.harness.browser import WIDE, chromium

BRANCHES = 20
EVENTS_A_SECOND = 500
TWO_FRAMES_MS = 34

SIGN_IN = f"sessionStorage.setItem('thoughtline.credentials:/', {json.dumps(json.dumps({'token': KEY}))})"
# Gives the time at which a frame with something that matches the selector has been painted.
PAINTED = """async (selector) => {
  do await new Promise(requestAnimationFrame); while (!document.querySelector(selector));
  await new Promise(requestAnimationFrame);
  return performance.now();
}"""
FRAMES = """async ([count, pixels]) => {
  const times = [];
  while (times.length <= count) {
    times.push(await new Promise(requestAnimationFrame));
    document.querySelector(".timeline .scroller").scrollBy(0, pixels);
  }
  return times.slice(1).map((time, index) => time - times[index]);
}"""
OPEN_FROM_LIST = f"""async () => {{
  const start = performance.now();
  const link = document.querySelector(".picker a:not([aria-current])");
  link.click();
  return (await ({PAINTED})(`.step a[href^="${{link.hash}}"]`)) - start;
}}"""


def thought(number: int) -> dict[str, object]:
    return texts.thought(number, real_thoughts()[number % len(real_thoughts())])


def branching_session(connection: Connection, length: int) -> str:
    session: str = connection.post("/api/sessions", thought(1))["sessionId"]
    for step in range(2, length + 1):
        fields = {"branchId": f"option-{step % BRANCHES}", "branchFromThought": 1}
        revision = {"revisesThought": step - BRANCHES} if step % 25 == 0 else {}
        connection.post(f"/api/sessions/{session}/thoughts", thought(step) | fields | revision)
    return session


@contextmanager
def opened(browser: Browser, product: Service, session: str, step: int) -> Iterator[tuple[Page, float]]:
    """A new visitor's page on a session, and how long it took to show `step`."""
    with browser.new_context(viewport=WIDE) as context:
        context.add_init_script(SIGN_IN)
        page = context.new_page()
        page.goto(f"{product.node.url}/#/sessions/{session}", wait_until="commit")
        yield page, page.evaluate(PAINTED, f'[aria-label="Step {step}"]')


def frames(name: str, times: list[float], note: str = "") -> Figure:
    spread = f"median {amount(median(times), 'ms')}, longest {amount(max(times), 'ms')}"
    return Figure(f"{name}, p95 frame", percentile(times, 95), "ms", at_most=TWO_FRAMES_MS, note=spread + note)


def sessions(browser: Browser, product: Service, small: str, large: str, length: int) -> Iterator[Figure]:
    times = []
    for _ in range(3):
        with opened(browser, product, small, 1000) as (_, shown):
            times.append(shown)
    yield Figure("Show 1,000 thoughts", median(times), "ms", at_most=1000)
    with opened(browser, product, large, length) as (page, shown):
        yield Figure(f"Show {length:,} thoughts", shown, "ms")
        before = page.locator(".timeline .scroller").evaluate("it => it.scrollTop")
        times = page.evaluate(FRAMES, [180, -100])
        if page.locator(".timeline .scroller").evaluate("it => it.scrollTop") > before - 10_000:
            raise RuntimeError("The session did not scroll")
        yield frames(f"Scroll {length:,} thoughts", times)


def write_steadily(connection: Connection, ids: list[str], done: threading.Event) -> float:
    """Appends in turn to each session until it is told to stop, or for 30 s, and returns the rate that it reached."""
    start = time.monotonic()
    for sent in itertools.count(1):
        connection.post(f"/api/sessions/{ids[sent % len(ids)]}/thoughts", thought(sent + 1))
        if done.wait(start + sent / EVENTS_A_SECOND - time.monotonic()) or time.monotonic() > start + 30:
            break
    return sent / (time.monotonic() - start)


def busy_list(browser: Browser, product: Service, connection: Connection) -> Iterator[Figure]:
    ids = [connection.post("/api/sessions", thought(1))["sessionId"] for _ in range(200)]
    done = threading.Event()
    with opened(browser, product, ids[0], 1) as (page, _), ThreadPoolExecutor(1) as thread:
        writing = thread.submit(write_steadily, connection, ids, done)
        try:
            times = page.evaluate(FRAMES, [240, 0])
            clicks = [page.evaluate(OPEN_FROM_LIST) for _ in range(9)]
        finally:
            done.set()
        rate = writing.result()
        latest = connection.post("/api/sessions", thought(1))["sessionId"]
        lag = milliseconds(partial(page.evaluate, PAINTED, f'.picker li:first-child a[href$="{latest}"]'))
    yield Figure("Busy feed, events reached", rate, "/s", at_least=0.98 * EVENTS_A_SECOND)
    yield frames("Busy feed", times)
    yield Figure("Busy feed, from a click on a session to its thoughts", median(clicks), "ms", at_most=200)
    yield Figure("Busy feed, until the list has caught up after it", lag, "ms", at_most=1000)


def documents(product: Service, connection: Connection, session: str, length: int) -> Iterator[Figure]:
    holdups = []
    for format in ("markdown", "mermaid", "json"):
        watched = watch(
            product, partial(connection.send, Request("GET", f"/api/sessions/{session}/export?format={format}"))
        )
        holdups.append(watched.worker_holdup_ms)
        yield Figure(f"Export {length:,} thoughts as {format}", watched.ms, "ms")
    yield Figure("Longest wait of another request during an export", max(holdups), "ms", at_most=50)
    tree = milliseconds(partial(product.command, "show", session, "--tenant", TENANT))
    yield Figure(f"thoughtline show, {length:,} thoughts, from start to exit", tree, "ms")


def measure(quick: bool) -> Iterator[Figure]:
    length = 2000 if quick else 10_000
    with service() as product, Connection(product.node.port) as connection:
        small, large = branching_session(connection, 1000), branching_session(connection, length)
        yield from documents(product, connection, large, length)
        with chromium() as browser:
            yield from sessions(browser, product, small, large, length)
            yield from busy_list(browser, product, connection)
