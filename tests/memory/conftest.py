import pytest

from tests.harness.memory import Scope, Team


@pytest.fixture
def scope(api):
    return Scope(api)


@pytest.fixture
def elsewhere(scope, other_api):
    """The same scope, through another node."""
    return Scope(other_api, scope.name)


@pytest.fixture(scope="module")
def team():
    with Team() as started:
        yield started
