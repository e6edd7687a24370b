"""`thoughtline people`."""

import click

from thoughtline.access.grant import checked_name
from thoughtline.administration import people as operations
from thoughtline.cli import terms
from thoughtline.cli.running import run


@click.group()
def people() -> None:
    """Erase a person."""


@people.command()
@click.argument("tenant")
@click.argument("name")
@terms.yes_option
def erase(tenant: str, name: str, yes: bool) -> None:
    """Erase all that the person NAME wrote in TENANT, and revoke their keys. It asks first."""
    checked_name(name, "A person's name")
    terms.confirm(f"Erase all that {name} wrote in {checked_name(tenant)}, and revoke their keys?", yes)
    erased = run(lambda service: operations.erase(service, service.gate.command(), tenant, name))
    sessions, thoughts = terms.counted(erased.sessions, "session"), terms.counted(erased.thoughts, "thought")
    memories, keys = terms.counted(erased.memories, "memory", "memories"), terms.counted(erased.keys, "key")
    click.echo(f"Erased {name}, with {sessions}, {thoughts} in other sessions, {memories} and {keys}.")
