import pytest

from tests.harness.mcp import LATEST_HANDSHAKE, STATELESS, Http, Sse, stdio

CONNECTED = ["http", "sse", "stdio", "stateless stdio"]


@pytest.fixture
def http(api, other_api):
    """An MCP session whose requests alternate between two nodes."""
    return Http(api, other_api).shake_hands()


@pytest.fixture
def stateless(api, other_api):
    return Http(api, other_api, revision=STATELESS)


@pytest.fixture(scope="session")
def pipe(redis):
    """One `thoughtline stdio` for many tests."""
    with stdio(THOUGHTLINE_REDIS_URL=redis.url) as process:
        yield process.shake_hands()


@pytest.fixture
def sse(api, other_api):
    with Sse(other_api).connect(api) as client:
        yield client.shake_hands()


def _client(request):
    client = request.getfixturevalue("pipe" if "stdio" in request.param else request.param)
    if "stdio" in request.param:
        client.revision = STATELESS if "stateless" in request.param else LATEST_HANDSHAKE
    return client


@pytest.fixture(params=CONNECTED)
def connected(request):
    """A client on each transport that has a connection."""
    return _client(request)


@pytest.fixture(params=[*CONNECTED, "stateless"])
def client(request):
    """A client on each transport."""
    return _client(request)
