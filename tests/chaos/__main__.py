"""`python -m tests.chaos`, or `make chaos`. It ends with status 1 if the checker finds anything."""

import sys
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import click

from tests.chaos import checker, driver, faults
from tests.chaos.stage import SETUPS
from tests.harness.servers import ENGINES

FAULT_NAMES = sorted({fault.__name__ for kinds in (faults.OF_NODES, *faults.OF_REDIS.values()) for fault in kinds})


def report(plan: driver.Plan) -> tuple[list[str], bool]:
    """The lines that sum a run up, and whether it found anything."""
    try:
        ledger, breaches = driver.run(plan, click.echo)
    except Exception:
        click.echo(f"{plan.setup} broke off: {traceback.format_exc()[-4000:]}")  # At once, while the others go on.
        return [f"{plan.setup}: broke off"], True
    found, struck = Counter(breach.kind for breach in breaches), Counter(fault.what for fault in ledger.faults)
    done = {
        "faults": struck.total(),
        "partitions": sum(struck[each.__name__] for each in faults.PARTITIONS),
        "clock jumps": sum(struck[each.__name__] for each in faults.CLOCK_JUMPS),
        "thoughts": len(ledger.answers),
        "tasks sent at once": len(ledger.bursts),
        "deliveries": driver.deliveries(ledger),
        "retries": len(ledger.refusals),
        **ledger.counts,
    }
    lines = [
        f"{plan.setup}: {', '.join(f'{count:,} {what}' for what, count in done.items())}",
        f"  {', '.join(f'{kind}: {found[kind]}' for kind in (*checker.KINDS, checker.EXCUSED))}",
    ]
    for kind in checker.KINDS:
        lines += [f"  {kind}: {breach.detail}" for breach in breaches if breach.kind == kind][:5]
    return lines, any(found[kind] for kind in checker.KINDS)


@click.command(context_settings={"show_default": True})
@click.argument("setups", nargs=-1, type=click.Choice(SETUPS))
@click.option("--faults", default=334, help="On each set-up.")
@click.option("--rate", default=driver.Plan.rate, help="Thoughts a second on each set-up.")
@click.option("--tenants", default=driver.Plan.tenants, type=click.IntRange(5))
@click.option("--minutes", default=float(driver.Plan.minutes), help="Ends the faults early on a slow machine.")
@click.option("--seed", default=1)
@click.option("--engine", type=click.Choice(ENGINES), default="redis8")
@click.option("--only", type=click.Choice(FAULT_NAMES), multiple=True, help="Only these faults.")
@click.option("--without", type=click.Choice(driver.SAFEGUARDS), help="Turns a safeguard off, to see the checker fail.")
def main(setups: tuple[str, ...], **options: object) -> None:
    """Breaks nodes, Redis and the network under load, on all set-ups side by side or on those named."""
    failed = False
    with ProcessPoolExecutor(len(SETUPS)) as processes:
        for lines, has_failed in processes.map(report, [driver.Plan(setup, **options) for setup in setups or SETUPS]):
            click.echo("\n".join(["", *lines]))
            failed = failed or has_failed
    sys.exit(failed)


if __name__ == "__main__":
    main()
