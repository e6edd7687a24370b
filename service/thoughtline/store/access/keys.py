"""The names of the Redis keys that only this package uses. `store/schema.py` has the others."""

from urllib.parse import quote, unquote

from thoughtline.store import schema

CHANGES = f"tl:changes:{{{schema.API_KEYS}}}"
"""List, and the channel that announces it: the latest changes of access. Its hash tag puts it beside the API keys."""

ALL_AUDIT_TRAILS = "tl:audit:{*}:*"


def last_used(tenant: str) -> str:
    """Hash: the id of each of a tenant's API keys, to when it was last used (s)."""
    return f"{schema.of(tenant).prefix}last-used"


def person_rate(tenant: str, digest: str) -> str:
    """String: the requests leased in a person's current minute, with which it expires."""
    return f"{schema.of(tenant).prefix}person-rate:{digest}"


def audit_trail(tenant: str, kind: str) -> str:
    """Sorted set: sealed events, scored by their time (µs). It lacks the tenant's prefix, to outlive an erasure."""
    return f"tl:audit:{{{quote(tenant, safe='')}}}:{kind}"


def tenant_of_audit_trail(key: str) -> str:
    return unquote(key[key.index("{") + 1 : key.index("}")])
