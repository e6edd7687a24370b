import contextlib
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from tests.harness.api import Api, ok
from tests.harness.programs import THOUGHTLINE, conda
from tests.harness.servers import ENGINES, Node, Redis, clean_environment, free_port, wait_until
from tests.harness.topologies import Cluster, Sentinel, ask

FEED = "/api/mcp/sse"


def refusal_of(url):
    environment = clean_environment() | {"THOUGHTLINE_REDIS_URL": url, "PORT": str(free_port())}
    ended = subprocess.run([THOUGHTLINE, "serve"], env=environment, capture_output=True, text=True, timeout=30)
    assert ended.returncode == 1
    assert "Traceback" not in ended.stderr
    return ended.stderr


def answer_at_last(api, path, thought):
    while (response := api.post(path, json={"thought": thought})).status_code == 503:
        time.sleep(0.02)
    return ok(response)


def add_at_last(api, session, thought):
    answer_at_last(api, f"/api/sessions/{session}/thoughts", thought)


def texts(api, session):
    return [each["thought"] for each in api.thoughts(session)]


def test_a_node_follows_sentinel_to_a_new_primary_and_its_stream_goes_on():
    with (
        Sentinel(password="p@ss/word") as group,
        Node(f"{group.url}/3", THOUGHTLINE_REDIS_PASSWORD="p@ss/word") as node,
        Api(node.url) as api,
        api.events(FEED) as events,
    ):
        session = api.start("one")
        group.primary().kill()
        add_at_last(api, session, "two")
        assert texts(api, session) == ["one", "two"]
        assert [each["step"] for each in events.take(2)] == [1, 2]
        assert "db3" in ask(group.primary(), "INFO", "keyspace", password="p@ss/word")
        assert "must list Sentinels that monitor the service 'other'" in refusal_of(
            group.url.replace("thoughts", "other")
        )


def test_a_forced_failover_loses_nothing_that_only_the_other_replica_confirmed():
    with (
        Sentinel() as group,
        Node(group.url, THOUGHTLINE_SESSION_REQUESTS_PER_MINUTE="99999") as node,
        Api(node.url) as api,
    ):
        session, old, sent = api.start("first"), group.primary(), ["first"]
        ask(group.sentinels[0], "SENTINEL", "FAILOVER", group.SERVICE)
        while ask(old, "ROLE")[0] == "master":
            sent.append(f"thought {len(sent)}")
            add_at_last(api, session, sent[-1])
        assert texts(api, session) == sent


def test_a_replaced_primary_that_still_answers_does_not_hide_a_new_session():
    with (
        Sentinel() as group,
        Node(group.url) as node,
        Node(group.url) as other,
        Api(node.url) as api,
        Api(other.url) as other_api,
    ):
        ask(group.primary(), "ACL", "SETUSER", "default", "-replicaof", "-slaveof")  # So it is never demoted.
        group.fail_over()
        assert texts(api, answer_at_last(other_api, "/api/sessions", "one")["sessionId"]) == ["one"]


def test_a_write_waits_for_its_replica_but_a_read_does_not():
    with Sentinel(replicas=1) as group, Node(group.url, THOUGHTLINE_REDIS_TIMEOUT="1") as node, Api(node.url) as api:
        session = api.start("one")
        replica = group.servers[1].process
        replica.send_signal(signal.SIGSTOP)
        for headers in ({}, {}, {"idempotency-key": "a"}, {"idempotency-key": "a"}):  # A repeat must wait too.
            refused = api.post(f"/api/sessions/{session}/thoughts", json={"thought": "two"}, headers=headers)
            assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
            assert "THOUGHTLINE_MIN_REPLICAS" in refused.text
        assert texts(api, session)[0] == "one"
        replica.send_signal(signal.SIGCONT)
        add_at_last(api, session, "two")
        assert texts(api, session) == ["one", "two"]


def test_a_cluster_moves_a_tenant_and_fails_over_under_an_open_stream():
    with Cluster(replicas=1) as group, Node(group.url) as node, Api(node.url) as api, api.events(FEED) as events:
        session, first = api.start("one"), group.primary("default")
        with group.moving("default"):
            refused = api.post(f"/api/sessions/{session}/thoughts", json={"thought": "two"})
            assert (refused.status_code, "moving" in refused.text) == (503, True), refused.text
        api.add(session, "two")
        group.settle()
        second = group.primary("default")
        assert second is not first
        wait_until(lambda: ask(second, "PUBSUB", "SHARDCHANNELS") == ["tl:{default}:feed"], "the new subscription")
        second.kill()
        wait_until(lambda: api.get(f"/api/sessions/{session}").status_code == 200, "the replica to take over")
        # Its shard has no replica now, and the default must not fall with that.
        assert "MIN_REPLICAS" in api.post(f"/api/sessions/{session}/thoughts", json={"thought": "three"}).text
        second.start()
        add_at_last(api, session, "three")
        assert texts(api, session) == ["one", "two", "three"]
        assert [each["step"] for each in events.take(3)] == [1, 2, 3]


