"""Real clients, through haproxy in round robin over two nodes that restart in the middle of a task."""

import contextlib
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.harness.api import Api
from tests.harness.mcp import TASK, Pipe, assert_task_is_stored, text_of
from tests.harness.programs import THOUGHTLINE, node, node_environment, npm
from tests.harness.proxy import Haproxy
from tests.harness.servers import Node, Redis, wait_until

pytestmark = pytest.mark.system

HERE = Path(__file__).parent
KEY = "k" * 24
WITH_CONNECTION = ["typescript 1", "typescript 2", "python 1", "python 2", "mcp-remote"]
WITHOUT = ["typescript 2-stateless", "python 2-stateless", "inspector"]
PYTHON_1 = [THOUGHTLINE.with_name("uv"), "run", "-q", "--isolated", "--no-project", "--with", "mcp==1.30.0", "python"]


class Service:
    def __init__(self, stack, home):
        redis = stack.enter_context(Redis())
        self.nodes = [stack.enter_context(Node(redis.url, THOUGHTLINE_API_KEYS=f"team:{KEY}")) for _ in range(2)]
        self.url = stack.enter_context(Haproxy(self.nodes)).url
        self.api = stack.enter_context(Api(self.url, KEY))
        self.programs = npm(HERE / "node") / ".bin"
        self.env = node_environment() | {"MCP_REMOTE_CONFIG_DIR": str(home), "MCP_CATALOG_PATH": str(home / "mcp.json")}
        self._stack = stack

    def wait_for_both_nodes(self):
        def takes_turns():
            answers = [self.api.get("/health") for _ in range(4)]
            uptimes = [answer.json()["uptime"] for answer in answers if answer.status_code == 200]
            return len(uptimes) == 4 and uptimes != sorted(uptimes)

        wait_until(takes_turns, "haproxy to use both nodes")

    def connect(self, name, path="/mcp"):
        """A function that sends a thought through this client, and gives the result."""
        url, (family, _, kind) = self.url + path, name.partition(" ")
        if family == "inspector":
            return lambda thought: text_of(self.inspect("tools/call", "--tool-name", "sequential_thinking", **thought))
        if family == "mcp-remote":
            command = [self.programs / "mcp-remote", url, "--header", "Authorization:${AUTHORIZATION}"]
            bridge = self._stack.enter_context(Pipe(command, self.env | {"AUTHORIZATION": f"Bearer {KEY}"}))
            bridge.shake_hands().send({"jsonrpc": "2.0", "method": "notifications/initialized"})
            return lambda thought: bridge.tool("sequential_thinking", **thought)
        python = [*(PYTHON_1 if kind == "1" else [sys.executable]), HERE / "drive.py"]
        command = python if family == "python" else [node(), HERE / "node" / "drive.js"]
        driver = self._stack.enter_context(Pipe([*command, kind, url, KEY], self.env))
        return lambda thought: text_of(driver.exchange(thought))

    def inspect(self, *method, **arguments):
        command = [self.programs / "mcp-inspector", "--cli", f"{self.url}/mcp", "--method", *method]
        for name, value in arguments.items():
            command += ["--tool-arg", f"{name}={value if isinstance(value, str) else json.dumps(value)}"]
        command += ["--header", f"Authorization: Bearer {KEY}"]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)


def work(name, think, thoughts, session=None):
    """A client with a connection never passes the session's id, so it is the connection that must last."""
    for thought in thoughts:
        session = think(thought | ({"sessionId": session} if session and name not in WITH_CONNECTION else {}))[
            "sessionId"
        ]
    return session


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        yield Service(stack, tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module")
def interrupted(service):
    """Each client, and its session, after three thoughts and a restart of both nodes at once."""

    def begin(name):
        think = service.connect(name)
        return name, (think, work(name, think, TASK[:3]))

    with ThreadPoolExecutor(2) as threads:
        begun = dict(threads.map(begin, WITH_CONNECTION + WITHOUT))
    service.nodes[0].stop()
    service.nodes[1].kill()
    for each in service.nodes:
        each.start()
    service.wait_for_both_nodes()
    return begun


@pytest.mark.parametrize("name", WITH_CONNECTION + WITHOUT)
def test_a_client_finishes_its_task_after_both_nodes_restart(service, interrupted, name):
    think, session = interrupted[name]
    assert work(name, think, TASK[3:], session) == session
    assert_task_is_stored(service.api, session)


def test_an_http_sse_client_finishes_its_task_after_a_rolling_restart(service):
    # Rolling, because `EventSource` gives up for good when a proxy with no node left answers 503.
    # This client sends no `Last-Event-ID`, so it comes back as a new connection.
    name = "typescript 1-sse"
    think = service.connect(name, "/sse")
    session = work(name, think, TASK[:3])
    for each in service.nodes:
        each.restart()
        service.wait_for_both_nodes()
    assert work(name, think, TASK[3:], session) == session
    assert_task_is_stored(service.api, session)


def test_the_inspector_finds_the_schemas_portable(service):
    assert len(service.inspect("tools/list", "--strict")["tools"]) == 13


def test_thoughts_that_the_typescript_sdk_sends_at_once_to_two_nodes_never_split_a_task(service):
    tasks, before = 1000, {row["id"] for row in sessions(service.api)}
    service.wait_for_both_nodes()
    command = [node(), HERE / "node" / "parallel.js", service.url + "/mcp", KEY, str(tasks)]
    done = subprocess.run(command, env=service.env, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr
    answered = json.loads(done.stdout)
    assert [ids for ids in answered if len(set(ids)) > 1] == []
    stored = {row["id"]: (row["status"], row["stepCount"]) for row in sessions(service.api) if row["id"] not in before}
    assert stored == {ids[0]: ("completed", len(ids)) for ids in answered}
    assert len(stored) == tasks


def sessions(api, **query):
    page = api.get("/api/sessions", params={"limit": 1000, **query}).json()
    return page["sessions"] + (sessions(api, cursor=page["nextCursor"]) if "nextCursor" in page else [])
