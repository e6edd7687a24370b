"""Every operation, stream and resource, tried by those who must not get at a tenant's data."""

import contextlib
import re

import pytest

from tests.harness import sweep
from tests.harness.api import ok
from thoughtline.http.route import Access
from thoughtline.routes import ROUTES

SECRET = "okapi-secret"
NAME = "plan"
FAILURE = re.compile(r'"isError":true|"error":\{')
OPEN_TO_ALL = re.compile(
    r"/(|info|health|api/health|livez|readyz|openapi\.json|api/sign-in|\.well-known/oauth-.*|dashboard/.*)"
)


@pytest.fixture
def owner(operator, connect, tenant):
    return connect(operator.key(tenant))


@pytest.fixture
def held(owner):
    return sweep.stock(owner, NAME, SECRET)


def contents(store, tenant, ignoring=()):
    """All that Redis holds of a tenant, but for its counts of requests."""
    readers = {b"hash": "HGETALL {}", b"zset": "ZRANGE {} 0 -1 WITHSCORES", b"stream": "XRANGE {} - +"}
    found = {}
    with store.client() as client:
        for key in map(bytes.decode, client.keys(f"tl:{{{tenant}}}:*")):
            if key.split(":")[2] not in ("rate", *ignoring):
                found[key] = client.execute_command(*readers.get(client.type(key), "DUMP {}").format(key).split())
                if ":session:" in key:
                    del found[key][b"window"], found[key][b"requests"]
    return found


def answers(api, held):
    """Each call with its status and, unless it is a stream, its body."""
    for call in sweep.calls(held):
        with sweep.send(api, call) as response:
            yield call, response.status_code, "" if sweep.is_stream(response) else response.read().decode()


def test_the_sweep_reaches_every_route_and_finds_the_data_of_its_owner(owner, held):
    """Or else the tests below would pass by missing."""
    answered = list(answers(owner, held))
    assert {call.route for call, *_ in answered} == set(ROUTES)
    succeeded = {call.operation for call, status, text in answered if status < 300 and not FAILURE.search(text)}
    # The first has no issuer to describe, and the others want what an earlier call has removed, or a file's name.
    excused = re.compile(r"well-known|^DELETE|forget|/dashboard/")
    assert {call.operation for call, *_ in answered if not excused.search(call.operation)} - succeeded == set()
    showing = " ".join(str(call) for call, _, text in answered if SECRET in text)
    for operation in (
        "/export",
        "/sequence",
        "/api/scopes/",
        "recall",
        "get_thought_branch",
        "resources/read",
        "prompts/get",
    ):
        assert operation in showing


def test_without_credentials_only_the_public_routes_answer(store, connect, tenant, held):
    before = contents(store, tenant)
    for call, status, text in answers(connect(), held):
        assert status == 401 or (OPEN_TO_ALL.fullmatch(call.route.path) and status in (200, 404)), call
        assert SECRET not in text, call
    assert contents(store, tenant) == before


def test_another_tenant_sees_and_changes_nothing(store, operator, connect, tenant, owner, held):
    key = operator.key(f"{tenant}}}:*")
    before = contents(store, tenant)
    for call, status, text in answers(connect(key), held):
        assert status < 500, call
        assert SECRET not in text, call
        assert held.session not in text or held.session in str(call), call
    assert contents(store, tenant) == before
    assert ok(
        owner.post(
            "/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "ping"}, headers={"mcp-session-id": held.connection}
        )
    )


def test_another_tenants_streams_stay_silent(operator, connect, tenant, owner, held):
    key = operator.key(f"{tenant}-2")
    stranger = connect(key)
    with contextlib.ExitStack() as stack:
        streams = []
        for call in sweep.calls(held):
            if call.route.method == "GET" or (call.body and call.body.get("method") == "subscriptions/listen"):
                response = stack.enter_context(sweep.send(stranger, call))
                streams += [(call, response)] if sweep.is_stream(response) else []
        with owner.events("/api/mcp/sse", include="thought") as events:
            owner.add(held.session, f"{SECRET} again")
            assert SECRET in next(events)["thought"]
        operator.run("keys", "revoke", key)  # Which ends the streams, so that they can be read whole.
        assert len({call.route for call, _ in streams}) >= 4
        for call, response in streams:
            assert not re.search(f"{SECRET}|thoughtProcessed|resources/updated", response.read().decode()), call


def test_a_read_only_key_changes_nothing(store, operator, connect, tenant, held):
    # An MCP connection is its holder's own affair: even a reader may subscribe, get answers and hang up.
    connections = ("connection", "holder", "mail", "ended")
    before = contents(store, tenant, connections)
    for call, status, _ in answers(connect(operator.key(tenant, "--read-only")), held):
        assert status == 403 if call.route.access is Access.WRITE else status < 500, call
    assert contents(store, tenant, connections) == before
