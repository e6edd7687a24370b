"""Which numbers a trunk has had, so that a thought which arrives out of order is known for what it is."""

import msgspec

MAX_GAPS = 32


class Numbers(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """All from 1 to `highest`, but for `gaps`. Only the latest are kept, since a late thought is never far behind."""

    highest: int = 0
    gaps: tuple[tuple[int, int], ...] = ()
    """The first and last number of each."""

    def is_gap(self, number: int) -> bool:
        return number < self.highest and any(first <= number <= last for first, last in self.gaps)

    def adding(self, number: int) -> "Numbers":
        highest, gaps = self.highest, self.gaps
        if number == highest + 1:
            return Numbers(number, gaps)
        if number > highest:
            return Numbers(number, (*gaps, (highest + 1, number - 1))[-MAX_GAPS:])
        halves = (
            half for first, last in gaps for half in ((first, min(last, number - 1)), (max(first, number + 1), last))
        )
        return Numbers(highest, tuple((first, last) for first, last in halves if first <= last)[-MAX_GAPS:])
