"""Starts the real programs that the tests, the benchmarks and the chaos run share."""
