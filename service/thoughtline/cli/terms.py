"""How the commands read an operator's amounts, ask before they erase, and print tables."""

import sys
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from functools import wraps
from typing import TypeVar

import click

from thoughtline.administration import amounts
from thoughtline.decoding import BadValue

T = TypeVar("T")

yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first. Needed where there is no terminal.")


def parameter(read: Callable[[str], T]) -> Callable[[str], T]:
    """Makes a reader of values fit to be the type of an option."""

    @wraps(read)
    def convert(text: str) -> T:
        try:
            return read(text)
        except BadValue as bad:
            raise click.BadParameter(f"It {bad.text}.") from None

    return convert


duration, deadline = parameter(amounts.duration), parameter(amounts.deadline)


def confirm(question: str, yes: bool) -> None:
    """Returns only if the operator has agreed, by `--yes` or at the terminal."""
    if yes:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        raise click.ClickException(f"{question} There is no terminal to ask on, so nothing was erased. Add --yes.")
    click.confirm(question, abort=True, err=True)


def moment(time: datetime | None) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%dT%H:%MZ}" if time else "never"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def print_table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Never cut or wrapped, so that an id can be copied or piped on."""
    lines = [[str(cell) for cell in row] for row in (heading, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())
