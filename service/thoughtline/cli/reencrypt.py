"""`thoughtline reencrypt`."""

import click

from thoughtline.cli.progress import progress
from thoughtline.cli.running import run
from thoughtline.exports.wording import counted
from thoughtline.service import Service
from thoughtline.settings import misconfigured
from thoughtline.store.admin.reencryption import Reencryption

MAX_SWEEPS = 4


@click.command()
def reencrypt() -> None:
    """Encrypt all stored text anew. It goes under the first of THOUGHTLINE_ENCRYPTION_KEYS.

    Give every node the same keys first. They may go on serving, and an interrupted run can be started again.
    """
    count = run(_reencrypt)
    click.echo(f"Encrypted {counted(count, 'value')} anew. All are under the first key, so the others can go.")


async def _reencrypt(service: Service) -> int:
    if not service.store.vault.encrypts:
        raise misconfigured("Set THOUGHTLINE_ENCRYPTION_KEYS: the new key first, then those that are in use.")
    reencryption, total = Reencryption(service.store, service.memories), 0
    with progress("Encrypting values") as advance:
        # Only a sweep that finds nothing to do shows that nothing was written behind the one before it.
        for _ in range(MAX_SWEEPS):
            before = total
            async for count in reencryption.sweep():
                total += count
                advance(count)
            if total == before:
                break
        else:
            raise misconfigured("A node still writes with another key. Give each the same THOUGHTLINE_ENCRYPTION_KEYS.")
    if reencryption.damaged:
        ids = " ".join(sorted(reencryption.damaged))
        raise click.ClickException(f"These sessions are damaged. Delete them, and run this again: {ids}")
    await reencryption.finish()
    return total
