"""Says what each of Redis's errors means for a caller, and whether sending the command again may help."""

import logging
import time
from collections.abc import Sequence

from redis import exceptions

from thoughtline.errors import Code, Failure
from thoughtline.settings import misconfigured
from thoughtline.store.redis.pool import Overloaded

ACL_RULE = "~tl:* &tl:* +@all -@dangerous +info"
SENTINEL_ACL_RULE = (
    "+sentinel|myid +sentinel|master +sentinel|get-master-addr-by-name +sentinel|replicas +sentinel|sentinels"
)

# A write names keys that do not exist, so neither end of a moving slot takes it. ASK is therefore waited out.
MOVING = (exceptions.AskError, exceptions.TryAgainError)
_AWAY = (
    OSError,
    exceptions.ConnectionError,
    exceptions.InvalidResponse,
    exceptions.ReadOnlyError,
    exceptions.ClusterDownError,
)

log = logging.getLogger(__name__)
_logged_at: dict[str, float] = {}


def unavailable(reason: str) -> Failure:
    return Failure(Code.UNAVAILABLE, f"{reason} Send the same request again shortly.", retry_after=1)


def pauses_after(error: Exception) -> Sequence[float]:
    """The backoff before each new attempt, in seconds."""
    if isinstance(error, MOVING):
        return 0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.3
    if isinstance(error, TimeoutError):
        return ()
    if isinstance(error, exceptions.AuthenticationError):
        return (0,)  # The connection's token may have expired, and a new connection reads the password again.
    return (0, 0.05, 0.2) if isinstance(error, _AWAY) or str(error).startswith("UNBLOCKED") else ()


def is_unsupported(error: BaseException | None) -> bool:
    """Whether a server refused a command because it lacks it, or keeps it from this user."""
    words = ("unknown command", "unknown subcommand", "not supported", "not available", "not allowed", "unsupported")
    return isinstance(error, exceptions.NoPermissionError) or (
        isinstance(error, exceptions.ResponseError) and any(word in str(error).lower() for word in words)
    )


def is_refusal(error: Exception) -> bool:
    """Whether a failure is Redis's answer to these very commands, and not a fault that any others would meet too."""
    if isinstance(error, Failure) and error.code is Code.DAMAGED:
        return True
    cause, general = error.__cause__, (*_AWAY, *MOVING, exceptions.OutOfMemoryError)
    return isinstance(cause, exceptions.ResponseError) and not isinstance(cause, general)


def failure_of(error: Exception) -> Failure:
    text = str(error)
    if isinstance(error, Failure):
        # A copy, since many requests may get the same one.
        return Failure(error.code, error.message, retry_after=error.retry_after)
    if isinstance(error, Overloaded):
        return unavailable("This node has too many requests waiting for Redis.")
    if isinstance(error, exceptions.OutOfMemoryError):
        return Failure(Code.QUOTA_EXCEEDED, "Redis is full. Delete sessions, or raise its maxmemory.")
    if "capacity quota exceeded" in text:  # Upstash's words for it.
        return Failure(Code.QUOTA_EXCEEDED, "Redis is full. Delete sessions, or raise the size limit of its plan.")
    if text.startswith("MISCONF"):
        return reported("Redis cannot write to its disk, which may be full. Free some space there.")
    if isinstance(error, exceptions.AuthenticationError):
        return misconfigured("Redis refused the login. Check THOUGHTLINE_REDIS_URL and THOUGHTLINE_REDIS_PASSWORD.")
    if isinstance(error, exceptions.NoPermissionError) or "ACL failure" in text:
        return misconfigured(f"The user in THOUGHTLINE_REDIS_URL lacks a right in Redis. Grant it `{ACL_RULE}`.")
    if isinstance(error, MOVING):
        return unavailable("This tenant is moving to another Redis shard.")
    if isinstance(error, _AWAY):
        warn(f"Redis is away: {text or 'no answer in time (THOUGHTLINE_REDIS_TIMEOUT)'}")
        return unavailable("Redis is away.")
    # Only the first word, since Redis may quote a command's arguments.
    return reported(f"Redis refused a command ({text.partition(' ')[0]}).")


def reported(reason: str) -> Failure:
    """A passing fault that the operator must hear of too."""
    warn(reason)
    return unavailable(reason)


def warn(text: str) -> None:
    """A fault strikes every request alike, so each is logged once a minute."""
    now = time.monotonic()
    for old in [each for each, when in _logged_at.items() if when < now - 60]:
        del _logged_at[old]
    if text not in _logged_at:
        _logged_at[text] = now
        log.warning(text)
