"""One node whose reviewer is a scripted server. Each test starts with a fresh script."""

import pytest

from tests.harness.api import Api
from tests.harness.reviewer import ScriptedReviewer
from tests.harness.servers import Node


@pytest.fixture(scope="package")
def scripted():
    with ScriptedReviewer() as server:
        yield server


@pytest.fixture(scope="package")
def settings(scripted):
    return {
        "THOUGHTLINE_REVIEWER_URL": scripted.url,
        "THOUGHTLINE_REVIEWER_MODEL": "judge",
        "THOUGHTLINE_REVIEWER_KEY": "sk-reviewer-0123456789",
        "THOUGHTLINE_LOG_LEVEL": "debug",
    }


@pytest.fixture(scope="package")
def reviewing_node(redis, settings):
    with Node(redis.url, **settings) as node:
        yield node


@pytest.fixture
def model(scripted):
    scripted.reset()
    return scripted


@pytest.fixture
def reviewed(reviewing_node, model):
    with Api(reviewing_node.url) as client:
        yield client
