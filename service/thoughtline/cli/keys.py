"""`thoughtline keys`."""

import asyncio
from datetime import UTC, datetime

import click

from thoughtline.access import api_keys
from thoughtline.access.gate import FRESH_SECONDS
from thoughtline.access.grant import checked_name
from thoughtline.caller import DEFAULT_TENANT
from thoughtline.cli import terms
from thoughtline.cli.running import run
from thoughtline.service import Service
from thoughtline.store.access.api_keys import KeyRecord, StoredKeys


@click.group()
def keys() -> None:
    """Make, list and revoke API keys."""


@keys.command()
@click.argument("tenant")
@click.option("--name", help="What the key is for. It becomes the author of its sessions.")
@click.option("--expires", type=terms.deadline, metavar="WHEN", help="A length of time, such as 90d, or a date.")
@click.option("--read-only", is_flag=True, help="The key may read and follow, but not write or delete.")
def create(tenant: str, name: str | None, expires: datetime | None, read_only: bool) -> None:
    """Make a key for TENANT, and print it. Only its hash is stored, so it cannot be shown again."""
    name = checked_name(name, "--name") if name else None
    key, record = api_keys.mint(checked_name(tenant), name, expires, read_only)

    async def add(service: Service) -> None:
        keyring = StoredKeys(service.store)
        if not await keyring.is_closed():
            await keyring.close()
            await asyncio.sleep(FRESH_SECONDS)  # Until no worker goes by what it read before.
            click.echo(_closing_notice(service), err=True)
        await keyring.add(record)

    run(add)
    click.echo(f"Made the key {record.id} for {tenant}. It cannot be shown again.", err=True)
    click.echo(key)


@keys.command("list")
@click.option("--tenant", help="Only this tenant's keys.")
def list_keys(tenant: str | None) -> None:
    """List the stored keys. Those in THOUGHTLINE_API_KEYS are not among them."""
    records = run(lambda service: StoredKeys(service.store).all())
    rows = [_row(record) for record in records if tenant in (None, record.tenant)]
    terms.print_table(("ID", "TENANT", "NAME", "ACCESS", "CREATED", "EXPIRES"), rows)


@keys.command()
@click.argument("id")
def revoke(id: str) -> None:
    """Revoke a key by its ID. Within 5 seconds it stops working on every node, and its streams and tickets end."""
    id = id.removeprefix("tlk_").partition("_")[0]  # A whole key will do too.
    if not run(lambda service: StoredKeys(service.store).remove(id)):
        raise click.ClickException("There is no key with this id. `thoughtline keys list` shows them.")
    click.echo(f"Revoked the key {id}.", err=True)


def _closing_notice(service: Service) -> str:
    if service.settings.allow_anonymous:
        return "This is the first key. Requests without one still pass where THOUGHTLINE_ALLOW_ANONYMOUS is set."
    return (
        "This is the first key: from now on, every node refuses HTTP requests without credentials. "
        f"What they stored belongs to the tenant `{DEFAULT_TENANT}`."
    )


def _row(record: KeyRecord) -> tuple[str, ...]:
    expires = _moment(record.expires) if record.expires else "never"
    if record.expires and record.expires <= datetime.now(UTC):
        expires += " (expired)"
    access = "read-only" if record.read_only else "read-write"
    return record.id, record.tenant, record.name or "-", access, _moment(record.created), expires


def _moment(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%MZ}"
