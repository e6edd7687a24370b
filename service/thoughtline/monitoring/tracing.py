"""One OpenTelemetry span for each request, by the conventions for HTTP and MCP. Needs the extra `tracing`.

An MCP message names its own parent in its body. So a span is started only once it is needed, and is dated back.
"""

import asyncio
import time

from opentelemetry import propagate
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import Link, Span, SpanKind, StatusCode, format_trace_id, get_current_span
from starlette.datastructures import Headers

from thoughtline import __version__
from thoughtline.monitoring.observation import Observation


class Tracer:
    def __init__(self) -> None:
        defaults = Resource.create({"service.name": "thoughtline", "service.version": __version__})
        # Not the global provider: that would turn on the MCP SDK's spans, which record what callers sent.
        self._provider = TracerProvider(resource=defaults.merge(OTELResourceDetector().detect()))
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self._tracer = self._provider.get_tracer("thoughtline", __version__)

    def trace_id(self, observation: Observation) -> str:
        return format_trace_id(self._span(observation).get_span_context().trace_id)

    def end(self, observation: Observation, status: int, is_fault: bool) -> None:
        span = self._span(observation)
        attributes: dict[str, str | int | None] = {
            "http.request.method": observation.method,
            "http.route": observation.route,
            "http.response.status_code": status,
            "gen_ai.tool.name": observation.tool,
            "gen_ai.operation.name": observation.tool and "execute_tool",
            "error.type": observation.failure,
            "thoughtline.failure.code": observation.failure,
            "thoughtline.request_id": observation.request_id(),
        }
        if call := observation.mcp_call:
            span.update_name(f"{call.method} {call.tool}" if call.tool else call.method)
            attributes |= {
                "mcp.method.name": call.method,
                "mcp.protocol.version": call.revision,
                "jsonrpc.request.id": call.id,
                "rpc.response.status_code": observation.rpc_error and str(observation.rpc_error),
                "network.transport": "tcp",
                "network.protocol.name": "http",
            }
            if call.tool:
                attributes |= {
                    "gen_ai.tool.name": observation.tool or call.tool,
                    "gen_ai.operation.name": "execute_tool",
                }
            if observation.rpc_error or observation.failure:
                attributes["error.type"] = str(observation.rpc_error or "tool_error")
                is_fault = True
        span.set_attributes({name: value for name, value in attributes.items() if value})
        if is_fault:
            span.set_status(StatusCode.ERROR)
        span.end()

    def _span(self, observation: Observation) -> Span:
        if observation.span is None:
            parent, links = propagate.extract(Headers(scope=observation.scope)), []
            if (call := observation.mcp_call) and call.trace_context:
                named = propagate.extract(call.trace_context)
                if get_current_span(named).get_span_context().is_valid:
                    ambient, parent = get_current_span(parent).get_span_context(), named
                    links = [Link(ambient)] if ambient.is_valid else []
            started = time.time_ns() - int((time.perf_counter() - observation.started) * 1e9)
            name = f"{observation.method} {observation.route}"
            observation.span = self._tracer.start_span(name, parent, SpanKind.SERVER, links=links, start_time=started)
        span: Span = observation.span
        return span

    async def close(self) -> None:
        """A server that ends by signal runs no exit handlers, and would drop the last spans."""
        await asyncio.to_thread(self._provider.shutdown)
