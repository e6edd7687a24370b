"""`thoughtline stdio`."""

import gc
import os
import sys
from typing import BinaryIO

import click

from thoughtline import project, tools
from thoughtline.access.grant import checked_name
from thoughtline.caller import Caller, Identity
from thoughtline.cli.options import tenant_option
from thoughtline.decoding import decode
from thoughtline.http.query import Names
from thoughtline.mcp import remote_url
from thoughtline.mcp.peer import Tools
from thoughtline.mcp.stdio import Stdio
from thoughtline.monitoring import logs
from thoughtline.service import Service
from thoughtline.settings import Settings, load

if sys.platform == "win32":
    from asyncio import run
else:
    from uvloop import run


@click.command()
@click.option("--tools", "wanted", help="The tools to list, with commas: names, or core, thinking and cognitive.")
@click.option("--scope", help="The scope of sessions and memories.  [default: the git repository's, here]")
@click.option("--url", envvar="THOUGHTLINE_URL", show_envvar=True, help="A service to use, with THOUGHTLINE_KEY.")
@tenant_option
def stdio(wanted: str | None, scope: str | None, url: str | None, tenant: str) -> None:
    """Serve MCP on standard input and output. It uses the store itself, or the service at --url."""
    settings, listed = load(), tools.select(wanted)
    names = decode(Names, {"scope": scope, "inferredScope": project.scope_of()})
    caller = names.fill(Caller(Identity(checked_name(tenant), settings.limits)))
    logs.configure(settings.log_level)
    if sys.stdin.isatty():
        click.echo("Waiting for an MCP client's messages. An editor starts this command; Ctrl+D ends it.", err=True)
    source, output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints now goes to standard error.
    gc.freeze()
    if url and url.strip():
        options = {"tools": wanted, "scope": names.scope, "inferredScope": names.inferred_scope}
        run(_bridge(settings, remote_url.url_of(url, "/mcp", process=os.urandom(16).hex(), **options), source, output))
    else:
        run(_serve(settings, caller, listed, source, output))


async def _serve(settings: Settings, caller: Caller, listed: Tools, source: BinaryIO, output: BinaryIO) -> None:
    service = Service(settings)
    await Stdio(service, caller, listed, output).serve(source)
    await service.close()
    # Every answer is out, and an orderly exit would wait for the threads that install Redis or fetch a model.
    os._exit(0)


async def _bridge(settings: Settings, url: str, source: BinaryIO, output: BinaryIO) -> None:
    from thoughtline.mcp.bridge import Bridge  # Its HTTP client is slow to import, and most starts need none.

    await Bridge(url, settings.max_body_bytes, output).serve(source)
