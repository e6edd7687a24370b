"""The storage schema: every key and channel name.

All keys of a tenant share its hash tag, so a write is one atomic script on one shard, and tenants spread over a
Cluster. A user's text appears in a name only as a keyed digest.
"""

from functools import lru_cache
from urllib.parse import quote

FORMAT = 2

STORE = "tl:store"
"""Hash: `format`, the `secret` behind digests, the `clock` at the last sweep (ms), and
`closed` once a key or an issuer has been set up."""

TENANTS = "tl:tenants"
"""Sorted set: every tenant, scored by when it is next to be swept (ms)."""

API_KEYS = "tl:keys"
"""Hash: the id of each API key, to its sealed record."""

ALL_RECEIPTS = "tl:{*}:receipt:*"
"""A pattern for the receipts of every tenant."""


def address_rate(counted: str, digest: str) -> str:
    """String: the `requests` or `failures` leased in an address's current window, with which it expires."""
    return f"tl:{counted}:{digest}"


class TenantKeys:
    def __init__(self, tenant: str) -> None:
        self.prefix = prefix = f"tl:{{{quote(tenant, safe='')}}}:"

        self.state = f"{prefix}state"
        """Hash: the `bytes` stored, those `owned` by people and by each (`owned:PERSON`), and the feed's `tip`."""
        self.feed = f"{prefix}feed"
        """Capped stream of references to events, and the pub/sub channel that announces them."""
        self.names = f"{prefix}names"
        """Hash: the digest of a name, to the id of its session."""
        self.lists = f"{prefix}list:"
        """The start of each list's key. A list is a sorted set of sessions, scored by their last write (µs)."""
        self.listed = f"{prefix}listed"
        """Hash: the id of a session, to the names of the lists that it is in. See sessions/lists.py."""
        self.recent = f"{prefix}recent"
        """Sorted set: the sessions whose last write the lists do not show yet, scored as they will be there."""
        self.session_scopes = f"{prefix}session-scopes"
        """Set: the names of the lists that hold a scope's sessions."""
        self.unconverted = (f"{prefix}active", f"{prefix}completed")
        """Sorted sets: the lists of format 1. A session leaves them when it is converted."""
        self.deadlines = f"{prefix}deadlines"
        """Sorted set: sessions, scored by the earliest time at which they may expire (ms)."""
        self.answers = f"{prefix}answers"
        """Sorted set: the receipts that hold an answer, scored by when they expire (ms)."""
        self.limits = f"{prefix}limits"
        """Hash: the fields of `Limits` that `thoughtline tenants set` has changed for this tenant."""
        self.rate = f"{prefix}rate"
        """String: the requests leased in the tenant's current minute, with which it expires."""
        self.review_rate = f"{prefix}review-rate"
        """String: the same for the reviews of the current hour."""

    def session(self, session_id: str) -> str:
        """Hash: `version`, `head`, `bytes`, the digests of its `name`, `owner` and `audience`, when it was `written`
        (µs) and `expires` (ms), the rate limit's `window` and `requests`, the branch index, its attachments, and its
        `generation`: how often its stream has been rewritten."""
        return f"{self.prefix}session:{session_id}"

    def thoughts(self, session_id: str) -> str:
        """Stream: step N has the id `N-0`, the version `v` that wrote it, and its entry `e`."""
        return f"{self.prefix}thoughts:{session_id}"

    def receipts(self, session_id: str) -> str:
        """Set: the receipts that hold answers about this session, and so go with it."""
        return f"{self.prefix}receipts:{session_id}"

    def receipt(self, digest: str) -> str:
        """Hash: the `claimant` of an Idempotency-Key; then its `answer`, its `person`, who is charged for it, and
        whether it `quotes` text that someone else may have written."""
        return f"{self.prefix}receipt:{digest}"

    def staging(self, session_id: str, run: str) -> tuple[str, str, str, str]:
        """A session's hash and stream, then the twins in which a command builds it up unseen. Those expire."""
        staged = f"{self.prefix}staged:{run}"
        own = self.session(session_id), self.thoughts(session_id)
        return *own, f"{staged}:hash:{session_id}", f"{staged}:stream:{session_id}"


def by_number(branch: int, number: int) -> str:
    """A field of the branch index: the latest step on a branch that has this number."""
    return f"{branch}:{number}"


def by_position(branch: int, position: int) -> str:
    """A field of the branch index: the step that is a branch's first, second, third…"""
    return f"{branch}#{position}"


of = lru_cache(maxsize=4096)(TenantKeys)
