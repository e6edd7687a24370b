"""`thoughtline export` and `thoughtline import`."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import IO

import click
import msgspec

from thoughtline.access.grant import checked_name
from thoughtline.archive import reading
from thoughtline.archive.records import VERSION, End, Record, Start
from thoughtline.cli.options import check_one_choice, is_tenant_named, tenant_option
from thoughtline.cli.progress import progress
from thoughtline.cli.running import run, warn_if_empty
from thoughtline.exports.wording import counted, inert
from thoughtline.memory.backup import MemoryRecord
from thoughtline.service import Service
from thoughtline.store.access.tenants import Tenants
from thoughtline.store.admin.exporter import SESSIONS_A_READ, Exporter
from thoughtline.store.admin.importer import Importer, Report

_CHOOSE = "Give --tenant NAME or --all-tenants."

_encode_lines = msgspec.json.Encoder().encode_lines


@click.command()
@tenant_option
@click.option("--all-tenants", is_flag=True, help="Export every tenant into one file.")
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="[default: standard output]")
def export(tenant: str, all_tenants: bool, output: Path | None) -> None:
    """Write a tenant's sessions and memories as JSON Lines. The file is not encrypted."""
    check_one_choice(all_tenants)
    would_replace = output is not None and output.is_file() and output.stat().st_size > 0

    async def write(service: Service) -> set[str]:
        tenants = {checked_name(tenant)}
        if not is_tenant_named():
            tenants = await Tenants(service.store).names() or tenants
            if not all_tenants and tenants != {tenant}:
                raise click.UsageError(f"This store has other tenants than {tenant}. {_CHOOSE}")
        elif await warn_if_empty(service, tenant) and would_replace:
            raise click.ClickException(f"There is nothing to export, so {output} is left as it is.")
        damaged: set[str] = set()
        with _written(output) as file:
            for name in sorted(tenants):
                damaged |= await _export(service, Start(VERSION, name, datetime.now(UTC), all_tenants), file)
        return damaged

    if damaged := run(write):
        raise click.ClickException(
            f"These sessions and memories are damaged, and were left out: {' '.join(sorted(damaged))}"
        )


@click.command("import")
@click.argument("file", type=click.File("rb"), default="-")
@tenant_option
@click.option("--all-tenants", is_flag=True, help="Import each tenant of the file under its own name.")
def import_(file: IO[bytes], tenant: str, all_tenants: bool) -> None:
    """Read FILE, or standard input, as `export` wrote it. What the tenant already has is left as it is."""
    check_one_choice(all_tenants)
    if file.isatty():
        raise click.UsageError("Give the FILE to import, or pipe an export in.")

    def destination(start: Start) -> str:
        if all_tenants:
            return start.tenant
        if start.all_tenants:
            raise click.UsageError("This file holds every tenant of a store. Import it with --all-tenants.")
        if not is_tenant_named() and start.tenant != tenant:
            raise click.UsageError(f"This file is of the tenant {start.tenant!r}, and not of {tenant}. {_CHOOSE}")
        return tenant

    async def restore(service: Service) -> None:
        with progress("Importing bytes", os.fstat(file.fileno()).st_size) as advance:
            for name, items in _by_tenant(reading.read(_lines(file, advance)), destination):
                identity = await service.gate.operator(name)
                importer = Importer(service.store, service.registry, service.memories, identity)
                try:
                    await importer.restore(items)
                finally:
                    click.echo(_told(importer.report, name), err=True)
                    await service.audit.record(identity, "tenant.import", name)

    run(restore)


def _by_tenant(
    items: Iterable[reading.Item], destination: Callable[[Start], str]
) -> Iterable[tuple[str, Iterator[reading.Item]]]:
    """Groups a file's items by the tenant that they go to."""
    current = ""

    def tenant_of(item: reading.Item) -> str:
        nonlocal current
        if isinstance(item, Start):
            current = destination(item)
        return current

    return groupby(items, tenant_of)


async def _export(service: Service, start: Start, file: IO[bytes]) -> set[str]:
    """Writes one tenant, and returns the records that were too damaged for that."""
    is_terminal, tenant = file.isatty(), start.tenant

    def write(records: Sequence[Record]) -> None:
        lines = _encode_lines(records)
        file.write(inert(lines) if is_terminal else lines)

    exporter, memories = Exporter(service.store, service.catalog, service.history, tenant), 0
    ids = [each.id for each in await service.catalog.walk(tenant)]
    await service.audit.record(await service.gate.operator(tenant), "tenant.export", tenant)
    write([start])
    with progress("Exporting sessions", len(ids)) as advance:
        for first in range(0, len(ids), SESSIONS_A_READ):
            async for records in exporter.records(some := ids[first : first + SESSIONS_A_READ]):
                write(records)
            advance(len(some))
    with progress("Exporting memories") as advance:
        async for scope, memory in service.memories.stream(tenant, exporter.damaged):
            write([MemoryRecord.of(scope, memory)])
            memories += 1
            advance(1)
    write([End()])
    click.echo(f"Exported {_amounts(exporter.exported, memories)} of {tenant}.", err=True)
    return exporter.damaged


@contextlib.contextmanager
def _written(path: Path | None) -> Iterator[IO[bytes]]:
    """A file that only its owner can read, and that replaces an earlier export only once it is whole."""
    try:
        if path is None or str(path) == "-":
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif path.exists() and not path.is_file():  # A pipe or a device.
            with path.open("wb") as file:
                yield file
        else:
            with tempfile.TemporaryDirectory(dir=path.resolve().parent) as folder:
                draft = Path(folder) / "draft"
                draft.touch(0o600)
                with draft.open("wb") as file:
                    yield file
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(path.resolve())
    except BrokenPipeError:
        raise  # Click ends quietly on this.
    except OSError as error:
        raise click.ClickException(f"Cannot write {path or 'the export'}: {error.strerror}.") from None


def _lines(file: IO[bytes], advance: Callable[[int], None]) -> Iterator[bytes]:
    while line := file.readline(reading.MAX_LINE_BYTES):
        advance(len(line))
        yield line


def _told(report: Report, tenant: str) -> str:
    told = f"Imported {_amounts(report.sessions, report.memories)} into {tenant}."
    if report.present:
        told += f" Already there: {report.present:,}."
    if report.different:
        told += f" Not as in the file, and left so: {counted(report.different, 'session')}. Delete one to import it."
    return told


def _amounts(sessions: int, memories: int) -> str:
    return f"{counted(sessions, 'session')} and {counted(memories, 'memory', 'memories')}"
