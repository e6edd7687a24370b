"""The shipped proxy configurations in front of two nodes. Only addresses and paths are changed."""

import pytest

from tests.deploy import job
from tests.harness.programs import ROOT, debian
from tests.harness.servers import Node, Redis, Server, free_port, wait_until

pytestmark = pytest.mark.system


def configure(name, folder, changes):
    text = (ROOT / "deploy" / name).read_text()
    for shipped, local in changes.items():
        assert shipped in text
        text = text.replace(shipped, local)
    (folder / name).write_text(text)
    return folder / name


def nginx(folder, port, nodes):
    # Debian's defaults for these are in /var, which only root may write to.
    scratch = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    changes = {"listen 3000": f"listen 127.0.0.1:{port}", "/tmp/": f"{folder}/", "http {": f"http {{ {scratch}"}
    config = configure("nginx.conf", folder, changes | nodes)
    return Server([debian("nginx"), "-e", "stderr", "-c", config, "-g", "daemon off;"], port)


def haproxy(folder, port, nodes):
    config = configure("haproxy.cfg", folder, {"bind :3000": f"bind 127.0.0.1:{port}", **nodes})
    return Server([debian("haproxy"), "-db", "-f", config], port)


@pytest.fixture(scope="module")
def nodes():
    env = {"THOUGHTLINE_API_KEYS": f"default:{job.KEY}", "THOUGHTLINE_TRUSTED_PROXIES": "127.0.0.1/32"}
    with Redis() as redis, Node(redis.url, **env) as first, Node(redis.url, **env) as second:
        yield first, second


@pytest.fixture(params=[nginx, haproxy])
def proxy(request, nodes, tmp_path):
    addresses = {f"node-{number}:3000": f"127.0.0.1:{node.port}" for number, node in enumerate(nodes, 1)}
    with request.param(tmp_path, free_port(), addresses) as proxy:
        yield proxy


def test_each_thought_comes_down_a_stream_before_the_next_is_written(proxy):
    with job.client(proxy.url) as caller:
        session = job.think(caller, "Step 0")
        with caller.events(f"/api/sessions/{session}/thoughts/stream") as events:
            for number in range(5):
                assert next(events)["content"] == f"Step {number}"
                job.think(caller, f"Step {number + 1}", session)


def test_the_proxy_lets_no_one_in_without_a_key(proxy):
    job.think_it_through(proxy.url)


def test_the_dashboard_is_not_a_foreign_origin_behind_the_proxy(proxy):
    with job.client(proxy.url) as caller:
        assert caller.get("/api/sessions", headers={"Origin": proxy.url}).status_code == 200


def test_a_body_past_the_limit_gets_the_refusal_that_names_it(proxy):
    with job.client(proxy.url) as caller:
        answer = caller.post("/api/sessions", json={"thought": "x" * 2**20})
    assert answer.status_code == 413
    assert "THOUGHTLINE_MAX_BODY_BYTES" in answer.text


def test_a_ticket_stays_out_of_the_log_of_the_proxy(proxy):
    with job.client(proxy.url) as caller:
        caller.get("/api/sessions/none/thoughts?ticket=a-credential")
    wait_until(lambda: "/api/sessions/none/thoughts" in proxy.log, "the log line")
    assert "a-credential" not in proxy.log


def test_calls_go_on_while_one_node_is_away(proxy, nodes):
    nodes[0].stop()
    try:
        job.think_it_through(proxy.url)
    finally:
        nodes[0].start()


def test_with_no_node_an_event_source_is_told_to_come_back_and_others_get_an_error(proxy, nodes):
    for node in nodes:
        node.stop()
    try:
        with job.client(proxy.url) as caller:

            def stream():
                return caller.get("/api/mcp/sse", headers={"Accept": "text/event-stream"})

            wait_until(lambda: stream().status_code == 200, "the proxy to notice")
            assert (stream().headers["Content-Type"], stream().text) == ("text/event-stream", "retry: 3000\n\n")
            assert caller.get("/api/sessions").status_code in (502, 503)
    finally:
        for node in nodes:
            node.start()
