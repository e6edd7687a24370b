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
    r"/(|info|health|api/health|livez|readyz|startedz|openapi\.json|api/sign-in|\.well-known/oauth-.*|dashboard/.*)"
)


@pytest.fixture
def owner(connect, make_key):
    return connect(make_key())


@pytest.fixture
def held(owner):
    return sweep.stock(owner, NAME, SECRET)


def contents(store, owner, ignoring=()):
    """All that Redis holds of the owner's tenant, but for its counts of requests."""
    readers = {b"hash": "HGETALL {}", b"zset": "ZRANGE {} 0 -1 WITHSCORES", b"stream": "XRANGE {} - +"}
    ok(owner.get("/api/sessions"))  # The lists take in the latest writes when they are next read.
    found = {}
    with store.client() as client:
        for key in map(bytes.decode, client.keys(f"tl:{{{ok(owner.get('/api/me'))['tenant']}}}:*")):
            if key.split(":")[2] not in ("rate", "last-used", *ignoring):
                found[key] = client.execute_command(*readers.get(client.type(key), "DUMP {}").format(key).split())
                if ":session:" in key:
                    del found[key][b"window"], found[key][b"requests"]
    return found


def answers(api, held):
    return sweep.answers(api, sweep.calls(held))


def test_the_sweep_reaches_every_route_and_finds_the_data_of_its_owner(owner, held):
    """Or else the tests below would pass by missing."""
    answered = list(answers(owner, held))
    assert {call.route for call, *_ in answered} == set(ROUTES)
    succeeded = {call.operation for call, status, text in answered if status < 300 and not FAILURE.search(text)}
    # These need an issuer, an operator's key, what an earlier call has removed, or a file's name.
    excused = re.compile(r"well-known|/api/admin/|^DELETE|forget|/dashboard/")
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


def test_without_credentials_only_the_public_routes_answer(store, connect, owner, held):
    before = contents(store, owner)
    for call, status, text in answers(connect(), held):
        assert status == 401 or (OPEN_TO_ALL.fullmatch(call.route.path) and status in (200, 404)), call
        assert SECRET not in text, call
    assert contents(store, owner) == before


def test_another_tenant_sees_and_changes_nothing(store, operator, connect, tenant, owner, held):
    key = operator.key(f"{tenant}}}:*")
    before = contents(store, owner)
    for call, status, text in answers(connect(key), held):
        assert status < 500, call
        assert SECRET not in text, call
        assert held.session not in text or held.session in str(call), call
    assert contents(store, owner) == before
    assert ok(
        owner.post(
            "/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "ping"}, headers={"mcp-session-id": held.connection}
        )
    )


def test_another_tenants_streams_stay_silent(operator, connect, tenant, owner, held):
    key = operator.key(f"{tenant}-2")
    stranger = connect(key)
    with contextlib.ExitStack() as stack:
        streams = sweep.open_streams(stack, stranger, held)
        with owner.events("/api/mcp/sse", include="thought") as events:
            owner.add(held.session, f"{SECRET} again")
            assert SECRET in next(events)["thought"]
        operator.run("keys", "revoke", key)  # Which ends the streams, so that they can be read whole.
        assert len({call.route for call, _ in streams}) >= 4
        for call, response in streams:
            assert not re.search(f"{SECRET}|thoughtProcessed|resources/updated", response.read().decode()), call


def test_a_read_only_key_changes_nothing(store, make_key, connect, owner, held):
    # An MCP connection is its holder's own affair: even a reader may subscribe, get answers and hang up.
    connections = ("connection", "holder", "mail", "ended")
    before = contents(store, owner, connections)
    for call, status, _ in answers(connect(make_key(readOnly=True)), held):
        assert status == 403 if call.route.access in (Access.WRITE, Access.OPERATOR) else status < 500, call
    assert contents(store, owner, connections) == before
