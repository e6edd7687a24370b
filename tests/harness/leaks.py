"""Finds what a deletion has left behind in Redis."""

import re

import redis

_TENANT = re.compile(rb"tl:\{[^}]*\}:")
_SESSION = re.compile(rb"tl_[0-9a-f]{32}")
_OF_SCOPE = re.compile(rb"(?:memories|traces|order|changes):([0-9a-f]{32})$")


def leftovers(client: redis.Redis) -> list[str]:
    """The keys, and members of lists, that belong to a session or a memory scope which no longer exists."""
    keys = set(client.scan_iter("tl:{*", count=10_000))
    found = []
    for key in keys:
        tenant = _TENANT.match(key)[0]
        name = key.removeprefix(tenant)
        if name.startswith(b"staged:"):
            continue  # A command builds a session up there, before it exists.
        if session := _SESSION.search(name):
            owners = [b"session:" + session[0]]
        elif scope := _OF_SCOPE.match(name):
            owners = [b"scope:" + scope[1]]
        elif name == b"names":
            owners = [b"session:" + id for id in client.hvals(key)]
        elif name == b"listed":
            owners = [b"session:" + id for id in client.hkeys(key)]
        elif name.startswith((b"active", b"completed", b"deadlines", b"list:", b"recent")):
            owners = [b"session:" + id for id in client.zrange(key, 0, -1)] if client.type(key) == b"zset" else []
        else:
            continue
        found += [f"{key.decode()} outlives {owner.decode()}" for owner in owners if tenant + owner not in keys]
    return found
