from tests.harness.api import Api, ok
from tests.harness.leaks import leftovers
from tests.harness.servers import Node, Redis

MARKER = "zebra-marker"


def fill(api):
    body = {"thought": f"{MARKER} 2 + 2 = 5", "sessionId": MARKER}
    session = ok(api.post("/api/sessions", json=body, headers={"idempotency-key": "a"}))["sessionId"]
    body = {"thought": MARKER, "branchId": MARKER}
    ok(api.post(f"/api/sessions/{session}/thoughts", json=body, headers={"idempotency-key": "b"}))
    return session


def assert_nothing_is_left(redis):
    with redis.client() as client:
        assert {key for key in client.keys("tl:{*") if b":rate" not in key} == {
            b"tl:{default}:state",
            b"tl:{default}:feed",
        }
        assert client.hget("tl:{default}:state", "bytes") == b"0"
        assert MARKER not in str(client.xrange("tl:{default}:feed"))


def test_deleting_a_session_leaves_nothing_of_it(own_redis):
    with Node(own_redis.url) as node, Api(node.url) as api:
        session = fill(api)
        assert ok(api.delete(f"/api/sessions/{MARKER}")) == {"success": True, "sessionId": session}
        assert_nothing_is_left(own_redis)
        assert api.delete(f"/api/sessions/{session}").status_code == 404
        assert api.post(f"/api/sessions/{session}/thoughts", json={"thought": "x"}).status_code == 404


def test_an_idle_session_expires_and_leaves_nothing(own_redis):
    with Node(own_redis.url, THOUGHTLINE_SESSION_TTL="2") as node, Api(node.url) as api:
        with api.events("/api/mcp/sse") as events:
            session = fill(api)
            assert events.take(3)[2] == {"event": "sessionExpired", "sessionId": session}
        assert_nothing_is_left(own_redis)


def test_a_node_with_a_short_limit_expires_only_what_it_wrote(own_redis):
    with (
        Node(own_redis.url, THOUGHTLINE_SESSION_TTL="0") as keeper,
        Node(own_redis.url, THOUGHTLINE_SESSION_TTL="1") as sweeper,
        Api(keeper.url) as keeping,
        Api(sweeper.url) as sweeping,
    ):
        kept = keeping.start()
        assert keeping.summary(kept)["expiresAt"] is None
        keeper.stop()
        with sweeping.events("/api/mcp/sse") as events:
            lost = sweeping.start()
            assert events.take(2)[1] == {"event": "sessionExpired", "sessionId": lost}
        assert sweeping.summary(kept)["totalSteps"] == 1


def test_the_check_for_leftover_keys_sees_a_session_that_was_half_deleted():
    with Redis() as redis, redis.client() as client, Node(redis.url) as node, Api(node.url) as api:
        session = fill(api)
        assert leftovers(client) == []
        client.delete(f"tl:{{default}}:session:{session}")
        assert f"tl:{{default}}:thoughts:{session} outlives session:{session}" in leftovers(client)
