"""`thoughtline tenants` and `thoughtline prune`."""

import re
from datetime import timedelta

import click

from thoughtline.access.grant import checked_name
from thoughtline.administration import amounts
from thoughtline.administration import tenants as operations
from thoughtline.cli.options import check_one_choice, confirm, option_type, tenant_option, yes_option
from thoughtline.cli.printing import print_table, warn
from thoughtline.cli.progress import progress
from thoughtline.cli.running import run, warn_if_empty
from thoughtline.decoding import BadValue
from thoughtline.exports.wording import counted
from thoughtline.service import Service
from thoughtline.settings import Limits, variables
from thoughtline.store.access.tenants import Tenants, Terms


def _flags(limit: str) -> list[str]:
    """`--bytes`, and `--tenant-bytes` too, as its variable has it."""
    return [f"--{name.replace('_', '-')}" for name in dict.fromkeys([limit.removeprefix("tenant_"), limit])]


def _idle_time(text: str) -> timedelta:
    if re.fullmatch(r"[\d.\s]+m\s*", text):  # Whoever meant months would lose every session but the newest.
        raise BadValue("could mean minutes or months. Write minutes as 30min, and months as days, such as 180d")
    return amounts.duration(text)


@click.group()
def tenants() -> None:
    """Show what tenants use, set their limits, and erase them."""


@tenants.command("list")
def list_tenants() -> None:
    """Show each tenant's use, and the limits that it has of its own."""
    rows = [(each.tenant, *each.use, each.keys, _shown(each.terms) or "-") for each in run(operations.reports)]
    print_table(("TENANT", "SESSIONS", "BYTES", "REQUESTS/MIN", "KEYS", "OWN LIMITS"), rows)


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
    if not (report.keys or report.use.bytes):
        warn(f"The tenant {name} has no stored keys or data yet. `thoughtline tenants list` shows the others.")
    click.echo(f"Own limits of {name}: {_shown(report.terms) or 'none'}")


@tenants.command()
@click.argument("name")
@yes_option
def delete(name: str, yes: bool) -> None:
    """Erase the tenant NAME: its keys, sessions, memories and limits. It asks first."""
    confirm(f"Erase {checked_name(name)} and all that it has stored?", yes)
    with progress("Erasing sessions") as advance:
        erased = run(lambda service: operations.erase(service, service.gate.command(), name, advance))
    sessions, keys = counted(erased.sessions, "session"), counted(erased.keys, "key")
    click.echo(f"Erased {name}, with {sessions} and {keys}.")


@click.command()
@click.option("--older-than", type=option_type(_idle_time), required=True, metavar="TIME", help="Such as 30d.")
@tenant_option
@click.option("--all-tenants", is_flag=True, help="Prune every tenant.")
@click.option("--dry-run", is_flag=True, help="Only count.")
# `prune` never asks, but a script may well pass this to every command that deletes.
@click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)
def prune(older_than: timedelta, tenant: str, all_tenants: bool, dry_run: bool) -> None:
    """Delete the sessions that have not been written to for a while. Memories stay."""
    check_one_choice(all_tenants)

    async def delete_idle(service: Service) -> int:
        if not all_tenants:
            await warn_if_empty(service, tenant)
        names = await Tenants(service.store).names() if all_tenants else [tenant]
        with progress("Pruning sessions") as advance:
            return await operations.prune(service, service.gate.command(), names, older_than, dry_run, advance)

    click.echo(f"{'Would delete' if dry_run else 'Deleted'} {counted(run(delete_idle), 'session')}.")


def _read_limit(limit: str, text: str) -> int | None:
    try:
        return operations.read_limit(limit, text)
    except BadValue as bad:
        raise click.BadParameter(f"It {bad.text}.", param_hint=_flags(limit)[0]) from None


def _shown(own: Terms) -> str:
    limits = [f"{_flags(limit)[0]}={value}" for limit, value in own.own_limits.items()]
    return " ".join(limits + ["--shared"] * own.shared)
