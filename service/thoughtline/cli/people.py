"""`thoughtline people`."""

import click

from thoughtline.access.grant import checked_name
from thoughtline.administration import people as operations
from thoughtline.cli.options import confirm, yes_option
from thoughtline.cli.running import run
from thoughtline.exports.wording import counted


@click.group()
def people() -> None:
    """Erase a person."""


@people.command()
@click.argument("tenant")
@click.argument("name")
@yes_option
def erase(tenant: str, name: str, yes: bool) -> None:
    """Erase all that the person NAME wrote in TENANT, and revoke their keys. It asks first."""
    checked_name(name, "A person's name")
    confirm(f"Erase all that {name} wrote in {checked_name(tenant)}, and revoke their keys?", yes)
    erased = run(lambda service: operations.erase(service, service.gate.command(), tenant, name))
    sessions, thoughts = counted(erased.sessions, "session"), counted(erased.thoughts, "thought")
    memories, keys = counted(erased.memories, "memory", "memories"), counted(erased.keys, "key")
    click.echo(f"Erased {name}, with {sessions}, {thoughts} in other sessions, {memories} and {keys}.")
