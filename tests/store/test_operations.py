"""Rolling restarts, overload, and backups."""

import json
import selectors
import shutil
import signal
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx2
import pytest

from tests.harness import programs
from tests.harness.api import Api, ok
from tests.harness.proxy import Haproxy
from tests.harness.servers import ENGINES, Node, Redis, wait_until
from tests.harness.topologies import ask, info

SUBSCRIBER = """
const source = new EventSource(process.argv[1]);
source.onopen = () => console.log('{"event": "open"}');
source.onmessage = (message) => console.log(message.data);
source.onerror = () => source.readyState === EventSource.CLOSED && process.exit(1);
setTimeout(() => process.exit(1), 200_000);
"""
UNLIMITED = {f"THOUGHTLINE_{each}_REQUESTS_PER_MINUTE": "1000000" for each in ("SESSION", "TENANT")}


def write_until(stop, url, writer):
    """Tries each thought again until it is answered, and returns its session and how many there were."""
    with Api(url) as api:
        session, count = api.start(f"{writer} 1"), 1
        while not stop.wait(0.01):
            count += 1
            while True:
                with suppress(httpx2.TransportError):
                    response = api.post(f"/api/sessions/{session}/thoughts", json={"thought": f"{writer} {count}"})
                    if response.status_code not in (502, 503):
                        break
                time.sleep(0.05)
            assert ok(response)["thoughtHistoryLength"] == count
    return session, count


@pytest.mark.system
def test_through_a_rolling_restart_an_event_source_misses_nothing_and_every_write_is_answered(own_redis):
    with ExitStack() as stack:
        nodes = [stack.enter_context(Node(own_redis.url, **UNLIMITED)) for _ in range(3)]
        proxy, stop = stack.enter_context(Haproxy(nodes)), threading.Event()
        command = [programs.node(), "--experimental-eventsource", "--no-warnings", "-e", SUBSCRIBER]
        output = stack.enter_context((proxy.folder / "events").open("w"))
        subscriber = stack.enter_context(subprocess.Popen([*command, f"{proxy.url}/api/mcp/sse"], stdout=output))
        stack.callback(subscriber.kill)

        def events(kind):
            lines = (proxy.folder / "events").read_text().split("\n")[:-1]
            assert subscriber.poll() is None
            return [event for event in map(json.loads, lines) if event["event"] == kind]

        wait_until(lambda: events("open"), "the subscriber")
        threads = stack.enter_context(ThreadPoolExecutor(8))
        stack.callback(stop.set)
        writers = [threads.submit(write_until, stop, proxy.url, writer) for writer in range(8)]
        wait_until(lambda: len({each["sessionId"] for each in events("thoughtProcessed")}) == 8, "the writers")
        for node in nodes * 2:
            node.restart()
        stop.set()
        counts = dict(writer.result() for writer in writers)
        wait_until(lambda: len(events("thoughtProcessed")) >= sum(counts.values()), "the last events")
        for session, count in counts.items():
            steps = [each["step"] for each in events("thoughtProcessed") if each["sessionId"] == session]
            assert steps == list(range(1, count + 1))
        assert len(events("open")) > 1
        assert not events("reset")


def post(stack, node, path, thought):
    """Sends a request, and returns the socket on which its answer will come."""
    wire, body = (
        stack.enter_context(socket.create_connection(("127.0.0.1", node.port), 60)),
        json.dumps({"thought": thought}),
    )
    wire.sendall(f"POST {path} HTTP/1.1\r\nhost: localhost\r\ncontent-length: {len(body)}\r\n\r\n{body}".encode())
    return wire


def test_a_stopping_node_finishes_the_writes_that_it_has_taken():
    with Redis() as redis, Node(redis.url, THOUGHTLINE_REDIS_TIMEOUT="30") as node, ExitStack() as stack:
        session = stack.enter_context(Api(node.url)).start()
        ask(redis, "CLIENT", "PAUSE", 30_000, "WRITE")
        wire = post(stack, node, f"/api/sessions/{session}/thoughts", "last words")
        wait_until(lambda: info(redis, "clients")["blocked_clients"] != "0", "the write to reach Redis")
        assert httpx2.get(f"{node.url}/livez", trust_env=False).is_success  # By now it has read the request too.
        node.process.send_signal(signal.SIGTERM)
        wait_until(lambda: not node.is_up(), "the node to stop listening")
        ask(redis, "CLIENT", "UNPAUSE")
        assert wire.recv(12) == b"HTTP/1.1 200"


def test_past_a_queues_limit_the_excess_gets_503_at_once_and_stores_nothing():
    resource = pytest.importorskip("resource")
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 8192) if most > 0 else 8192, most))
    with ExitStack() as stack:
        redis = stack.enter_context(Redis("--repl-diskless-sync-delay", 0))
        replica = stack.enter_context(Redis("--replicaof", "127.0.0.1", redis.port))
        node = stack.enter_context(
            Node(redis.url, THOUGHTLINE_REDIS_TIMEOUT="120", THOUGHTLINE_MIN_REPLICAS="1", **UNLIMITED)
        )
        api, answered = stack.enter_context(Api(node.url)), stack.enter_context(selectors.DefaultSelector())
        session = api.start()
        stack.callback(replica.process.send_signal, signal.SIGCONT)
        replica.process.send_signal(signal.SIGSTOP)  # Holds the first write up, and the others queue behind it.
        wires = [post(stack, node, f"/api/sessions/{session}/thoughts", f"thought {index}") for index in range(1100)]
        for wire in wires:
            answered.register(wire, selectors.EVENT_READ)
        assert answered.select(30)
        replica.process.send_signal(signal.SIGCONT)
        statuses = [wire.recv(12)[-3:] for wire in wires]
        assert set(statuses) == {b"200", b"503"}
        assert api.summary(session)["totalSteps"] == 1 + statuses.count(b"200")


def test_a_backup_is_restored_as_the_operations_page_says():
    with Redis("--repl-diskless-sync-delay", 0) as old, Node(old.url) as node, Api(node.url) as api:
        session = api.start("Before the backup.", sessionId="plan")
        api.tool("remember", content="The index is missing.")
        cli = programs.conda(ENGINES["redis8"][0], "redis-cli")
        subprocess.run([cli, "-u", old.url, "--rdb", "backup.rdb"], cwd=node.folder, check=True, capture_output=True)
        api.add(session, "After the backup.")
        last_seen = ok(api.get("/api/sessions"))["lastEventId"]
        new = Redis("--appendonly", "no")
        shutil.copy(node.folder / "backup.rdb", new.folder / "dump.rdb")
    with new:
        ask(new, "CONFIG", "SET", "appendonly", "yes")
        idle = {"aof_rewrite_in_progress": "0", "aof_rewrite_scheduled": "0"}
        wait_until(lambda: info(new, "persistence").items() >= idle.items(), "the append-only file")
        new.command += ["--appendonly", "yes"]
        new.restart()
        with Node(new.url) as node, Api(node.url) as api, api.events("/api/mcp/sse", last_seen) as events:
            assert next(events)["event"] == "reset"
            assert (
                api.add("plan", "After the restore.").items()
                >= {"sessionId": session, "thoughtHistoryLength": 2}.items()
            )
            assert api.tool("recall", cue="missing index")["content"]["total_found"] == 1
