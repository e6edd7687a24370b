"""One OpenTelemetry span for each request. Needs the extra `tracing`."""

import asyncio

from opentelemetry import propagate
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import Span, SpanKind, StatusCode, format_trace_id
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

    def begin(self, observation: Observation) -> None:
        parent = propagate.extract(Headers(scope=observation.scope))
        span = observation.span = self._tracer.start_span(
            f"{observation.method} {observation.route}", parent, SpanKind.SERVER
        )
        observation.trace_id = format_trace_id(span.get_span_context().trace_id)

    def end(self, observation: Observation, status: int, is_fault: bool) -> None:
        span: Span | None = observation.span
        if span is None:
            return
        attributes: dict[str, str | int | None] = {
            "http.request.method": observation.method,
            "http.route": observation.route,
            "http.response.status_code": status,
            "gen_ai.tool.name": observation.tool,
            "error.type": observation.failure,
            "thoughtline.request_id": observation.request_id(),
        }
        span.set_attributes({name: value for name, value in attributes.items() if value})
        if is_fault:
            span.set_status(StatusCode.ERROR)
        span.end()

    async def close(self) -> None:
        """A server that ends by signal runs no exit handlers, and would drop the last spans."""
        await asyncio.to_thread(self._provider.shutdown)
