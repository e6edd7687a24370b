"""Real servers for the tests. TEST_ENGINE chooses what `redis` is: redis7, redis8, valkey or cluster."""

import contextlib
import os

import pytest
from hypothesis import settings
from redis import RedisError

from tests.harness.api import Api
from tests.harness.leaks import leftovers
from tests.harness.servers import Node, Redis
from tests.harness.topologies import Cluster

ENGINE = os.environ.get("TEST_ENGINE", "redis8")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def redis():
    with Cluster() if ENGINE == "cluster" else Redis(engine=ENGINE) as server:
        yield server


@pytest.fixture(scope="session")
def node(redis):
    """Shared by many tests: leave it running, make no key on it, and expect other tests' sessions in its lists."""
    with Node(redis.url) as server:
        yield server


@pytest.fixture(scope="session")
def other_node(redis):
    with Node(redis.url) as server:
        yield server


@pytest.fixture
def api(node):
    with Api(node.url) as client:
        yield client


@pytest.fixture
def other_api(other_node):
    with Api(other_node.url) as client:
        yield client


@pytest.fixture(scope="module")
def store():
    """An empty Redis for the tests of one module, which may make keys on it."""
    with Redis() as server:
        yield server


@pytest.fixture
def own_redis():
    """An empty Redis for one test, which may do with it as it likes."""
    with Cluster() if ENGINE == "cluster" else Redis(engine=ENGINE) as server:
        yield server


@pytest.fixture(autouse=True)
def no_key_outlives_its_data(request):
    """Fails a test after which Redis holds a key of a deleted session or scope."""
    names = {"redis", "own_redis", "store"}.intersection(request.fixturenames)
    servers = [request.getfixturevalue(name) for name in names]
    yield
    for server in servers:
        # The test may have stopped its Redis, or locked it.
        with contextlib.suppress(RedisError), server.client() as client:
            # A second look rules out a session that was written or expired in the middle of the first.
            if found := set(leftovers(client)):
                assert not found.intersection(leftovers(client))
