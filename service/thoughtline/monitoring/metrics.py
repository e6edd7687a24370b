"""Turns the workers' reports into Prometheus metrics. docs/monitoring.md is the manual."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric

from thoughtline import __version__
from thoughtline.errors import Code
from thoughtline.monitoring.reports import Report, read_all
from thoughtline.monitoring.tally import (
    BUCKETS,
    INTERNAL,
    REVIEW_OUTCOMES,
    SERVER_FAULTS,
    TOKEN_KINDS,
    Durations,
    Tally,
)


class NodeCollector:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def collect(self) -> Iterator[Metric]:
        reports = read_all(self._folder)
        yield from _work([report.tally for report in reports])
        yield CounterMetricFamily(
            "thoughtline_cpu_seconds", "CPU time of the workers.", sum(report.cpu_seconds for report in reports)
        )
        yield from _state([report for report in reports if report.is_fresh])
        version = GaugeMetricFamily("thoughtline_build_info", "The version, as a label.", labels=["version"])
        version.add_metric([__version__], 1)
        yield version


def _work(tallies: list[Tally]) -> Iterator[Metric]:
    requests = [item for tally in tallies for item in tally.requests.items()]
    answered: Counter[tuple[str, ...]] = Counter()
    for (route, method, status), durations in requests:
        answered[route, method, str(status)] += sum(durations.counts)
    yield _counter("http_requests", "Requests answered.", ["route", "method", "status"], answered)
    by_route = ((route, durations) for (route, _, _), durations in requests)
    yield _histogram("http_request_duration_seconds", "Time to the start of an answer.", "route", by_route)
    by_tool = (item for tally in tallies for item in tally.tools.items())
    yield _histogram("tool_duration_seconds", "Time of a tool call, on any transport.", "tool", by_tool)

    # Every code is there from the start, because rate() misses the first rise of a new series.
    failures: Counter[tuple[str, ...]] = Counter()
    for code in (*Code, INTERNAL):
        fault = "server" if code in SERVER_FAULTS else "caller"
        failures[code, fault] = sum(tally.failures.get(code, 0) for tally in tallies)
    yield _counter("failures", "Calls that failed, on any transport.", ["code", "fault"], failures)
    yield CounterMetricFamily("thoughtline_thoughts", "Thoughts stored.", sum(tally.thoughts for tally in tallies))
    reviews = _sums(REVIEW_OUTCOMES, [tally.reviews for tally in tallies])
    yield _counter("reviews", "Reviews asked of the reviewer model.", ["outcome"], reviews)
    tokens = _sums(TOKEN_KINDS, [tally.review_tokens for tally in tallies])
    yield _counter("review_tokens", "Tokens that reviews used.", ["kind"], tokens)


def _state(workers: list[Report]) -> Iterator[Metric]:
    yield GaugeMetricFamily("thoughtline_workers", "Workers that have reported lately.", len(workers))
    if not workers:
        return
    for name, meaning, combine, values in (
        ("open_streams", "Open event streams.", sum, [worker.tally.open_streams for worker in workers]),
        ("resident_memory_bytes", "Memory of the workers.", sum, [worker.resident_bytes for worker in workers]),
        ("event_loop_lag_seconds", "Mean lag of the busiest worker.", max, [worker.loop_lag for worker in workers]),
        ("store_up", "1 if every worker reaches Redis.", min, [int(worker.store_up) for worker in workers]),
        ("store_fullness_ratio", "Share of maxmemory in use.", max, [worker.store_fullness for worker in workers]),
    ):
        yield GaugeMetricFamily(f"thoughtline_{name}", meaning, combine(values))


def _sums(values: Iterable[str], counts: list[dict[str, int]]) -> Counter[tuple[str, ...]]:
    """The workers' total for each value of a label, even where that is 0."""
    return Counter({(value,): sum(each.get(value, 0) for each in counts) for value in values})


def _counter(name: str, meaning: str, labels: list[str], counts: Counter[tuple[str, ...]]) -> Metric:
    counter = CounterMetricFamily(f"thoughtline_{name}", meaning, labels=labels)
    for values, count in counts.items():
        counter.add_metric(values, count)
    return counter


def _histogram(name: str, meaning: str, label: str, parts: Iterable[tuple[str, Durations]]) -> Metric:
    groups = defaultdict(list)
    for value, durations in parts:
        groups[value].append(durations)
    histogram = HistogramMetricFamily(f"thoughtline_{name}", meaning, labels=[label])
    for value, group in groups.items():
        counts = accumulate(map(sum, zip(*(durations.counts for durations in group), strict=True)))
        buckets = list(zip([*map(str, BUCKETS), "+Inf"], counts, strict=True))
        histogram.add_metric([value], buckets, sum(durations.seconds for durations in group))
    return histogram
