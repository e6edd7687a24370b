"""`thoughtline export` and `thoughtline import`."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

import click
import msgspec

from thoughtline.access.grant import checked_name
from thoughtline.archive import reading
from thoughtline.archive.records import VERSION, End, MemoryRecord, Record, Start
from thoughtline.cli.progress import progress
from thoughtline.cli.running import run, tenant_option
from thoughtline.cli.terms import counted
from thoughtline.exports.wording import inert
from thoughtline.service import Service
from thoughtline.store.admin.exporter import SESSIONS_A_READ, Exporter
from thoughtline.store.admin.importer import Importer, Report
from thoughtline.store.sessions import walk

_encode_lines = msgspec.json.Encoder().encode_lines


@click.command()
@tenant_option
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="[default: standard output]")
def export(tenant: str, output: Path | None) -> None:
    """Write a tenant's sessions and memories as JSON Lines. The file is not encrypted."""
    with _written(output) as file:
        exporter, memories = run(lambda service: _export(service, checked_name(tenant), file))
    click.echo(f"Exported {_amounts(exporter.exported, memories)} of {tenant}.", err=True)
    if exporter.damaged:
        raise click.ClickException(
            f"These sessions are damaged, and were left out: {' '.join(sorted(exporter.damaged))}"
        )


@click.command("import")
@click.argument("file", type=click.File("rb"), default="-")
@tenant_option
def import_(file: IO[bytes], tenant: str) -> None:
    """Read FILE, or standard input, as `export` wrote it. What the tenant already has is left as it is."""

    async def restore(service: Service) -> None:
        identity = await service.gate.operator(tenant)
        importer = Importer(service.store, service.registry, service.memories, identity)
        try:
            with progress("Importing bytes", os.fstat(file.fileno()).st_size) as advance:
                await importer.restore(reading.read(_lines(file, advance)))
        finally:
            click.echo(_told(importer.report, tenant), err=True)

    run(restore)


async def _export(service: Service, tenant: str, file: IO[bytes]) -> tuple[Exporter, int]:
    is_terminal = file.isatty()

    def write(records: Sequence[Record]) -> None:
        lines = _encode_lines(records)
        file.write(inert(lines) if is_terminal else lines)

    exporter, memories = Exporter(service.store, service.history, tenant), 0
    ids = await walk.session_ids(service.store, tenant)
    write([Start(VERSION, tenant, datetime.now(UTC))])
    with progress("Exporting sessions", len(ids)) as advance:
        for first in range(0, len(ids), SESSIONS_A_READ):
            async for records in exporter.records(some := ids[first : first + SESSIONS_A_READ]):
                write(records)
            advance(len(some))
    with progress("Exporting memories") as advance:
        async for scope, memory in service.memories.stream(tenant):
            write([MemoryRecord.of(scope, memory)])
            memories += 1
            advance(1)
    write([End()])
    return exporter, memories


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
