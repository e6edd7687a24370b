"""A clock that expiry can trust. A wall clock that jumps a year ahead for a moment must not delete every session."""

import time

TOLERANCE_SECONDS = 60
HOLD_SECONDS = 300


class Clock:
    """Follows the monotonic clock, and believes a jump of the wall clock only once it has lasted for `HOLD_SECONDS`."""

    def __init__(self) -> None:
        self._offset = time.time() - time.monotonic()
        self._jumped_at: float | None = None

    def doubt(self, last_known_ms: int) -> None:
        """Goes back to a time that an earlier process trusted, since this one may have started during a jump."""
        self._offset = min(self._offset, last_known_ms / 1000 - time.monotonic())

    def earliest_ms(self) -> int:
        """It is at least so late, so whatever was due by then may go."""
        return int(min(self._readings()) * 1000)

    def latest_ms(self) -> int:
        """It is at most so late, so a deadline that counts from here is not too early."""
        return int(max(self._readings()) * 1000)

    def _readings(self) -> tuple[float, float]:
        wall, elapsed = time.time(), time.monotonic()
        if abs(wall - elapsed - self._offset) > TOLERANCE_SECONDS:
            self._jumped_at = self._jumped_at or elapsed
            if elapsed < self._jumped_at + HOLD_SECONDS:
                return wall, elapsed + self._offset
        self._offset, self._jumped_at = wall - elapsed, None
        return wall, wall
