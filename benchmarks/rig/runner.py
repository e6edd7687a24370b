"""Runs one benchmark, and prints its table."""

import importlib
import inspect
import multiprocessing
import os
import resource
import signal
import sys
import time
import traceback
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from rich.console import Console

from benchmarks.rig import report
from benchmarks.rig.figures import Figure

PATIENCE = 420  # seconds

console = Console(width=None if sys.stdout.isatty() else 200, highlight=False, markup=False)


class Outcome(NamedTuple):
    figures: list[Figure]
    """A benchmark that breaks keeps those that it had given."""
    finished: bool


def run(name: str, quick: bool, write: bool) -> Outcome:
    """In a new process, so that no benchmark inherits another's heap, threads or crash."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        try:
            return process.submit(run_here, name, quick, write).result()
        except Exception:
            traceback.print_exc()
            return Outcome([], finished=False)


def run_here(name: str, quick: bool, write: bool) -> Outcome:
    # Some containers set this, and then every command that is timed would compile its libraries first.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(PATIENCE)

    figures: list[Figure] = []
    finished = False
    start = time.monotonic()
    try:
        module = importlib.import_module(f"benchmarks.{name}")
        figures.extend(module.measure(quick))
        finished = True
    except Exception:
        traceback.print_exc()
    signal.alarm(0)

    console.print(report.table(f"{name} ({time.monotonic() - start:.0f} s)", figures))
    if write and finished:
        publish(name, inspect.getdoc(module) or name, figures)
    return Outcome(figures, finished)


def give_up(*_: object) -> None:
    raise TimeoutError(f"The benchmark took more than {PATIENCE} s")


def publish(name: str, description: str, figures: Sequence[Figure]) -> None:
    chart = None
    if headlines := [figure for figure in figures if figure.versus and figure.has_target]:
        from benchmarks.rig.chart import draw  # matplotlib takes a second to load.

        chart = report.PAGE.with_name(f"benchmarks-{name}.svg")
        draw(headlines, chart)
    report.publish(name, report.section(name, description, figures, chart))
