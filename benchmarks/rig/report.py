"""Figures as a table on the terminal, and as sections of docs/benchmarks.md."""

import os
import platform
import re
from collections.abc import Sequence
from pathlib import Path

import psutil
from rich import box
from rich.table import Table
from rich.text import Text

from benchmarks.rig.figures import Figure, amount
from tests.harness.programs import ROOT

PAGE = ROOT / "docs" / "benchmarks.md"
COLUMNS = ("Figure", "Measured", "Target", "Detail")


def cells(figure: Figure) -> tuple[str, str, str, str]:
    bounds = (("≥", figure.at_least), ("≤", figure.at_most))
    target = ", ".join(f"{sign} {amount(bound, figure.unit)}" for sign, bound in bounds if bound is not None)
    if figure.has_target:
        target += ": MISSED" if figure.missed else ": met"
    details = [figure.note] if figure.note else []
    if versus := figure.versus:
        ours, theirs = amount(versus.ours, versus.unit), amount(versus.theirs, versus.unit)
        details.insert(0, f"{ours} against {theirs} for {versus.baseline}")
    return figure.name, amount(figure.value, figure.unit), target, "; ".join(details)


def table(title: str, figures: Sequence[Figure]) -> Table:
    result = Table(*COLUMNS, title=title, title_justify="left", box=box.SIMPLE_HEAD)
    for figure in figures:
        result.add_row(*map(Text, cells(figure)), style="red" if figure.missed else None)
    return result


def section(name: str, description: str, figures: Sequence[Figure], chart: Path | None) -> str:
    title, _, method = description.partition("\n\n")
    rows = [COLUMNS, ("---", "--:", "---", "---"), *map(cells, figures)]
    parts = [f"## {title.rstrip('.')}", f"`make bench ONLY={name}`", method.strip()]
    if chart:
        parts.append(f"![Thoughtline beside its baselines, as in the table below]({chart.name})")
    parts.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
    lost = [f"- {each.name}" for each in figures if each.versus and each.value < 1]
    if len(lost) == len(figures):
        parts.append("**The baseline is faster in each of these.**")
    elif lost:
        parts += ["**Where a baseline is faster:**", "\n".join(lost)]
    return "\n\n".join(filter(None, parts))


def machine() -> str:
    model = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    return (
        f"Measured on {os.cpu_count()} cores ({model[1] if model else platform.machine()}) with "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB of memory, on Linux and Python {platform.python_version()}."
    )


def with_block(page: str, name: str, text: str) -> str:
    """The page with `text` between the markers of `name`, which go at the end if it has none yet."""
    opening, closing = f"<!-- {name} -->", f"<!-- /{name} -->"
    if opening not in page:
        page += f"\n{opening}{closing}\n"
    return f"{page[: page.index(opening)]}{opening}\n{text}\n{page[page.index(closing) :]}"


def publish(name: str, text: str) -> None:
    page = with_block(PAGE.read_text(encoding="utf-8"), "machine", machine())
    PAGE.write_text(with_block(page, name, text), encoding="utf-8")
