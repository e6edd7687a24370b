"""The HTTP service as a Starlette application."""

import asyncio
import contextlib
import gc
import signal
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from dataclasses import replace
from types import FrameType
from urllib.parse import unquote, urlsplit

from starlette.applications import Starlette
from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.routing import Match, compile_path
from starlette.types import ASGIApp, Receive, Scope, Send

from thoughtline.errors import Code, Failure
from thoughtline.http.admission import METADATA_PATH
from thoughtline.http.endpoint import Endpoint
from thoughtline.http.request import Request, routed_path
from thoughtline.http.worker import Worker
from thoughtline.monitoring import exporter
from thoughtline.monitoring.observer import Observer
from thoughtline.routes import ROUTES
from thoughtline.service import Service
from thoughtline.settings import Settings, misconfigured


class App(Starlette):
    """What a host adds with `add_route` or `mount` serves the paths that are not ours, and needs no credentials.

    `on_loopback` is for `thoughtline serve` alone, which knows where it listens.
    """

    def __init__(self, settings: Settings, *, on_loopback: bool = False) -> None:
        if not (on_loopback or settings.redis_url or settings.data_dir):
            raise misconfigured(
                "Set THOUGHTLINE_REDIS_URL, or THOUGHTLINE_DATA_DIR for a single node. Only `thoughtline serve` on "
                "loopback keeps a store of its own unasked, since replicas that each had one would lose thoughts."
            )
        super().__init__(lifespan=App._live)
        self._observer = Observer(settings)
        # Starlette's router tries each route in turn, through several layers. That cost a tenth of an append.
        endpoints = {route.path: Endpoint(route.path, ROUTES, self._observer) for route in ROUTES}
        self._fixed = {path: endpoint for path, endpoint in endpoints.items() if "{" not in path}
        self._patterns = [(compile_path(path)[0], endpoint) for path, endpoint in endpoints.items() if "{" in path]
        self._nowhere = Endpoint("unmatched", (), self._observer)
        self._prefix = prefix = unquote(urlsplit(settings.public_url or "").path).rstrip("/")
        if prefix in self._fixed:  # Such as /think. The route of that name keeps its own methods.
            home = [replace(route, path=prefix) for route in ROUTES if route.path == "/"]
            self._fixed[prefix] = Endpoint(prefix, [*home, *ROUTES], self._observer)
        self._settings = settings
        self._on_loopback = on_loopback
        self._worker: Worker | None = None

    def build_middleware_stack(self) -> ASGIApp:
        """An endpoint answers its own failures, so only the middleware that a host has added is needed."""
        self._hosted = ExceptionMiddleware(self.router, self.exception_handlers, self.debug)
        app: ASGIApp = self._dispatch
        for wrapper, arguments, options in reversed(self.user_middleware):
            app = wrapper(app, *arguments, **options)
        return app

    def _dispatch(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        if scope["type"] != "http":
            return self.router(scope, receive, send)
        path = routed_path(scope)
        endpoint = self._fixed.get(path) or self._match(scope, path) or self._behind_prefix(scope, path)
        if endpoint is None and any(route.matches(scope)[0] is not Match.NONE for route in self.routes):
            return self._hosted(scope, receive, send)
        return (endpoint or self._nowhere).serve(Request(self._current_worker(), scope, receive), send)

    def _match(self, scope: Scope, path: str) -> Endpoint | None:
        for pattern, endpoint in self._patterns:
            if found := pattern.match(path):
                scope["path_params"] = found.groupdict()
                return endpoint
        return None

    def _behind_prefix(self, scope: Scope, path: str) -> Endpoint | None:
        """A proxy may strip the public URL's path or keep it. RFC 9728 puts it in the middle of the metadata's path."""
        prefix = self._prefix or scope.get("root_path")
        if prefix and f"{path}/".startswith(f"{METADATA_PATH}{prefix}/"):
            return self._fixed.get(METADATA_PATH + path.removeprefix(METADATA_PATH + prefix))
        if prefix and f"{path}/".startswith(f"{prefix}/"):
            inner = path.removeprefix(prefix) or "/"
            if endpoint := self._fixed.get(inner) or self._match(scope, inner):
                scope["root_path"] = prefix
                return endpoint
        return None

    def _current_worker(self) -> Worker:
        """Some hosts send no lifespan events, and some give each request a new event loop."""
        if self._worker is None or self._worker.loop is not asyncio.get_running_loop():
            self._worker = Worker(self._settings, on_loopback=self._on_loopback)
        return self._worker

    @contextlib.asynccontextmanager
    async def _live(self) -> AsyncIterator[None]:
        worker = self._current_worker()
        try:
            worker.has_started = await open_if_there(worker.service)
            async with exporter.reporting(self._settings, worker.service.store.fullness):
                # Requests make many objects and few cycles, so the collector's default pace is wasted on them.
                gc.freeze()
                gc.set_threshold(20_000)
                with _before_stopping(worker.streams.drain):
                    yield
        finally:
            self._worker = None
            await worker.close()
            await self._observer.close()


async def open_if_there(service: Service) -> bool:
    """A Redis that is away may come back, so the node starts unready. Any other fault stops the start."""
    try:
        await service.store.open()
    except Failure as failure:
        if failure.code is not Code.UNAVAILABLE:
            raise
        return False
    return True


@contextlib.contextmanager
def _before_stopping(action: Callable[[], None]) -> Iterator[None]:
    """Runs `action` on the signal that stops the server. The lifespan only ends once every connection has."""
    loop = asyncio.get_running_loop()
    signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    servers = {number: handler for number in signals if callable(handler := signal.getsignal(number))}

    def handle(number: int, frame: FrameType | None) -> None:
        loop.call_soon_threadsafe(action)
        servers[signal.Signals(number)](number, frame)

    for number in servers:
        signal.signal(number, handle)
    try:
        yield
    finally:
        for number, handler in servers.items():
            signal.signal(number, handler)
