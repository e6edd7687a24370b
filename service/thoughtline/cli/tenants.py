"""`thoughtline tenants` and `thoughtline prune`."""

import sys
from collections import Counter
from datetime import timedelta

import click

from thoughtline.access.grant import checked_name
from thoughtline.cli import terms
from thoughtline.cli.progress import progress
from thoughtline.cli.running import run, tenant_option
from thoughtline.decoding import decode, is_absent
from thoughtline.errors import Failure
from thoughtline.service import Service
from thoughtline.settings import Limits, variables
from thoughtline.store.access.api_keys import StoredKeys
from thoughtline.store.access.tenants import Tenants
from thoughtline.store.admin.erasure import Erasure

DEFAULT = "default"


def _flags(limit: str) -> list[str]:
    """`--bytes`, and `--tenant-bytes` too, as its variable has it."""
    return [f"--{name.replace('_', '-')}" for name in dict.fromkeys([limit.removeprefix("tenant_"), limit])]


@click.group()
def tenants() -> None:
    """Show what tenants use, set their limits, and erase them."""


@tenants.command("list")
def list_tenants() -> None:
    """Show each tenant's use, and the limits that it has of its own."""

    async def rows(service: Service) -> list[tuple[object, ...]]:
        stored = Tenants(service.store)
        holders = Counter(record.tenant for record in await StoredKeys(service.store).all())
        found: list[tuple[object, ...]] = []
        for name in sorted(await stored.names() | set(holders)):
            use, own = await stored.use(name), await stored.overrides(name)
            found.append((name, use.sessions, use.bytes, use.requests, holders[name], _shown(own) or "-"))
        return found

    terms.print_table(("TENANT", "SESSIONS", "BYTES", "REQUESTS/MIN", "KEYS", "OWN LIMITS"), run(rows))


@tenants.command(
    "set",
    params=[
        click.Option(
            [*_flags(limit), limit], metavar="SIZE" if "bytes" in limit else "N", help=f"In place of {variable}."
        )
        for limit, (variable,) in variables(Limits).items()
    ],
)
@click.argument("name")
def set_limits(name: str, **given: str | None) -> None:
    """Set limits for the tenant NAME alone. The value `default` takes one away. Nodes follow within 2 seconds."""
    changes = {limit: _read_limit(limit, text) for limit, text in given.items() if text is not None}
    if not changes:
        raise click.UsageError("Give at least one limit, such as --requests-per-minute 600.")

    async def apply(service: Service) -> dict[str, int]:
        stored = Tenants(service.store)
        await service.registry.enrol(checked_name(name))
        await stored.override(name, changes)
        return await stored.overrides(name)

    click.echo(f"Own limits of {name}: {_shown(run(apply)) or 'none'}")


@tenants.command()
@click.argument("name")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
def delete(name: str, yes: bool) -> None:
    """Erase the tenant NAME: its keys, sessions, memories and limits. On a terminal, it asks first."""
    checked_name(name)
    if not yes and sys.stdin.isatty():
        click.confirm(f"Erase {name} and all that it has stored?", abort=True, err=True)

    async def erase(service: Service) -> str:
        keyring, stored = StoredKeys(service.store), Tenants(service.store)
        ids = [record.id for record in await keyring.all() if record.tenant == name]
        use = await stored.use(name)
        if not (ids or any(use) or name in await stored.names()):
            raise click.ClickException("There is no such tenant. `thoughtline tenants list` shows them.")
        for id in ids:
            await keyring.remove(id)
        with progress("Erasing sessions", use.sessions) as advance:
            async for removed in Erasure(service.store, service.catalog, service.memories).erase(name):
                advance(removed)
        return f"Erased {name}, with {terms.counted(use.sessions, 'session')} and {terms.counted(len(ids), 'key')}."

    click.echo(run(erase))


@click.command()
@click.option("--older-than", type=terms.duration, required=True, metavar="TIME", help="Idle time, such as 30d.")
@tenant_option
@click.option("--all-tenants", is_flag=True, help="Prune every tenant.")
@click.option("--dry-run", is_flag=True, help="Only count.")
def prune(older_than: timedelta, tenant: str, all_tenants: bool, dry_run: bool) -> None:
    """Delete the sessions that have not been written to for a while. Memories stay."""

    async def delete_idle(service: Service) -> int:
        erasure, seconds, count = (
            Erasure(service.store, service.catalog, service.memories),
            older_than.total_seconds(),
            0,
        )
        with progress("Pruning sessions") as advance:
            for name in await Tenants(service.store).names() if all_tenants else [checked_name(tenant)]:
                batches = (
                    (len(ids) async for ids in erasure.idle(name, seconds)) if dry_run else erasure.prune(name, seconds)
                )
                async for size in batches:
                    count += size
                    advance(size)
        return count

    click.echo(f"{'Would delete' if dry_run else 'Deleted'} {terms.counted(run(delete_idle), 'session')}.")


def _read_limit(limit: str, text: str) -> int | None:
    if text.strip().lower() == DEFAULT:
        return None
    flag = _flags(limit)[0]
    if is_absent(text):
        raise click.BadParameter(f"Give a number, or `{DEFAULT}`.", param_hint=flag)
    try:
        value: int = getattr(decode(Limits, {limit: terms.size(text) if "bytes" in limit else text}), limit)
    except (Failure, click.BadParameter) as error:
        raise click.BadParameter(error.message.removeprefix(f"{limit} "), param_hint=flag) from None
    return value


def _shown(overrides: dict[str, int]) -> str:
    return " ".join(f"{_flags(limit)[0]}={value}" for limit, value in overrides.items())