def test_a_call_that_meets_a_moving_tenant_changes_nothing_whichever_keys_have_moved():
    with Cluster() as group, Node(group.url) as node, Api(node.url) as api, api.events(FEED) as events:
        sessions = [api.start("one")]
        ok(api.get("/api/sessions"))
        sessions.insert(0, api.start("one"))
        with group.moving("default", first=["tl:{default}:recent", "tl:{default}:list:shared"]):
            calls = (
                partial(api.post, f"/api/sessions/{sessions[0]}/thoughts", json={"thought": "two"}),
                partial(api.delete, f"/api/sessions/{sessions[1]}"),
                partial(api.get, "/api/sessions"),
            )
            with ThreadPoolExecutor() as threads:
                assert list(threads.map(lambda call: call().status_code, calls)) == [503] * 3
        assert [texts(api, session) for session in sessions] == [["one"], ["one"]]
        assert [row["id"] for row in ok(api.get("/api/sessions"))["sessions"]] == sessions
        api.add(sessions[0], "two")
        assert [each["step"] for each in events.take(3)] == [1, 1, 2]


def test_with_one_shard_down_the_tenants_of_the_others_go_on_and_the_node_stays_ready():
    with Cluster() as group:
        down = group.primary("tl:store")
        names = {group.primary(name): name for name in "abc"}
        lost, *others = sorted(names.values(), key=lambda name: name != names[down])
        keys = ",".join(f"{name}:{name * 40}" for name in "abc")
        with (
            Node(group.url, THOUGHTLINE_API_KEYS=keys, THOUGHTLINE_REDIS_TIMEOUT="1") as node,
            contextlib.ExitStack() as stack,
        ):
            apis = {name: stack.enter_context(Api(node.url, name * 40)) for name in "abc"}
            sessions = {name: api.start() for name, api in apis.items()}
            for how in (signal.SIGSTOP, signal.SIGKILL):
                down.process.send_signal(how)
                until = time.monotonic() + 3  # Longer than anything that the node caches about the store.
                while time.monotonic() < until:
                    for name in others:
                        apis[name].add(sessions[name], f"at {time.monotonic()}")
                        apis[name].summary(apis[name].start())
                    ok(apis[lost].get("/readyz"))
                    assert apis[lost].get(f"/api/sessions/{sessions[lost]}").status_code == 503
                    time.sleep(0.1)


def test_a_url_of_the_wrong_kind_stops_the_start():
    with Cluster() as group, Redis() as single:
        assert "Use redis+cluster://" in refusal_of(group.primary("tl:store").url)
        assert "Use redis://" in refusal_of(single.url.replace("redis", "redis+cluster"))


def make_certificate(folder, name):
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=redis"
    files = f"-addext subjectAltName={name} -keyout key.pem -out cert.pem"
    openssl = conda(ENGINES["redis8"][0], "openssl")
    subprocess.run([openssl, *request.split(), *files.split()], cwd=folder, check=True, capture_output=True)
    return folder / "cert.pem"


def tls_options(certificate, port):
    files = ("--tls-cert-file", certificate, "--tls-key-file", certificate.with_name("key.pem"))
    return ("--tls-port", port, *files, "--tls-auth-clients", "no")


def test_tls_is_verified(tmp_path):
    port, certificate = free_port(), make_certificate(tmp_path, "IP:127.0.0.1")
    url = f"rediss://127.0.0.1:{port}"
    with (
        Redis(*tls_options(certificate, port)),
        Node(f"{url}?ssl_ca_certs={certificate}") as trusting,
        Node(url) as doubting,
        Api(trusting.url) as api,
        api.events(FEED) as events,
    ):
        assert api.start() == next(events)["sessionId"]
        assert api.get(f"{doubting.url}/readyz").status_code == 503
        assert "CERTIFICATE_VERIFY_FAILED" in doubting.log


@pytest.mark.parametrize(("host", "name"), [("127.0.0.1", "IP:127.0.0.1"), ("localhost", "DNS:localhost")])
def test_a_cluster_that_announces_addresses_is_reached_over_tls_by_the_name_in_the_url(tmp_path, host, name):
    port, certificate = free_port(), make_certificate(tmp_path, name)
    with (
        Cluster(*tls_options(certificate, port), "--cluster-announce-ip", "127.0.0.1", shards=1),
        Node(f"rediss+cluster://{host}:{port}?ssl_ca_certs={certificate}") as node,
        Api(node.url) as api,
    ):
        assert ok(api.get(f"/api/sessions/{api.start()}"))["totalSteps"] == 1


def test_a_redis_that_may_evict_any_key_stops_the_start():
    with Redis("--maxmemory-policy", "allkeys-lru") as redis:
        assert "is allkeys-lru. Set maxmemory-policy noeviction or volatile-lru" in refusal_of(redis.url)
