"""An MCP connection is one person's, even within a team."""

import pytest

from tests.harness.api import Api
from tests.harness.commands import Operator
from tests.harness.mcp import Http, Sse
from tests.harness.servers import Node
from thoughtline.service import Service
from thoughtline.settings import Settings

PREFIX = "thoughtline://sessions/"


@pytest.fixture(scope="module")
def team(store):
    """Clients for Ada, Ben, and a key with no person."""
    ada, ben, robot = (
        Operator(store.url).key("acme", *flags) for flags in (("--person", "ada"), ("--person", "ben"), ())
    )
    with Node(store.url) as node, Api(node.url, ada) as a, Api(node.url, ben) as b, Api(node.url, robot) as c:
        yield a, b, c


def test_a_teammate_cannot_use_read_or_end_a_persons_mcp_session(team):
    ada, *others = team
    client = Http(ada).shake_hands()
    for other in others:
        assert other.post("/mcp", json=client.message("ping"), headers=client.headers).status_code == 404
        assert [other.request(how, "/mcp", headers=client.headers).status_code for how in ("GET", "DELETE")] == [
            404
        ] * 2
    assert client.result("ping") == {}


def test_a_teammate_cannot_post_to_or_take_over_a_persons_http_sse_connection(team):
    ada, ben, _ = team
    with Sse(ada).connect(ada) as client, Sse(ben).connect(ben, client.events.last_id) as intruder:
        assert intruder.endpoint != client.endpoint
        assert ben.post(client.endpoint, json=client.message("ping")).status_code == 404
        assert client.result("ping") == {}


def test_a_session_id_that_was_issued_to_no_person_gives_a_person_a_connection_of_their_own(team):
    ada, _, robot = team
    client = Http(robot).shake_hands()
    assert ada.delete("/mcp", headers=client.headers).status_code == 200
    assert client.result("ping") == {}


async def test_erasing_a_person_deletes_their_connections_and_no_others(team, store):
    def connections():
        with store.client() as redis:
            return set(redis.scan_iter("tl:{acme}:connection:*")), redis.zrange("tl:{acme}:ended", 0, -1)

    ada, ben, _ = team
    Http(ada).shake_hands().result("resources/subscribe", uri=PREFIX + "plans")
    before = connections()
    Http(ben).shake_hands().result("resources/subscribe", uri=PREFIX + "plans")
    ben.delete("/mcp", headers=Http(ben).shake_hands().headers)
    assert connections() != before
    async with Service(Settings(redis_url=store.url)) as service:
        await service.connections.erase("acme", "ben")
    assert connections() == before
