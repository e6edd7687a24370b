"""The keys of an MCP connection, and those that a tenant's connections have in common."""

from msgspec import Struct

from thoughtline.store import schema
from thoughtline.store.redis.scripts import Key


class ConnectionKeys(Struct, frozen=True):
    state: Key
    """Hash, expiring: each watched URI's digest, to its cursor in the feed and the URI; on HTTP+SSE, `client`."""
    holder: Key
    """String, expiring: which of the connection's streams gets its messages."""
    answers: Key
    """Stream, expiring: the answers that wait for an HTTP+SSE connection's stream."""
    posted: Key
    """List, expiring: the random ids of the latest answers, by which one that is posted twice is known."""
    ended: Key
    """Sorted set: the tenant's latest connections that were ended with DELETE, scored by when (s)."""
    sizes: Key
    """Hash: the bytes of each connection's state (`s` and its id) and answers (`a` and its id), and their totals."""
    lapses: Key
    """Sorted set: the same entries, scored by when their keys expire (s)."""
    channel: str
    """The tenant's pub/sub channel, which carries the id of a connection that has changed."""
    publish: str
    """The command that publishes."""
    id: str

    @classmethod
    def of(cls, tenant: str, id: str, publish: str) -> "ConnectionKeys":
        prefix = schema.of(tenant).prefix
        return cls(
            f"{prefix}connection:{id}",
            f"{prefix}holder:{id}",
            f"{prefix}mail:{id}:answers",
            f"{prefix}mail:{id}:posted",
            f"{prefix}ended",
            f"{prefix}connections:sizes",
            f"{prefix}connections:lapses",
            f"{prefix}connections",
            publish,
            id,
        )
