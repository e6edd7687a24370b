"""The main jobs in Firefox, behind the shipped nginx file and two nodes.

Playwright drives only a Firefox of its own, so these go through Selenium and geckodriver.
"""

import re
from types import SimpleNamespace

import pytest
from selenium import webdriver
from selenium.webdriver import Keys

from examples import slow_checkout
from tests.dashboard.texts import CHINESE
from tests.deploy.test_proxies import nginx
from tests.harness.api import Api
from tests.harness.browser import WIDE
from tests.harness.programs import conda
from tests.harness.servers import Node, Redis, free_port, wait_until

pytestmark = pytest.mark.system

KEY = "firefox-test-0123456789"
TEXTS = "return [...document.querySelectorAll(arguments[0])].map((it) => it.textContent)"


class Firefox(webdriver.Firefox):
    def __init__(self, downloads):
        options = webdriver.FirefoxOptions()
        options.binary_location = str(conda("firefox", "FirefoxApp/firefox"))
        for argument in ("--headless", f"--width={WIDE['width']}", f"--height={WIDE['height']}"):
            options.add_argument(argument)
        options.set_preference("browser.download.folderList", 2)  # Which means the folder below.
        options.set_preference("browser.download.dir", str(downloads))
        options.set_preference("browser.download.alwaysOpenPanel", False)
        super().__init__(options, webdriver.FirefoxService(str(conda("geckodriver", "geckodriver"))))
        self.implicitly_wait(30)

    def css(self, selector):
        return self.find_element("css selector", selector)

    def shows(self, selector, text):
        wait_until(lambda: any(text in each for each in self.execute_script(TEXTS, selector)), f"{text} in {selector}")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, env = tmp_path_factory.mktemp("firefox"), {"THOUGHTLINE_API_KEYS": f"acme:{KEY}"}
    with Redis() as redis, Node(redis.url, **env) as first, Node(redis.url, **env) as second:
        nodes = {"node-1:3000": f"127.0.0.1:{first.port}", "node-2:3000": f"127.0.0.1:{second.port}"}
        with nginx(folder, free_port(), nodes) as proxy, Api(proxy.url, KEY) as api, Firefox(folder) as firefox:
            yield SimpleNamespace(url=proxy.url, api=api, firefox=firefox, downloads=folder)


@pytest.fixture
def firefox(site):
    """Signed in, in one window, which the test must leave as the only one."""
    firefox = site.firefox
    firefox.get(site.url)
    if firefox.css("[type=password], .who").tag_name == "input":
        firefox.css("[type=password]").send_keys(KEY, Keys.ENTER)
    firefox.shows(".connection", "Live")
    return firefox


def test_a_session_is_watched_searched_renamed_exported_and_deleted(site, firefox):
    played = slow_checkout.play(site.url, KEY)
    session = next(played)["sessionId"]
    firefox.css(f".picker a[href$='{session}']").click()
    firefox.shows(".step li strong", "large carts")
    list(played)
    firefox.shows(".step .hljs-keyword", "for")
    firefox.shows(".step td", "3.1, before")
    firefox.shows(".finding", "24 * 3 is 72")

    firefox.css("[aria-label='Search thoughts']").send_keys("eagerly")
    firefox.css(".picker .excerpt mark").click()
    firefox.shows("[aria-label='Step 8'].target mark", "eagerly")

    firefox.css("[title=Edit]").click()
    firefox.css("[name=title]").clear()
    firefox.css("[name=title]").send_keys("Slow checkout", Keys.ENTER)
    firefox.shows(".heading h1", "Slow checkout")

    firefox.css("[title=Export]").click()
    firefox.css("[value=markdown]").click()
    file = site.downloads / f"slow-checkout-{session[:11]}.md"
    wait_until(lambda: file.exists() and "```python" in file.read_text(), "the download")

    firefox.css("[title=Delete]").click()
    firefox.css("dialog .danger").click()
    firefox.shows(".nothing", "No session matches.")
    assert site.api.get(f"/api/sessions/{session}").status_code == 404


def test_a_memory_is_kept_recalled_and_forgotten(site, firefox):
    firefox.get(f"{site.url}/#/try/remember?scope=depot")
    firefox.css("[name=content]").send_keys("The zeppelin lands at noon.", Keys.CONTROL, Keys.ENTER)
    firefox.shows("[aria-label=Answer]", "succeeded")
    site.api.tool("remember", content="Tea is at five.", context={"order": 1234567890123456789}, scope="depot")

    firefox.get(f"{site.url}/#/memories/depot")
    firefox.shows(".memory pre", "1234567890123456789")
    firefox.css("[aria-label=Cue]").send_keys("zeppelin")
    firefox.shows(".column > .note", "1 match")
    firefox.css("[title=Forget]").click()
    firefox.css("dialog .danger").click()
    firefox.shows(".column > .note", "Nothing comes to mind.")


def test_a_hidden_tab_leaves_the_feed_to_a_visible_one_and_catches_up_when_it_is_shown(site, firefox):
    address, first = f"{site.url}/#/sessions/{(session := site.api.start('Before.'))}", firefox.current_window_handle
    firefox.get(address)
    firefox.shows(".step", "Before.")
    firefox.execute_script("addEventListener('visibilitychange', () => window.wasHidden ||= document.hidden)")
    firefox.switch_to.new_window("tab")
    firefox.get(address)
    firefox.shows(".connection", "Live")
    site.api.add(session, "Meanwhile.")
    firefox.shows(".step", "Meanwhile.")
    firefox.close()
    firefox.switch_to.window(first)
    firefox.shows(".step", "Meanwhile.")
    assert firefox.execute_script("return window.wasHidden")


def test_six_windows_stay_live_and_are_signed_out_together(site, firefox):
    session = site.api.start("The first.")
    for number in range(6):
        if number:
            firefox.switch_to.new_window("window")
        firefox.get(f"{site.url}/#/sessions/{session}")
        firefox.shows(".step", "The first.")
    site.api.add(session, CHINESE)
    for window in firefox.window_handles:
        firefox.switch_to.window(window)
        firefox.shows(".step strong", "现象：")
        firefox.shows(".connection", "Live")

    firefox.css("[title='Sign out']").click()
    for window in reversed(firefox.window_handles):
        firefox.switch_to.window(window)
        firefox.shows("h1", "Sign in to Thoughtline")
        assert not re.search("The first|tl_", firefox.page_source + firefox.current_url)
        if len(firefox.window_handles) > 1:
            firefox.close()
