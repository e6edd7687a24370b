"""Reads THOUGHTLINE_REDIS_URL. No message here quotes it, since it may hold a password."""

from typing import Any, Literal, NamedTuple
from urllib.parse import unquote, urlsplit

from redis.asyncio.connection import AbstractConnection, Connection, parse_url
from redis.exceptions import RedisError

from thoughtline.settings import misconfigured

Server = tuple[str, int]
Kind = Literal["single", "sentinel", "cluster"]

_FORMS: dict[Kind, str] = {
    "single": "redis://host:6379/0",
    "sentinel": "redis+sentinel://host:26379,host:26379/service",
    "cluster": "redis+cluster://host:6379,host:6379",
}
# Our client has its own time limit and retries, and reads raw RESP2 replies.
_FIXED = {"protocol": 2, "socket_timeout": None, "retry": None, "decode_responses": False, "driver_info": None}


class RedisUrl(NamedTuple):
    kind: Kind
    seeds: list[Server]
    """The server, the Sentinels, or some nodes of the Cluster."""
    options: dict[str, Any]
    """For redis-py's connection classes."""
    service: str = ""
    sentinel_login: dict[str, str] | None = None

    def connection_to(self, server: Server, **changes: Any) -> AbstractConnection:
        where = {} if "path" in self.options else {"host": server[0], "port": server[1]}
        options = {"connection_class": Connection, **self.options, **where, **changes, **_FIXED}
        return options.pop("connection_class")(**options)  # type: ignore[no-any-return]


def parse(text: str, password: str | None = None) -> RedisUrl:
    """`password` is used if the URL has none."""
    suffix = text.partition("://")[0].partition("+")[2].lower() or "single"
    kind = next((each for each in _FORMS if each == suffix), None)
    try:
        if kind is None:
            raise ValueError
        url = _parse(kind, text.strip(), password)
        url.connection_to(url.seeds[0])  # Refuses an option that it does not know.
    except (ValueError, TypeError, RedisError):
        forms = _FORMS[kind] if kind in ("sentinel", "cluster") else " or ".join(_FORMS.values())
        advice = "Use rediss for TLS, percent-encode the password, and add only options of a redis-py connection."
        raise misconfigured(f"THOUGHTLINE_REDIS_URL must look like {forms}. {advice}") from None
    return url


def _parse(kind: Kind, text: str, password: str | None) -> RedisUrl:
    scheme, _, rest = text.partition("://")
    scheme = scheme.partition("+")[0].lower()
    if scheme == "unix" and kind == "single":
        options: dict[str, Any] = {"password": password, **parse_url(text)}
        return RedisUrl(kind, [(options.get("path") or "", 0)], options)

    rest, _, query = rest.partition("?")
    authority, _, path = rest.partition("/")
    login, _, hosts = authority.rpartition("@")
    parts = [part for part in path.split("/") if part]
    service = unquote(parts.pop(0)) if kind == "sentinel" and parts else ""
    seeds = [_server(host, 26379 if kind == "sentinel" else 6379) for host in hosts.split(",")]
    options = {"password": password, **parse_url(f"{scheme}://{login}@host?{query}")}
    if parts:
        options["db"] = int("/".join(parts))
    faults = {"single": len(seeds) > 1, "sentinel": not service, "cluster": options.get("db")}
    if faults[kind] or scheme == "unix" or "#" in authority:
        raise ValueError
    sentinel_login = {
        name: options.pop(key) for name in ("username", "password") if (key := f"sentinel_{name}") in options
    }
    return RedisUrl(kind, seeds, options, service, sentinel_login or None)


def _server(text: str, default_port: int) -> Server:
    address = urlsplit(f"//{text.strip()}")
    return address.hostname or "localhost", address.port or default_port
