import json
import re
import socket
import subprocess

import httpx2
import psutil
import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.deploy import job
from tests.harness.programs import ROOT, debian
from tests.harness.servers import Node, Redis, free_port, wait_until

SHIPPED = ROOT / "helm" / "thoughtline" / "monitoring"


class Watched(Node):
    def __init__(self, redis, *flags):
        self.metrics_port = free_port()
        env = {"THOUGHTLINE_API_KEYS": f"acme:{job.KEY}", "THOUGHTLINE_METRICS_PORT": str(self.metrics_port)}
        super().__init__(redis.url, *flags, **env)

    def scrape(self):
        return httpx2.get(f"http://127.0.0.1:{self.metrics_port}/metrics", timeout=30).raise_for_status().text

    def samples(self):
        return [sample for family in text_string_to_metric_families(self.scrape()) for sample in family.samples]

    def total(self, name, **labels):
        wanted = (sample for sample in self.samples() if sample.name == f"thoughtline_{name}")
        return sum(sample.value for sample in wanted if labels.items() <= sample.labels.items())

    def reaches(self, value, name, **labels):
        wait_until(lambda: self.total(name, **labels) >= value, f"{name} {labels} to reach {value}")
        assert self.total(name, **labels) == value


@pytest.fixture(scope="module")
def used():
    """A node that has stored, refused and read."""
    with Redis("--maxmemory", "100mb") as redis, Watched(redis) as node, job.client(node.url) as caller:
        job.think_it_through(node.url)
        caller.post("/think?sessionId=private-name", json={"thought": "private thought"}).raise_for_status()
        caller.post("/api/sessions/private-name/thoughts", json={"thought": " "})
        caller.post("/api/tools/private-tool", json={})
        for name in ("private-tool", "sequentialthinking"):
            caller.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name}})
        for number in range(20):
            caller.get(f"/private-{number}")
            caller.request("PROPFIND", f"/api/sessions/private-{number}")
        caller.get("/api/usage")
        node.reaches(1, "http_requests_total", route="/api/usage")
        node.reaches(1, "store_up")
        yield node


def test_thoughts_requests_and_failures_are_counted_on_every_transport(used):
    assert used.total("thoughts_total") == 4
    assert used.total("http_requests_total", route="/mcp", method="POST", status="200") == 5
    assert used.total("http_request_duration_seconds_bucket", route="/mcp", le="+Inf") == 5
    assert used.total("tool_duration_seconds_count", tool="sequential_thinking") >= 4
    assert used.total("failures_total", code="UNAUTHORIZED", fault="caller") == 1
    assert used.total("failures_total", code="INVALID_INPUT") >= 2
    assert used.total("failures_total", fault="server") == 0
    assert 0 < used.total("store_fullness_ratio") < 0.5


def test_no_label_comes_from_a_caller(used):
    assert not re.findall(f"private|PROPFIND|acme|sequentialthinking|{job.KEY}", used.scrape())


def test_the_public_port_has_no_metrics(used):
    with job.client(used.url) as caller:
        assert caller.get("/metrics").status_code == 404


def test_every_metric_that_the_alerts_and_the_dashboard_name_exists_with_its_labels(used):
    alerts = [rule["expr"] for rule in yaml.safe_load((SHIPPED / "alerts.yaml").read_text())["groups"][0]["rules"]]
    dashboard = json.loads((SHIPPED / "dashboard.json").read_text())
    panels = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    variables = [variable["query"] for variable in dashboard["templating"]["list"]]
    samples = used.samples()
    selectors = re.findall(r"(thoughtline_\w+)(\{.*?\"\})?", " ".join(alerts + panels + variables))
    assert len(selectors) >= len(alerts + panels)
    for name, matchers in selectors:
        labels = {label: value for label, value in re.findall(r'(\w+)="(.*?)"', matchers) if label != "job"}
        assert any(sample.name == name and labels.items() <= sample.labels.items() for sample in samples), name


def test_the_manual_lists_exactly_the_metrics_that_are_served(used):
    manual = (ROOT / "docs" / "monitoring.md").read_text()
    served = re.findall(r"^# TYPE (\w+)", used.scrape(), re.MULTILINE)
    assert set(re.findall(r"^\| `(thoughtline_\w+)`", manual, re.MULTILINE)) == set(served)


@pytest.mark.system
def test_promtool_accepts_the_metrics(used):
    command = [debian("prometheus", "promtool"), "check", "metrics"]
    result = subprocess.run(command, input=used.scrape(), capture_output=True, text=True)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


def test_open_streams_rise_and_fall(used):
    with job.client(used.url) as caller, caller.stream("GET", "/api/mcp/sse"):
        used.reaches(1, "open_streams")
    wait_until(lambda: used.total("open_streams") == 0, "the stream to be gone")


def test_workers_are_added_up_and_killed_ones_take_no_counts_with_them(own_redis):
    def think_on_new_connections():
        for number in range(10):
            with job.client(node.url) as caller:
                job.think(caller, f"Thought {number}")

    with Watched(own_redis, "--workers", 2) as node:
        node.reaches(2, "workers")
        think_on_new_connections()
        node.reaches(10, "thoughts_total")

        children = psutil.Process(node.process.pid).children()
        workers = [child for child in children if "spawn_main" in str(child.cmdline())]
        assert len(workers) == 2
        for worker in workers:
            worker.kill()
        wait_until(lambda: not any(worker.is_running() for worker in workers), "the workers to be replaced")
        think_on_new_connections()
        node.reaches(20, "thoughts_total")
        node.reaches(20, "tool_duration_seconds_bucket", le="+Inf")


def test_a_loss_of_redis_shows_and_failed_probes_are_not_failed_calls(own_redis):
    with Watched(own_redis) as node, job.client(node.url) as caller:
        node.reaches(1, "store_up")
        own_redis.kill()
        assert caller.get("/readyz").status_code == 503
        assert caller.post("/think", json={"thought": "Anyone there?"}).status_code == 503
        node.reaches(2, "http_requests_total", status="503")
        assert node.total("failures_total", code="UNAVAILABLE", fault="server") == 1
        wait_until(lambda: "thoughtline_store_up 0" in node.scrape(), "store_up to fall")


def test_a_stopped_node_leaves_no_files_behind(own_redis, tmp_path):
    node = Watched(own_redis)
    node.env["TMPDIR"] = str(tmp_path)
    with node:
        node.reaches(1, "workers")
        assert list(tmp_path.iterdir())
    assert not list(tmp_path.iterdir())


def test_a_taken_metrics_port_stops_the_start_and_is_named(own_redis):
    node = Watched(own_redis)
    with socket.create_server(("127.0.0.1", node.metrics_port)), pytest.raises(RuntimeError, match="METRICS_PORT"):
        node.start()
