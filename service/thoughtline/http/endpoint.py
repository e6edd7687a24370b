"""The way of every request: admit it, run its route's handler, and send the answer or the failure."""

import logging
from collections.abc import Iterable

from starlette.requests import ClientDisconnect
from starlette.types import Send

from thoughtline.errors import Code, Failure
from thoughtline.http import admission, sse
from thoughtline.http.reply import JSON, Error, ErrorList, Reply, encode, refusal
from thoughtline.http.request import Request
from thoughtline.http.route import Access, Route
from thoughtline.monitoring.calls import record_failure
from thoughtline.monitoring.observer import Observer
from thoughtline.monitoring.tally import INTERNAL

_NO_ROUTE = "There is no such route. GET /info lists them."
# An MCP client that got 401 and found no OAuth metadata tries to register itself, and shows its user this answer.
_NO_SIGN_IN = "This service signs nobody in by itself. Give your client an API key, as `Authorization: Bearer KEY`."

log = logging.getLogger(__name__)


class Endpoint:
    """The routes of one path. With no routes, it answers 404."""

    def __init__(self, path: str, routes: Iterable[Route], observer: Observer) -> None:
        self._observer = observer
        self._path = path
        self._routes = {route.method: route for route in routes if route.path == path}
        if (get := self._routes.get("GET")) and get.access in (Access.OPEN, Access.READ):
            self._routes["HEAD"] = get
        self._methods = ", ".join([*self._routes, "OPTIONS"]).encode()

    async def serve(self, request: Request, send: Send) -> None:
        request.scope["route_path"] = self._path
        observation = self._observer.begin(request.scope, self._path)
        request.is_traced = observation.trace is not None
        route = self._routes.get(request.scope["method"])
        try:
            try:
                await admission.admit(request, route.access if route else Access.OPEN)
            except Failure as failure:
                if not (route and route.unavailable and failure.code is Code.UNAVAILABLE):
                    raise
                result = await route.unavailable(request, failure)
            else:
                result = await route.handler(request) if route else self._no_route(request)
            reply = result if isinstance(result, Reply) else Reply(encode(result))
            del result  # A slow reader need not hold it as well as its encoding.
        except Failure as failure:
            record_failure(failure.code)
            reply = sse.refusal(request, failure) if route and route.access is Access.STREAM else refusal(failure)
        except ClientDisconnect:
            reply = Reply(status=400)
        except Exception:
            record_failure(INTERNAL)
            log.exception("A request failed")
            reply = _error(500, INTERNAL, "The service failed. Its log has the cause.")
        self._observer.end(observation, reply.status, request.reply_headers)
        try:
            await reply.deliver(request, send)
        except (ClientDisconnect, ConnectionError):
            pass  # The reader has gone, or has stalled and is cut off.
        except Exception as error:
            # The server breaks off an answer that is left unfinished. Raised again, the message would reach its log.
            record_failure(error.code if isinstance(error, Failure) else INTERNAL)
            level = logging.WARNING if isinstance(error, Failure) else logging.ERROR
            log.log(
                level, "An answer broke off", exc_info=True, extra={"fields": {"request_id": observation.request_id()}}
            )

    def _no_route(self, request: Request) -> Reply:
        if not self._routes:
            raise Failure(Code.NOT_FOUND, _NO_SIGN_IN if request.scope["path"] == "/register" else _NO_ROUTE)
        if request.scope["method"] == "OPTIONS":
            return admission.preflight(request, self._methods)
        request.reply_headers.append((b"allow", self._methods))
        hints = {route.hint for route in self._routes.values() if route.hint}
        return _error(405, "METHOD_NOT_ALLOWED", " ".join([f"This route takes {self._methods.decode()}.", *hints]))


def _error(status: int, code: str, message: str) -> Reply:
    return Reply(encode(ErrorList([Error((), message, code)])), status, JSON)
