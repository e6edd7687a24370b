"""A store that is closed to anonymous requests, with two nodes. Tests keep apart by each using its own tenants."""

import contextlib
import secrets

import pytest

from tests.harness.api import Api, ok
from tests.harness.commands import Operator
from tests.harness.servers import Node, Redis

OPERATOR_KEY = "an-operators-key-for-tests"


@pytest.fixture(scope="package")
def store():
    with Redis() as server:
        Operator(server.url).key("first")
        yield server


@pytest.fixture(scope="package")
def nodes(store):
    settings = {
        "ALLOWED_ORIGINS": "https://App.example.com/",
        "THOUGHTLINE_ADDRESS_FAILURES": "1000000",
        "THOUGHTLINE_OPERATOR_KEYS": f"ops:{OPERATOR_KEY}",
    }
    with Node(store.url, **settings) as one, Node(store.url, **settings) as two:
        yield one, two


@pytest.fixture(scope="package")
def operator(store):
    return Operator(store.url)


@pytest.fixture
def tenant():
    return f"team-{secrets.token_hex(4)}"


@pytest.fixture
def connect(nodes):
    """Gives a client with a key, for the first node or the second."""
    with contextlib.ExitStack() as clients:
        yield lambda key=None, node=0: clients.enter_context(Api(nodes[node].url, key))


@pytest.fixture
def ops(connect):
    """A client with the operator's key."""
    return connect(OPERATOR_KEY)


@pytest.fixture
def make_key(ops, tenant):
    """Makes a key of the test's tenant, sooner than the command can."""
    return lambda **options: ok(ops.post(f"/api/admin/tenants/{tenant}/keys", json=options))["key"]
