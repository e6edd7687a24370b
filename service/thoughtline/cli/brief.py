"""`thoughtline brief`. An editor waits for it, so it imports only what the call at hand needs, and never takes long."""

import gc
import os
import sys
import threading
from typing import NoReturn

import click

from thoughtline import project
from thoughtline.cli import hook as hooks
from thoughtline.errors import Code, Failure
from thoughtline.mcp import remote_url

HOOK_SECONDS = 1.7
"""This leaves time for the interpreter's start within the two seconds that a hook may take."""
MAX_BYTES = 8000


@click.command()
@click.argument("session", metavar="[ID]", required=False)
@click.option("--scope", help="The scope.  [default: the git repository's, here]")
@click.option("--url", envvar="THOUGHTLINE_URL", show_envvar=True, help="A service to ask, with THOUGHTLINE_KEY.")
@click.option("--tenant", default="default", show_default=True, help="The tenant, where no --url is given.")
@click.option("--hook", is_flag=True, help="Read an editor's hook event from standard input, and answer in its JSON.")
def brief(session: str | None, scope: str | None, url: str | None, tenant: str, hook: bool) -> None:
    """Print a brief for the start of a chat. It says where the session ID stopped, or else this project's latest work.

    An editor's hook must never hold up or break a chat. So with --hook, or if standard error is not a terminal, the
    command prints nothing and exits with 0 after any fault, or after 2 seconds.
    """
    gc.disable()
    if is_unattended := hook or not sys.stderr.isatty():
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        threading.Timer(HOOK_SECONDS, os._exit, [0]).start()
    try:
        event = hooks.Event(sys.stdin.buffer.read()) if hook else None
        if event and event.is_tool_result:
            event.note_session()
            _finish("")
        names = {
            "sessionId": session or (event.session() if event else None),
            "scope": scope,
            "inferredScope": project.scope_of(event.folder if event else "."),
        }
        text = _from_service(url, names) if url and url.strip() else _from_store(tenant, names)
        _finish(event.answer(text) if event and text else text)
    except Exception:
        if is_unattended:
            os._exit(0)
        raise


def _from_service(service: str, names: dict[str, str | None]) -> str:
    import urllib.error
    import urllib.request

    request = urllib.request.Request(remote_url.url_of(service, "/api/brief", **names))
    for name, value in remote_url.credentials().items():
        request.add_unredirected_header(name, value)
    try:
        with urllib.request.urlopen(request, timeout=30) as response:
            if response.headers.get_content_type() != "text/plain":  # Such as a proxy's sign-in page.
                raise Failure(Code.MISCONFIGURED, "THOUGHTLINE_URL answers, but not as Thoughtline does.")
            return str(response.read(MAX_BYTES).decode(errors="ignore"))
    except urllib.error.HTTPError as error:
        raise Failure(Code.UNAVAILABLE, remote_url.refusal(error.code, error.read(MAX_BYTES))) from None
    except OSError as error:
        raise Failure(Code.UNAVAILABLE, f"THOUGHTLINE_URL cannot be reached: {error}") from None


def _from_store(tenant: str, names: dict[str, str | None]) -> str:
    # Where OpenTelemetry is installed, redis-py imports it for metrics that we never turn on: a tenth of our time.
    sys.modules["opentelemetry"] = None  # type: ignore[assignment]
    import asyncio

    from thoughtline import settings
    from thoughtline.caller import Caller
    from thoughtline.decoding import decode
    from thoughtline.http.query import Names
    from thoughtline.service import Service
    from thoughtline.tools import brief as briefs

    async def read() -> str:
        service, given = Service(settings.load()), decode(Names, names)
        await service.store.open()
        return await briefs.brief(service, given.fill(Caller(await service.gate.stdio(tenant))))

    return asyncio.new_event_loop().run_until_complete(read())


def _finish(text: str) -> NoReturn:
    """An orderly exit would take a tenth of the command's time, and nothing here needs one."""
    sys.stdout.buffer.write(f"{text}\n".encode() if text else b"")
    sys.stdout.flush()
    os._exit(0)
