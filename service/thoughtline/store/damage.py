"""What happens to a stored record that cannot be read.

A request for that very record fails, and says what to do. Work over many records, such as a list, a search or an
export, skips it and goes on, so that one record spoils nothing else. A command that must be complete collects what it
skipped, and ends with a failing status.
"""

import contextlib
import logging
from collections.abc import Iterator
from functools import lru_cache

from thoughtline.errors import Code, Failure

log = logging.getLogger(__name__)


def damaged(key: str) -> Failure:
    return Failure(Code.DAMAGED, f"The data stored at {key} is damaged. Restore it from a backup, or delete it.")


@contextlib.contextmanager
def skipped(name: str, found: set[str] | None = None) -> Iterator[None]:
    """Leaves the block if the record called `name` is damaged. Then adds the name to `found`, or else logs it."""
    try:
        yield
    except Failure as failure:
        if failure.code is not Code.DAMAGED:
            raise
        if found is None:
            _log_once(name)
        else:
            found.add(name)


@lru_cache(maxsize=1024)
def _log_once(name: str) -> None:
    log.error("The record %s is damaged, and is left out", name)
