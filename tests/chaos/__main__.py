"""`python -m tests.chaos`, or `make chaos`. It ends with status 1 if the checker finds anything."""

import sys
from collections import Counter

import click

from tests.chaos import checker, driver, faults
from tests.chaos.stage import SETUPS
from tests.harness.servers import ENGINES

FAULT_NAMES = sorted({fault.__name__ for kinds in (faults.OF_NODES, *faults.OF_REDIS.values()) for fault in kinds})


@click.command(context_settings={"show_default": True})
@click.argument("setups", nargs=-1, type=click.Choice(SETUPS))
@click.option("--faults", default=42, help="On each set-up.")
@click.option("--thoughts", default=70_000, help="At least so many on each set-up.")
@click.option("--seed", default=1)
@click.option("--engine", type=click.Choice(ENGINES), default="redis8")
@click.option("--only", type=click.Choice(FAULT_NAMES), multiple=True, help="Only these faults.")
@click.option("--without", type=click.Choice(driver.SAFEGUARDS), help="Turns a safeguard off, to see the checker fail.")
def main(setups: tuple[str, ...], **options: object) -> None:
    """Breaks nodes and Redis under load, on each set-up or on those named, and checks that nothing is lost."""
    lines, failed = [], False
    for setup in setups or SETUPS:
        ledger, breaches = driver.run(driver.Plan(setup, **options), click.echo)
        found = Counter(breach.kind for breach in breaches)
        for kind in found:
            for breach in [each for each in breaches if each.kind == kind][:5]:
                click.echo(f"{setup}: {kind}: {breach.detail}")
        done = {"thoughts": len(ledger.answers), "deliveries": driver.deliveries(ledger), **ledger.counts}
        lines.append(f"{setup}: {', '.join(f'{count:,} {what}' for what, count in done.items())}")
        lines.append(f"  {', '.join(f'{kind}: {found[kind]}' for kind in checker.KINDS)}")
        failed = failed or bool(breaches)
    click.echo("\n".join(["", *lines]))
    sys.exit(failed)


main()
