"""A node answers a write only if it can be sure that no failover undoes it. tests/chaos has the same under load."""

import signal
import time

import pytest

from tests.harness import network
from tests.harness.api import Api
from tests.harness.programs import conda
from tests.harness.servers import ENGINES, Node, wait_until
from tests.harness.topologies import Cluster, Sentinel, ask

KEY = "k" * 40


def append(api, session, thought):
    return api.post(f"/api/sessions/{session}/thoughts", json={"thought": thought}).status_code


def texts(api, session):
    return [each["thought"] for each in api.thoughts(session)]


def test_the_minority_side_refuses_writes_is_unready_and_recovers_once_the_network_heals():
    if reason := network.lacking():
        pytest.skip(reason)
    conda(*ENGINES["redis8"])
    with (
        network.Network() as hosts,
        Sentinel(new_host=hosts.host) as group,
        Node(group.url, host=hosts.host(), THOUGHTLINE_API_KEYS=f"a:{KEY}", THOUGHTLINE_REDIS_TIMEOUT="1") as node,
        Api(node.url, KEY) as api,
    ):
        session, primary = api.start("one"), group.primary()
        near_replica, far_replica = group.replicas_of(primary)
        near, far = (node, primary, near_replica, group.sentinels[0]), (far_replica, *group.sentinels[1:])
        with hosts.partition([each.host for each in near], [each.host for each in far]):
            until = time.monotonic() + 6
            while time.monotonic() < until or ask(far_replica, "ROLE")[0] != "master":
                assert append(api, session, "two") == 503
            assert api.get("/readyz").status_code == 503
        wait_until(lambda: append(api, session, "two") == 200, "writes")
        group.settle()
        assert texts(api, session) == ["one", "two"]


def test_writes_go_on_without_one_replica_and_one_sentinel_even_if_the_url_names_a_single_sentinel():
    with Sentinel() as group:
        url = f"redis+sentinel://127.0.0.1:{group.sentinels[0].port}/{group.SERVICE}"
        with Node(url, THOUGHTLINE_REDIS_TIMEOUT="9") as node, Api(node.url) as api:
            session = api.start("one")
            group.replicas_of(group.primary())[0].process.send_signal(signal.SIGSTOP)
            group.sentinels[1].kill()
            assert [append(api, session, f"step {number}") for number in range(5)] == [200] * 5
            group.sentinels[2].kill()
            wait_until(lambda: append(api, session, f"at {time.monotonic()}") == 503, "a refusal without a majority")


def test_writes_go_on_without_one_of_two_replicas_of_a_shard():
    with Cluster(replicas=2) as group, Node(group.url, THOUGHTLINE_REDIS_TIMEOUT="9") as node, Api(node.url) as api:
        session = api.start("one")
        group.replicas_of(group.primary("default"))[0].process.send_signal(signal.SIGSTOP)
        assert [append(api, session, f"step {number}") for number in range(5)] == [200] * 5


def test_soon_after_a_failover_writes_wait_for_a_replica_that_falls_silent_with_a_sentinel():
    """That Sentinel may be calling an election, in which it would promote that replica."""
    with Sentinel() as group, Node(group.url, THOUGHTLINE_REDIS_TIMEOUT="4") as node, Api(node.url) as api:
        session = api.start("one")
        group.fail_over()
        group.settle()
        for sentinel in group.sentinels:
            ask(sentinel, "SENTINEL", "SET", group.SERVICE, "failover-timeout", 180_000)  # The default.
        group.replicas_of(group.primary())[0].process.send_signal(signal.SIGSTOP)
        assert append(api, session, "two") == 200
        group.sentinels[1].process.send_signal(signal.SIGSTOP)
        assert append(api, session, "three") == 503
        assert api.get("/readyz").status_code == 200
        wait_until(lambda: append(api, session, "three") == 200, "writes, once any election has lapsed")
        assert texts(api, session) == ["one", "two", "three"]


def test_a_failover_after_the_loss_of_a_primary_with_its_sentinel_holds_no_write_back():
    with Sentinel() as group, Node(group.url, THOUGHTLINE_REDIS_TIMEOUT="4") as node, Api(node.url) as api:
        session, old = api.start("one"), group.primary()
        group.sentinels[1].kill()
        old.kill()

        def has_switched(sentinel):
            state = group.state_at(sentinel)
            return state["flags"] == "master" and state["port"] != str(old.port)

        wait_until(lambda: all(map(has_switched, group.sentinels[::2])), "a failover")
        assert append(api, session, "two") == 200
