"""Counts, logs and traces each request, up to the start of its answer, so that a stream's length does not count."""

import logging
import os
from time import perf_counter
from typing import TYPE_CHECKING

from starlette.types import Scope

from thoughtline.monitoring.observation import METHODS, PROBES, Observation, current
from thoughtline.monitoring.tally import SERVER_FAULTS, tally
from thoughtline.settings import Settings

if TYPE_CHECKING:
    from thoughtline.monitoring.tracing import Tracer

log = logging.getLogger("thoughtline.requests")


class Observer:
    def __init__(self, settings: Settings) -> None:
        self._counts = settings.metrics_port is not None
        self._logs_all = settings.access_log
        self._tracer = _tracer()

    def begin(self, scope: Scope, route: str) -> Observation:
        observation = Observation(
            scope, route, scope["method"] if scope["method"] in METHODS else "other", perf_counter()
        )
        current.set(observation)
        if self._tracer and route not in PROBES:
            observation.trace = self._tracer.trace_id
        return observation

    def end(self, observation: Observation, status: int, reply_headers: list[tuple[bytes, bytes]]) -> None:
        seconds = perf_counter() - observation.started
        if self._counts:
            tally.requests[observation.route, observation.method, status].add(seconds)
        # MCP reports a failed tool call with 200, so the status alone does not tell.
        is_fault = status >= 500 or observation.failure in SERVER_FAULTS
        if self._logs_all or is_fault:
            _log_answer(observation, status, seconds, is_fault)
        if self._tracer and observation.trace:
            self._tracer.end(observation, status, is_fault)
        if self._logs_all or observation.id:
            reply_headers.append((b"x-request-id", observation.request_id().encode()))
        observation.ended = True

    async def close(self) -> None:
        if self._tracer:
            await self._tracer.close()


def _log_answer(observation: Observation, status: int, seconds: float, is_fault: bool) -> None:
    fields = {
        "request_id": observation.request_id(),
        "method": observation.method,
        "route": observation.route,
        "status": status,
        "tool": observation.tool,
        "code": observation.failure,
        "duration_ms": round(seconds * 1000, 3),
    }
    log.log(logging.WARNING if is_fault else logging.INFO, "Answered", extra={"fields": fields})


def _tracer() -> "Tracer | None":
    if not any(os.environ.get(f"OTEL_EXPORTER_OTLP_{part}") for part in ("ENDPOINT", "TRACES_ENDPOINT")):
        return None
    try:
        from thoughtline.monitoring.tracing import Tracer
    except ModuleNotFoundError:
        # Not fatal: platforms set this variable for every program on them.
        log.warning('OTEL_EXPORTER_OTLP_ENDPOINT is set, but traces need the extra: pip install ".[tracing]"')
        return None
    return Tracer()
