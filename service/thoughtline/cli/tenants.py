"""`thoughtline tenants` and `thoughtline prune`."""

from datetime import timedelta

import click

from thoughtline.access.grant import checked_name
from thoughtline.administration import tenants as operations
from thoughtline.cli import terms
from thoughtline.cli.progress import progress
from thoughtline.cli.running import run, tenant_option
from thoughtline.decoding import BadValue
from thoughtline.service import Service
from thoughtline.settings import Limits, variables
from thoughtline.store.access.tenants import Tenants, Terms


def _flags(limit: str) -> list[str]:
    """`--bytes`, and `--tenant-bytes` too, as its variable has it."""
    return [f"--{name.replace('_', '-')}" for name in dict.fromkeys([limit.removeprefix("tenant_"), limit])]


@click.group()
def tenants() -> None:
    """Show what tenants use, set their limits, and erase them."""


@tenants.command("list")
def list_tenants() -> None:
    """Show each tenant's use, and the limits that it has of its own."""
    rows = [(each.tenant, *each.use, each.keys, _shown(each.terms) or "-") for each in run(operations.reports)]
    terms.print_table(("TENANT", "SESSIONS", "BYTES", "REQUESTS/MIN", "KEYS", "OWN LIMITS"), rows)


@tenants.command(
    "set",
    params=[
        click.Option(
            [*_flags(limit), limit], metavar="SIZE" if "bytes" in limit else "N", help=f"In place of {variable}."
        )
        for limit, (variable,) in variables(Limits).items()
    ],
)
@click.option("--shared/--no-shared", default=None, help="Whether all in the tenant see and change everything in it.")
@click.argument("name")
def set_terms(name: str, shared: bool | None, **given: str | None) -> None:
    """Set limits for the tenant NAME alone. The value `default` takes one away. Nodes follow within 2 seconds."""
    limits = {limit: _read_limit(limit, text) for limit, text in given.items() if text is not None}
    if not limits and shared is None:
        raise click.UsageError("Give at least one limit, such as --requests-per-minute 600, or --shared.")
    report = run(lambda service: operations.set_terms(service, service.gate.command(), name, limits, shared))
    click.echo(f"Own limits of {name}: {_shown(report.terms) or 'none'}")


@tenants.command()
@click.argument("name")
@terms.yes_option
def delete(name: str, yes: bool) -> None:
    """Erase the tenant NAME: its keys, sessions, memories and limits. It asks first."""
    terms.confirm(f"Erase {checked_name(name)} and all that it has stored?", yes)
    with progress("Erasing sessions") as advance:
        erased = run(lambda service: operations.erase(service, service.gate.command(), name, advance))
    sessions, keys = terms.counted(erased.sessions, "session"), terms.counted(erased.keys, "key")
    click.echo(f"Erased {name}, with {sessions} and {keys}.")


@click.command()
@click.option("--older-than", type=terms.duration, required=True, metavar="TIME", help="Idle time, such as 30d.")
@tenant_option
@click.option("--all-tenants", is_flag=True, help="Prune every tenant.")
@click.option("--dry-run", is_flag=True, help="Only count.")
# `prune` never asks, but a script may well pass this to every command that deletes.
@click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)
def prune(older_than: timedelta, tenant: str, all_tenants: bool, dry_run: bool) -> None:
    """Delete the sessions that have not been written to for a while. Memories stay."""

    async def delete_idle(service: Service) -> int:
        names = await Tenants(service.store).names() if all_tenants else [tenant]
        with progress("Pruning sessions") as advance:
            return await operations.prune(service, service.gate.command(), names, older_than, dry_run, advance)

    click.echo(f"{'Would delete' if dry_run else 'Deleted'} {terms.counted(run(delete_idle), 'session')}.")


def _read_limit(limit: str, text: str) -> int | None:
    try:
        return operations.read_limit(limit, text)
    except BadValue as bad:
        raise click.BadParameter(f"It {bad.text}.", param_hint=_flags(limit)[0]) from None


def _shown(own: Terms) -> str:
    limits = [f"{_flags(limit)[0]}={value}" for limit, value in own.own_limits.items()]
    return " ".join(limits + ["--shared"] * own.shared)
