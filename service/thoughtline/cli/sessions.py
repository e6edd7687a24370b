"""`thoughtline sessions`, `show` and `tail`."""

import contextlib
from typing import Literal

import click

from thoughtline import exports
from thoughtline.caller import Caller, Identity
from thoughtline.cli.options import tenant_option
from thoughtline.cli.running import run, warn_if_empty
from thoughtline.cli.screen import Screen, json_option
from thoughtline.cli.tail import Tail
from thoughtline.cli.tree import Tree
from thoughtline.decoding import decode
from thoughtline.exports import terminal
from thoughtline.service import Service
from thoughtline.thinking import address as addresses
from thoughtline.thinking.summary import Listing
from thoughtline.tools import listing, reading
from thoughtline.tools.paging import MAX_LIMIT


@click.command()
@click.argument("words", nargs=-1)
@click.option("--status", type=click.Choice(["active", "completed"]), help="List only these.")
@click.option("--scope", help="List only this project's.")
@click.option("--label", multiple=True, metavar="KEY:VALUE", help="List only those with this label. Repeatable.")
@click.option("--author", help="List only those that this person, key or client started.")
@click.option("--since", metavar="TIME", help="List only those last written from this day or time on (ISO 8601).")
@click.option("--until", metavar="TIME", help="List only those last written up to this day or time.")
@click.option("--findings/--no-findings", "has_findings", default=None, help="List only those with, or without, any.")
@click.option("-n", "--limit", type=click.IntRange(min=1), default=100, show_default=True, help="List at most so many.")
@json_option
@tenant_option
def sessions(
    words: tuple[str, ...],
    scope: str | None,
    label: tuple[str, ...],
    limit: int,
    as_json: bool,
    tenant: str,
    **filters: object,
) -> None:
    """List sessions, latest written first. With WORDS, list those whose thoughts, title or labels hold them."""
    query = decode(listing.SessionsQuery, {"query": " ".join(words), "label": list(label), **filters})

    async def find(service: Service) -> tuple[list[Listing], bool]:
        caller = Caller(await _reader(service, tenant), scope=scope)
        found: list[Listing] = []
        while True:
            query.limit = min(limit - len(found), MAX_LIMIT)
            page = await listing.list_sessions(service, caller, query)
            found += page.sessions
            query.cursor = page.next_cursor
            if not query.cursor or len(found) >= limit:
                return found, bool(query.cursor)

    found, has_more = run(find)
    screen = Screen()
    if as_json:
        screen.json({"sessions": found})
    elif found:
        screen.draw(terminal.table(found, screen.width))
    else:
        is_filtered = words or scope or label or any(value is not None for value in filters.values())
        click.echo("No session matches." if is_filtered else "There are no sessions yet.", err=True)
    if has_more:
        click.echo(f"These are the latest {limit}. Raise --limit for more.", err=True)


@click.command()
@click.argument("session", metavar="ID")
@click.option("--format", type=click.Choice(["tree", *exports.DOCUMENTS]), default="tree", show_default=True)
@json_option
@tenant_option
def show(session: str, format: Literal["tree"] | exports.Format, as_json: bool, tenant: str) -> None:
    """Print a session, given its id or name."""
    chosen = "json" if as_json else format

    async def print_session(service: Service) -> None:
        caller, screen = Caller(await _reader(service, tenant)), Screen()
        found = await reading.find(service, caller, session.strip())
        summary = await reading.summary_of(service, caller, found)
        if chosen == "tree":
            screen.draw(terminal.heading(summary))
            await Tree(service.history, found, screen).draw()
        else:
            async for chunk in exports.render(exports.DOCUMENTS[chosen](summary), service.history.entries(found)):
                screen.write(chunk)

    run(print_session)


@click.command()
@click.argument("session", metavar="[ID]", required=False)
@click.option(
    "-n",
    "--latest",
    type=click.IntRange(min=0),
    default=10,
    show_default=True,
    help="Start with so many of its thoughts.",
)
@json_option
@tenant_option
def tail(session: str | None, latest: int, as_json: bool, tenant: str) -> None:
    """Follow thoughts live. Give an id or a name to follow only that session."""
    address = addresses.parse(session.strip()) if session else None

    async def follow(service: Service) -> None:
        await Tail(service, await _reader(service, tenant), address, as_json).follow(latest)

    with contextlib.suppress(KeyboardInterrupt):
        run(follow)


async def _reader(service: Service, tenant: str) -> Identity:
    identity = await service.gate.operator(tenant)
    await warn_if_empty(service, tenant)
    return identity
