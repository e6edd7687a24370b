"""Tells when a worker is too busy for work that nobody asked for."""

import time

_WINDOW_SECONDS = 0.5
_BUSY_SHARE = 0.5


class Load:
    """Watches the share of a core that the event loop's thread takes. Use it from that thread alone."""

    def __init__(self) -> None:
        self._since, self._spent = time.monotonic(), time.thread_time()
        self._is_high = False

    def is_high(self) -> bool:
        if (elapsed := time.monotonic() - self._since) >= _WINDOW_SECONDS:
            self._restart((time.thread_time() - self._spent) / elapsed > _BUSY_SHARE)
        return self._is_high

    def overflow(self) -> None:
        """Says that work is piling up, which shows sooner than the share does."""
        self._restart(True)

    def _restart(self, is_high: bool) -> None:
        self._since, self._spent, self._is_high = time.monotonic(), time.thread_time(), is_high
