import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.deploy import job
from tests.harness.servers import Node, Redis

TRACE, PARENT = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
OWN_TRACE = "2" * 32


@pytest.fixture(scope="module")
def exported():
    """What an OTLP collector has received from a node that served a few calls and then stopped."""
    batches = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            batches.extend(ExportTraceServiceRequest.FromString(body).resource_spans)
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Collector) as collector, Redis() as redis:
        threading.Thread(target=collector.serve_forever, daemon=True).start()
        env = {
            "THOUGHTLINE_API_KEYS": f"default:{job.KEY}",
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.server_port}",
        }
        with Node(redis.url, **env) as node, job.client(node.url) as caller:
            caller.get("/readyz")
            caller.get("/api/sessions/private?q=private")
            caller.get("/api/usage", headers={"traceparent": f"00-{'1' * 32}-{PARENT}-00"})
            caller.get("/api/sessions", headers={"traceparent": "nonsense"}).raise_for_status()
            caller.headers["traceparent"] = f"00-{TRACE}-{PARENT}-01"
            job.think(caller, "private")
            meta = {"traceparent": f"00-{OWN_TRACE}-{PARENT}-01"}
            for method, name in (("tools/call", "recall"), ("tools/call", "private"), ("private", None)):
                params = {"name": name, "arguments": {"cue": ["private"]}, "_meta": meta}
                caller.post("/mcp", json={"jsonrpc": "2.0", "id": "private", "method": method, "params": params})
        collector.shutdown()
    return batches


def spans(batches):
    return {span.name: span for batch in batches for scope in batch.scope_spans for span in scope.spans}


def attributes(item):
    return {entry.key: entry.value.string_value or entry.value.int_value for entry in item.attributes}


def test_a_tool_call_joins_the_trace_of_its_caller(exported):
    span = spans(exported)["tools/call sequential_thinking"]
    assert (span.trace_id.hex(), span.parent_span_id.hex()) == (TRACE, PARENT)
    assert attributes(span)["gen_ai.tool.name"] == "sequential_thinking"
    assert attributes(span)["http.response.status_code"] == 200
    assert attributes(exported[0].resource)["service.name"] == "thoughtline"


def test_probes_and_traces_that_the_caller_does_not_sample_give_no_span(exported):
    assert {name for name in spans(exported) if " /" in name} == {"GET /api/sessions", "GET /api/sessions/{id}"}


def test_a_message_that_names_its_own_parent_only_links_to_that_of_its_request(exported):
    span = spans(exported)["tools/call recall"]
    assert (span.trace_id.hex(), [link.trace_id.hex() for link in span.links]) == (OWN_TRACE, [TRACE])
    assert attributes(span)["mcp.method.name"] == "tools/call"
    assert span.start_time_unix_nano < span.end_time_unix_nano


def test_a_failed_message_has_the_error_type_of_the_convention(exported):
    found = {name: attributes(span).get("error.type") for name, span in spans(exported).items() if " /" not in name}
    assert found == {
        "tools/call sequential_thinking": None,
        "tools/call recall": "tool_error",
        "tools/call": "-32602",
        "_OTHER": "-32601",
    }


def test_spans_hold_no_text_name_or_credential(exported):
    assert "private" not in str(exported)
    assert job.KEY not in str(exported)
