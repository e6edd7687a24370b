"""`thoughtline audit`."""

import click
import msgspec

from thoughtline.administration import audit as operations
from thoughtline.cli.printing import print_table
from thoughtline.cli.running import run


@click.command()
@click.option("--tenant", help="Only this tenant's events.")
@click.option("--target", help="Only events about this: the id of a session, memory or key, or a name.")
@click.option("--limit", type=click.IntRange(min=1), default=1000, show_default=True, help="How many to show.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, as GET /api/admin/audit does.")
def audit(tenant: str | None, target: str | None, limit: int, as_json: bool) -> None:
    """Show the audit trail, newest first. It has reads, sharing, exports, deletions and what operators did."""
    page = run(lambda service: operations.page(service, tenant, target, limit))
    if as_json:
        click.echo(msgspec.json.encode(page))
    else:
        rows = [(f"{e.time:%Y-%m-%dT%H:%M:%SZ}", e.tenant, e.actor, e.action, e.target, e.via) for e in page.events]
        print_table(("TIME", "TENANT", "ACTOR", "ACTION", "TARGET", "VIA"), rows)
    if page.next_cursor:
        click.echo("There are older events. Raise --limit to see them.", err=True)
