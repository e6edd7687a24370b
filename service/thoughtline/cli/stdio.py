"""`thoughtline stdio`."""

import gc
import os
import sys
from typing import BinaryIO

import click
import msgspec

from thoughtline import project, tools
from thoughtline.access.grant import checked_name
from thoughtline.caller import Caller, Identity
from thoughtline.cli.running import tenant_option
from thoughtline.decoding import decode
from thoughtline.mcp.peer import Tools
from thoughtline.mcp.stdio import Stdio
from thoughtline.monitoring import logs
from thoughtline.service import Service
from thoughtline.settings import Settings, load
from thoughtline.thinking.address import SessionName

if sys.platform == "win32":
    from asyncio import run
else:
    from uvloop import run


class _Flags(msgspec.Struct):
    scope: SessionName | None = None


@click.command()
@click.option("--tools", "wanted", help="The tools to list, with commas: names, or core, thinking and cognitive.")
@click.option("--scope", help="The scope of sessions and memories.  [default: the git repository's, here]")
@tenant_option
def stdio(wanted: str | None, scope: str | None, tenant: str) -> None:
    """Serve MCP on standard input and output."""
    settings, listed = load(), tools.select(wanted)
    caller = Caller(Identity(checked_name(tenant), settings.limits), scope=decode(_Flags, {"scope": scope}).scope)
    caller.inferred_scope = None if caller.scope else project.scope_of()
    logs.configure(settings.log_level)
    source, output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints now goes to standard error.
    gc.freeze()
    run(_serve(settings, caller, listed, source, output))


async def _serve(settings: Settings, caller: Caller, listed: Tools, source: BinaryIO, output: BinaryIO) -> None:
    service = Service(settings)
    await Stdio(service, caller, listed, output).serve(source)
    await service.close()
    # Every answer is out, and an orderly exit would wait for the threads that install Redis or fetch a model.
    os._exit(0)
