"""What the rest of the service tells monitoring about a call, whatever its transport."""

from time import perf_counter

from thoughtline.monitoring.observation import PROBES, current
from thoughtline.monitoring.tally import tally


def record_tool(name: str, started: float) -> None:
    """`name` is the tool's own, never the caller's spelling. `started` is from `time.perf_counter`."""
    tally.tools[name].add(perf_counter() - started)
    if observation := current.get():
        observation.tool = name


def record_failure(code: str) -> None:
    if observation := current.get():
        observation.failure = code
        if observation.route in PROBES:
            return  # No caller has lost anything.
    tally.failures[code] += 1
