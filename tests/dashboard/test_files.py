import re
import subprocess
import sys

import pytest

from examples import slow_checkout
from tests.harness.api import ok
from tests.harness.servers import free_port

BROWSER = {"accept": "text/html,application/xhtml+xml,*/*;q=0.8"}


def test_a_browser_gets_the_page_and_a_program_gets_json(api):
    page = api.get("/", headers=BROWSER)
    assert page.headers["content-type"].startswith("text/html")
    assert page.headers["vary"].startswith("accept")
    assert ok(api.get("/")) == ok(api.get("/info", headers=BROWSER))


def test_the_policy_allows_nothing_inline_and_no_other_host(api):
    policy = api.get("/", headers=BROWSER).headers["content-security-policy"]
    sources = dict(directive.split(" ", 1) for directive in policy.split("; "))
    assert sources["default-src"] == sources["frame-ancestors"] == "'none'"
    assert set(sources.values()) == {"'none'", "'self'", "'script'"}


def test_each_file_that_the_page_names_is_served_and_then_revalidated(api):
    paths = re.findall(r'(?:href|src)="(.*?)"', api.get("/", headers=BROWSER).text)
    assert "dashboard/vendor/preact.js" in paths
    for path in paths:
        first = api.get(path)
        assert first.status_code == 200
        assert api.get(path, headers={"if-none-match": first.headers["etag"]}).status_code == 304


@pytest.mark.parametrize("name", ["..%2F__init__.py", "%2e%2e/__init__.py", "vendor", "nothing.js"])
def test_no_other_file_is_served(api, name):
    assert api.get(f"/dashboard/{name}").status_code == 404


def play(url):
    command = [sys.executable, "-I", "-S", slow_checkout.__file__, "--url", url, "--pause", "0"]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_example_plays_a_whole_session_with_only_the_standard_library(api, node):
    session = re.search(r"#/sessions/(\w+)", play(node.url).stdout)[1]
    assert api.summary(session)["status"] == "completed"
    assert [each["step"] for each in api.thoughts(session) if "findings" in each] == [5]


def test_the_example_says_when_no_service_runs():
    assert "make run" in play(f"http://127.0.0.1:{free_port()}").stderr
