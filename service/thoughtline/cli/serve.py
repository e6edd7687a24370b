"""`thoughtline serve`."""

import asyncio
import errno
import logging
import os
import signal
import socket
import sys

import click
import uvicorn

from thoughtline.access.site import is_loopback
from thoughtline.app import App, open_if_there
from thoughtline.http.protocol import HttpProtocol
from thoughtline.monitoring import exporter, logs
from thoughtline.service import Service
from thoughtline.settings import Settings, ignored_variables, load, misconfigured

_EVERY_ADDRESS = "::"

log = logging.getLogger(__name__)


@click.command()
@click.option("--host", help="The address to listen on; :: is every one, IPv4 and IPv6.  [default: 127.0.0.1]")
@click.option("--port", help="The port to listen on.  [default: 3000]", metavar="INTEGER")
@click.option("--workers", type=click.IntRange(min=1), default=1, show_default=True, help="Worker processes.")
def serve(host: str | None, port: str | None, workers: int) -> None:
    """Serve MCP, REST, the event streams and the dashboard over HTTP."""
    # uvicorn raises the signal again once it has stopped, which would skip every `finally`. And a container's first
    # process ignores a signal that has no handler.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    settings = load(host=host, port=port)
    if settings.host == _EVERY_ADDRESS and not socket.has_dualstack_ipv6():
        settings = load(host="0.0.0.0", port=port)
    os.environ["THOUGHTLINE_HOST"] = settings.host  # Each worker reads its settings for itself.
    os.environ["PORT"] = str(settings.port)
    create_app()  # Sets up logging, and refuses bad settings here and not in each worker.
    for warning in ignored_variables():
        log.warning(warning)
    _check_address(settings)
    # Held until the end, so that the local store runs on from this check to the workers' start.
    _checked = asyncio.run(_check_store(settings))
    if sys.stderr.isatty():
        url = settings.public_url or f"http://localhost:{settings.port}"
        click.secho(f"The dashboard is at {url}, and MCP at {url.rstrip('/')}/mcp", bold=True, err=True)
    with exporter.exporting(settings):
        uvicorn.run(
            f"{__name__}:create_app",
            factory=True,
            # A lone worker binds through asyncio, where "::" is IPv6 alone and "" is both.
            host="" if settings.host == _EVERY_ADDRESS and workers == 1 else settings.host,
            port=settings.port,
            workers=workers,
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            http=HttpProtocol,
            ws="none",
            lifespan="on",
            timeout_graceful_shutdown=20,
        )


def create_app() -> App:
    settings = load()
    logs.configure(settings.log_level)
    return App(settings, on_loopback=is_loopback(settings.host))


def _check_address(settings: Settings) -> None:
    """Many development servers use port 3000, and uvicorn would name no cure among its log lines."""
    try:
        family, *_, address = socket.getaddrinfo(settings.host, settings.port, type=socket.SOCK_STREAM)[0]
        socket.create_server(address, family=family).close()
    except (OSError, UnicodeError) as error:
        number = getattr(error, "errno", None)
        if number in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT):
            return  # The host may have another address that works, as localhost has on a machine without IPv6.
        cause = "another program is using that port" if number == errno.EADDRINUSE else error
        raise misconfigured(
            f"Cannot listen on {settings.host}, port {settings.port}: {cause}. "
            "Choose another with --port or PORT, or with --host or THOUGHTLINE_HOST."
        ) from None


async def _check_store(settings: Settings) -> Service:
    """Stops the start with a plain message, where a worker would give a traceback."""
    service = Service(settings)
    await open_if_there(service)
    await service.close()
    return service
