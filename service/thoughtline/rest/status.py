"""Health and the probes."""

import contextlib
import time
from typing import Literal

import msgspec

from thoughtline.errors import Code, Failure
from thoughtline.http import admission
from thoughtline.http.request import Request
from thoughtline.http.route import Access, Route


class Probe(msgspec.Struct):
    status: Literal["ok"]


class Health(Probe, rename="camel", omit_defaults=True):
    transport: Literal["streamable-http"]
    uptime: float
    active_sessions: int | None = None


async def health(request: Request) -> Health:
    """Seconds since the worker started and, for a known tenant, its sessions written to in the last hour."""
    report = Health("ok", "streamable-http", round(time.monotonic() - request.worker.started, 3))
    with contextlib.suppress(Failure):
        await admission.identify(request)
        report.active_sessions = await request.service.catalog.count(request.identity, within_seconds=3600)
    return report


async def live(request: Request) -> Probe:
    """Whether the worker runs. It never depends on Redis."""
    return Probe("ok")


async def ready(request: Request) -> Probe:
    """Whether the worker can serve: it reaches Redis, and is not stopping."""
    _check_not_stopping(request)
    await request.service.store.verify()
    request.worker.has_started = True
    return Probe("ok")


async def started(request: Request) -> Probe:
    """Whether the worker has reached Redis once, and is not stopping. It stays so while Redis is away."""
    _check_not_stopping(request)
    return Probe("ok") if request.worker.has_started else await ready(request)


def _check_not_stopping(request: Request) -> None:
    if request.worker.streams.is_draining:
        raise Failure(Code.UNAVAILABLE, "This node is stopping.", retry_after=1)


ROUTES = (
    Route("GET", "/health", health, Access.OPEN, result=Health),
    Route("GET", "/api/health", health, Access.OPEN, result=Health),
    Route("GET", "/livez", live, Access.OPEN, result=Probe),
    Route("GET", "/readyz", ready, Access.OPEN, result=Probe),
    Route("GET", "/startedz", started, Access.OPEN, result=Probe),
)
