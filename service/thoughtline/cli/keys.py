"""`thoughtline keys`."""

from datetime import UTC, datetime
from typing import Any

import click

from thoughtline import settings
from thoughtline.administration import amounts
from thoughtline.administration import keys as operations
from thoughtline.cli.options import option_type
from thoughtline.cli.printing import print_table, warn
from thoughtline.cli.running import run


@click.group()
def keys() -> None:
    """Make, list and revoke API keys."""


@keys.command()
@click.argument("tenant")
@click.option("--person", metavar="NAME", help="Who holds the key. What they write is private until they share it.")
@click.option("--name", help="What the key is for. Without --person, it becomes the author of its sessions.")
@click.option("--expires", type=option_type(amounts.deadline), metavar="WHEN", help="A time such as 90d, or a date.")
@click.option("--read-only", is_flag=True, help="The key may read and follow, but not write or delete.")
@click.option("--admin", is_flag=True, help="The key sees all of its tenant, even what is private.")
def create(tenant: str, **options: Any) -> None:
    """Make a key for TENANT, and print it. Only its hash is stored, so it cannot be shown again."""
    made = run(
        lambda service: operations.create(service, service.gate.command(), tenant, operations.Options(**options))
    )
    for warning in made.warnings:
        warn(warning)
    # An operator who forgot the nodes' settings would otherwise hand out a key that they do not know.
    where = "" if settings.load().redis_url else ", in the local store, since THOUGHTLINE_REDIS_URL is not set"
    click.echo(f"Made the key {made.id} for {tenant}{where}. It cannot be shown again.", err=True)
    click.echo(made.key)


@keys.command("list")
@click.option("--tenant", help="Only this tenant's keys.")
def list_keys(tenant: str | None) -> None:
    """List the stored keys. Those in THOUGHTLINE_API_KEYS are not among them."""
    heading = ("ID", "TENANT", "NAME", "ACCESS", "CREATED", "EXPIRES", "PERSON", "LAST-USED")
    print_table(heading, map(_row, run(lambda service: operations.listing(service, tenant))))


@keys.command()
@click.argument("id")
def revoke(id: str) -> None:
    """Revoke a key by its ID. Within 5 seconds it stops working on every node, and its streams and tickets end."""
    revoked = run(lambda service: operations.revoke(service, service.gate.command(), id))
    click.echo(f"Revoked the key {revoked}.", err=True)


def _row(key: operations.KeyListing) -> tuple[str, ...]:
    expires = _moment(key.expires_at)
    if key.expires_at and key.expires_at <= datetime.now(UTC):
        expires += " (expired)"
    access = ("read-only" if key.read_only else "read-write") + (",admin" if key.admin else "")
    created, used = _moment(key.created_at), _moment(key.last_used_at)
    return key.id, key.tenant, key.name or "-", access, created, expires, key.person or "-", used


def _moment(time: datetime | None) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%dT%H:%MZ}" if time else "never"
