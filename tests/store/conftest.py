import pytest

from tests.harness.api import Api
from tests.harness.proxy import Relay
from tests.harness.servers import Node, Redis


@pytest.fixture
def own_api(own_redis):
    """A node on the test's own Redis. Whatever the test does, the node must log no error."""
    with Node(own_redis.url) as node, Api(node.url) as api:
        yield api
        assert '"level":"error"' not in node.log


@pytest.fixture
def relayed():
    """A Redis, a node that reaches it through a relay, and one that reaches it directly."""
    with (
        Redis() as redis,
        redis.client() as client,
        Relay(redis.port) as relay,
        Node(f"redis://127.0.0.1:{relay.port}", THOUGHTLINE_REDIS_TIMEOUT="30") as node,
        Node(redis.url) as direct,
        Api(node.url) as api,
        Api(direct.url) as direct_api,
    ):
        yield client, relay, api, direct_api
