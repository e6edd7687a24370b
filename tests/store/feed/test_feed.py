"""A subscriber gets every event, or is told to read again."""

import socket
from concurrent.futures import ThreadPoolExecutor

from tests.harness.api import Api, ok
from tests.harness.servers import Node, wait_until

FEED = "/api/mcp/sse"


def checkpoint(client):
    """Returns a function that takes the tenant back to this moment, as promoting a replica that lags would."""
    dumps = {key: client.dump(key) for key in client.keys("tl:{default}:*")}

    def go_back():
        transaction = client.pipeline()
        transaction.delete(*client.keys("tl:{default}:*"))
        for key, dump in dumps.items():
            if dump:
                transaction.restore(key, 0, dump)
        transaction.execute()

    return go_back


def test_lost_messages_are_made_up_for_even_the_last(relayed):
    client, relay, api, direct = relayed
    with api.events(FEED) as events:
        wait_until(client.pubsub_channels, "the subscription")
        lost = []
        relay.loses = lambda data: b"\r\nmessage\r\n" in data and not lost.append(data)
        session = direct.start()
        direct.add(session, "two")
        assert [each["step"] for each in events.take(2)] == [1, 2]
        assert lost


def test_a_subscriber_behind_the_trimmed_backlog_is_told_to_read_again(own_redis):
    with Node(own_redis.url, THOUGHTLINE_FEED_BACKLOG="10") as node, Api(node.url) as api:
        session = api.start()
        long_ago = ok(api.get("/api/sessions"))["lastEventId"]
        for index in range(250):
            api.add(session, f"thought {index}")
        with api.events(FEED, long_ago) as events:
            assert next(events)["event"] == "reset"
            assert api.add(session, "live")["thoughtHistoryLength"] == next(events)["step"]


def test_a_rewritten_tail_resets_both_streams_live_and_on_resuming(own_redis, own_api):
    api, session = own_api, own_api.start("one")
    with (
        own_redis.client() as client,
        api.events(FEED) as feed,
        api.events(f"/api/sessions/{session}/thoughts/stream") as stream,
    ):
        go_back = checkpoint(client)
        api.add(session, "lost")
        assert (next(feed)["step"], stream.take(2)[1]["content"]) == (2, "lost")
        stale = feed.last_id
        go_back()
        api.add(session, "kept")
        assert next(feed)["event"] == "reset"
        assert [each.get("content", "reset") for each in stream.take(3)] == ["reset", "one", "kept"]
    with api.events(FEED, stale) as resumed:
        assert next(resumed)["event"] == "reset"


def test_a_write_sent_again_after_a_failover_does_not_bring_its_old_event_id_back(relayed):
    client, relay, api, direct = relayed
    lost, resent, new = direct.start(), api.start(), direct.start()
    go_back = checkpoint(client)
    with ThreadPoolExecutor() as threads:
        with direct.events(FEED) as events:
            direct.add(lost, "Only the old primary has this.")
            relay.loses = lambda _: client.xlen(f"tl:{{default}}:thoughts:{resent}") > 1
            answer = threads.submit(api.add, resent, "Its reply is lost with the old primary.")
            assert [each["sessionId"] for each in events.take(2)] == [lost, resent]
        go_back()
        direct.add(new, "The subscriber has not seen this.")
        relay.loses = lambda _: False
        relay.cut()
        answer.result()
    with direct.events(FEED, events.last_id) as resumed:
        direct.start()
        assert next(resumed)["event"] == "reset"


def test_a_stalled_reader_holds_nobody_up_and_misses_nothing(node, api):
    session, count = api.start(), 60
    with socket.socket() as stalled, api.events(FEED, sessionId=session) as events:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
        stalled.settimeout(30)
        stalled.connect(("127.0.0.1", node.port))
        stalled.sendall(f"GET {FEED}?include=thought&sessionId={session} HTTP/1.1\r\nhost: localhost\r\n\r\n".encode())
        lines = stalled.makefile("rb")
        lines.readline()
        for index in range(count):  # Far more than the sockets can hold.
            api.add(session, f"{index} {'x' * 200_000}")
        assert events.take(count)[-1]["step"] == count + 1
        frames = (line for line in lines if line.startswith(b"data: "))
        assert all(b'"step":%d,' % step in next(frames) for step in range(2, count + 2))
