import json
import os
import pty
import re
import subprocess
import sys

import pytest

from tests.deploy import job
from tests.harness.programs import THOUGHTLINE
from tests.harness.servers import Node, Redis, clean_environment, free_port, wait_until

KEYS = {"THOUGHTLINE_API_KEYS": f"default:{job.KEY}"}


def lines(node):
    return [json.loads(line) for line in node.log.split("\n")[:-1]]


def logged(node, answer):
    def found():
        return [line for line in lines(node) if line.get("request_id") == answer.headers["X-Request-Id"]]

    wait_until(found, "the log line")
    return found()[-1]


@pytest.fixture(scope="module")
def verbose():
    env = {"THOUGHTLINE_ACCESS_LOG": "true", "THOUGHTLINE_LOG_LEVEL": "debug", **KEYS}
    with Redis() as redis, Node(redis.url, **env) as node:
        yield node


def test_the_access_log_has_a_line_under_the_id_of_each_answer(verbose):
    with job.client(verbose.url) as caller:
        first, second = (caller.post("/api/sessions", json={"thought": text}) for text in ("One", ""))
    assert logged(verbose, first).items() >= {"method": "POST", "route": "/api/sessions", "status": 200}.items()
    assert logged(verbose, second).items() >= {"status": 400, "code": "INVALID_INPUT"}.items()


@pytest.mark.parametrize(("given", "kept"), [("from-the-proxy.1", True), ('"}{ x', False), ("x" * 129, False)])
def test_a_plain_request_id_is_kept_and_any_other_replaced(verbose, given, kept):
    with job.client(verbose.url) as caller:
        answer = caller.get("/api/usage", headers={"X-Request-Id": given})
    assert (logged(verbose, answer)["request_id"] == given) is kept


def test_even_the_fullest_log_holds_no_text_name_or_credential(verbose):
    with job.client(verbose.url) as caller:
        caller.post("/think?sessionId=private", json={"thought": "private"})
        caller.post("/think", json={"thought": "private", "thoughtNumber": "private"})
        caller.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "resources/read", "params": ["private"]})
        caller.get("/api/mcp/sse?ticket=private", headers={"Authorization": "Bearer private"})
        logged(verbose, caller.get("/api/sessions/private/thoughts"))
    assert "private" not in verbose.log
    assert job.KEY not in verbose.log


def test_by_default_only_the_faults_of_the_server_are_logged():
    with Redis() as redis, Node(redis.url, **KEYS) as node, job.client(node.url) as caller:
        job.think_it_through(node.url)
        redis.kill()
        answer = caller.post("/api/sessions", json={"thought": "Anyone there?"})
        assert logged(node, answer).items() >= {"level": "warning", "status": 503, "code": "UNAVAILABLE"}.items()
        assert [line["status"] for line in lines(node) if "status" in line] == [503]


CRASH = """
import asyncio, logging, sys, httpx2
from thoughtline import app
from thoughtline.monitoring import logs
from thoughtline.settings import Settings
from thoughtline.http.route import Access, Route

async def crash(request):
    logging.getLogger("some.library").warning(f"Cannot read {sys.argv[1]}")
    try:
        int(sys.argv[1])
    except ValueError as error:
        raise KeyError(sys.argv[1]) from error

logs.configure("info")
app.ROUTES = [Route("GET", "/", crash, Access.OPEN)]
transport = httpx2.ASGITransport(app.App(Settings(redis_url=sys.argv[2])))
answer = asyncio.run(httpx2.AsyncClient(transport=transport).get("http://localhost/"))
print(answer.status_code, answer.headers["X-Request-Id"])
"""


def test_a_crash_is_logged_with_its_types_and_frames_but_not_with_what_they_quote(redis):
    result = subprocess.run(
        [sys.executable, "-c", CRASH, "private", redis.url], capture_output=True, text=True, check=True
    )
    library, crash, answered = map(json.loads, result.stderr.splitlines())
    assert "private" not in result.stderr
    assert result.stdout.split() == ["500", crash["request_id"]]
    assert [error["type"] for error in crash["exceptions"]] == ["KeyError", "ValueError"]
    assert crash["exceptions"][0]["frames"][-1].endswith("in crash")
    assert (library["logger"], answered["code"]) == ("some.library", "INTERNAL")


def test_at_a_terminal_the_log_is_plain_lines(redis):
    ours, theirs = pty.openpty()
    command = [THOUGHTLINE, "serve", "--port", str(free_port())]
    environment = clean_environment() | {"THOUGHTLINE_REDIS_URL": redis.url}
    with subprocess.Popen(command, env=environment, stderr=theirs) as serving, open(ours) as terminal:  # noqa: PTH123
        os.close(theirs)
        try:
            line = next(line for line in terminal if "running on" in line)
        finally:
            serving.terminate()
            serving.wait()
    assert re.match(r"\d\d:\d\d:\d\d info +Uvicorn running on http://", line)
