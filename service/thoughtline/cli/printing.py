"""The plain text that the administration commands print. Unlike screen.py, it does not import rich, which is slow."""

from collections.abc import Iterable, Sequence

import click


def warn(text: str) -> None:
    click.echo(f"Warning: {text}", err=True)


def print_table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """No cell is cut or wrapped, so that an id can be copied or piped on."""
    lines = [[str(cell) for cell in row] for row in (heading, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())
