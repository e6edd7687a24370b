"""`thoughtline doctor`."""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator

import click

from thoughtline import settings
from thoughtline.access.diagnosis import examine_sign_in
from thoughtline.errors import Failure
from thoughtline.memory import model
from thoughtline.service import Service
from thoughtline.store.admin.doctor import Check, examine

_COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


@click.command()
@click.option("--token", metavar="JWT", help="Say what this access token would get. `-` reads it from standard input.")
def doctor(token: str | None) -> None:
    """Check the settings, Redis, sign-in and the reviewer. Says how to mend each fault, and then ends with status 1."""
    token = sys.stdin.read() if token == "-" else token
    logging.disable(logging.WARNING)  # The checks say the same, and better.

    async def report() -> bool:
        verdicts = set()
        async for verdict, topic, text in _checks(token):
            click.echo(f"{click.style(f'{verdict:<8}', fg=_COLOURS[verdict])}{topic}: {text}")
            verdicts.add(verdict)
        return "fault" in verdicts

    if asyncio.run(report()):
        raise SystemExit(1)


async def _checks(token: str | None) -> AsyncIterator[Check]:
    for warning in settings.ignored_variables():
        yield Check("warning", "settings", warning)
    try:
        service = Service(settings.load())
    except Failure as failure:
        for problem in failure.problems:
            yield Check("fault", "settings", problem.message)
        return
    yield Check("ok", "settings", "valid" if service.settings.redis_url else "valid, for the local store")
    try:
        async for check in examine(service.store):
            yield check
        async for check in examine_sign_in(service.gate.issuer, service.settings, token):
            yield check
        yield await _reviewer(service)
    finally:
        await service.close()
    yield await _embeddings(service.settings.embedding_model)


async def _reviewer(service: Service) -> Check:
    if not service.reviewer.is_on:
        return Check("ok", "reviewer", "off, so no text leaves the process")
    if fault := await service.reviewer.fault():
        return Check("fault", "reviewer", fault)
    return Check("ok", "reviewer", f"{service.settings.reviewer_model} answers")


async def _embeddings(name: str) -> Check:
    if reason := model.unavailable(name):
        return Check("ok", "embeddings", f"off, since {reason}; recall goes by words")
    try:
        await asyncio.to_thread(model.load, name)
    except Exception as error:
        advice = "Recall goes by words until it does. Check THOUGHTLINE_EMBEDDING_MODEL."
        return Check("warning", "embeddings", f"{name} did not load ({error}). {advice}")
    return Check("ok", "embeddings", f"on, with {name}")
