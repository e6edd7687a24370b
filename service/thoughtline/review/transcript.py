"""Lays steps out for the model, and cuts a long session to fit.

The first step holds the problem and the last ones hold the outcome, so steps are dropped from in between.
"""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

MOST_BYTES = 24_000
"""The most text that is sent. It is about 6,000 tokens in English and in Chinese alike."""
MOST_STEPS = 60
# Steps are dropped rather than cut shorter than this.
_LEAST_BYTES = 600


class ShownStep(msgspec.Struct, omit_defaults=True):
    """A step as the model sees it."""

    step: int
    text: str
    branch: str | None = None
    revises: int | None = None
    cut: bool = False

    @property
    def size(self) -> int:
        return len(self.text.encode())

    def within(self, size: int) -> "ShownStep":
        start = self.text[:size].encode()[:size].decode(errors="ignore")
        return self if start == self.text else msgspec.structs.replace(self, text=start, cut=True)


class Transcript(NamedTuple):
    steps: Sequence[ShownStep]
    length: int
    """The number of steps in the whole reasoning."""

    @property
    def size(self) -> int:
        return sum(step.size for step in self.steps)

    @property
    def text(self) -> str:
        """JSON keeps a thought from posing as another step. Some servers would read `<|…|>` as the end of the turn."""
        return msgspec.json.Encoder().encode_lines(self.steps).decode().replace("<|", "<\\u007c")

    @property
    def warnings(self) -> list[str]:
        cut = sum(step.cut for step in self.steps)
        if not cut and len(self.steps) == self.length:
            return []
        read = f"{len(self.steps)} of {self.length} steps" + (f", and only the start of {cut}" if cut else "")
        return [f"The reasoning was cut to fit the reviewer, which read {read}."]

    def within(self, size: int) -> "Transcript":
        """The first step and as many of the last as fit in `size` bytes, with the longest cut to an equal length."""
        first, *others = self.steps
        kept: list[ShownStep] = []
        room = size - min(first.size, _LEAST_BYTES)
        for step in reversed(others):
            room -= min(step.size, _LEAST_BYTES)
            if room < 0 and kept:
                break
            kept.append(step)
        kept = [first, *reversed(kept)]
        longest = _equal_share(sorted(step.size for step in kept), size)
        return Transcript([step.within(longest) for step in kept], self.length)


def shown_steps(length: int) -> list[int]:
    """Which of `length` steps, counted from 1, can be shown: the first, and the last ones."""
    return [1, *range(max(2, length - MOST_STEPS + 2), length + 1)]


def _equal_share(sizes: list[int], room: int) -> int:
    """The greatest size to which the items of this ascending list can be cut so that all fit."""
    for taken, size in enumerate(sizes):
        share = room // (len(sizes) - taken)
        if size > share:
            return share
        room -= size
    return sizes[-1]
