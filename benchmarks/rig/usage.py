"""The CPU time and memory of a server, with its threads and child processes, as Linux counts them."""

import re
from pathlib import Path

import psutil

from tests.harness.servers import Server


def family(server: Server) -> list[psutil.Process]:
    parent = psutil.Process(server.process.pid)
    return [parent, *parent.children(recursive=True)]


def cpu_seconds(server: Server) -> float:
    # The scheduler counts nanoseconds, where psutil's 10 ms ticks would blur a short round.
    threads = [stats for process in family(server) for stats in Path(f"/proc/{process.pid}/task").glob("*/schedstat")]
    return sum(int(stats.read_text().split()[0]) for stats in threads) / 1e9


def resident_bytes(server: Server) -> int:
    return sum(process.memory_info().rss for process in family(server))


def peak_bytes(pid: int) -> int:
    """The most that was ever resident."""
    (kibibytes,) = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kibibytes) * 1024
