"""Reads THOUGHTLINE_REDIS_URL, and reaches a server as it says. No message quotes it, since it may hold a password."""

import asyncio
import contextlib
import ipaddress
import socket
import ssl
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote, urlsplit

from redis.asyncio.connection import AbstractConnection, Connection, SSLConnection, parse_url
from redis.exceptions import RedisError

from thoughtline.settings import misconfigured

Server = tuple[str, int]
Kind = Literal["single", "sentinel", "cluster"]

_FORMS: dict[Kind, str] = {
    "single": "redis://host:6379/0",
    "sentinel": "redis+sentinel://host:26379,host:26379/service",
    "cluster": "redis+cluster://host:6379,host:6379",
}
# Probes find a peer that has vanished, and keep a firewall from forgetting a quiet connection.
_KEEPALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 3}


class RedisUrl(NamedTuple):
    kind: Kind
    seeds: list[Server]
    """The server, the Sentinels, or some nodes of the Cluster."""
    options: dict[str, Any]
    """As redis-py's connection classes take them."""
    service: str = ""
    sentinel_login: dict[str, str] | None = None
    password_file: str | None = None

    def login(self) -> list[tuple[str, ...]]:
        """The first commands of a connection. The password's file is read each time, since a token in it may rotate."""
        user, password = self.options.get("username"), self.options.get("password")
        if self.password_file:
            try:
                password = Path(self.password_file).read_text().strip()
            except (OSError, ValueError) as error:
                raise misconfigured(f"THOUGHTLINE_REDIS_PASSWORD_FILE cannot be read: {error}") from None
        commands: list[tuple[str, ...]] = []
        if user or password:
            commands.append(("AUTH", user, password or "") if user else ("AUTH", str(password)))
        if name := self.options.get("client_name"):
            commands.append(("CLIENT", "SETNAME", name))
        if database := self.options.get("db"):
            commands.append(("SELECT", str(database)))
        return commands

    async def dial(self, server: Server, protocol: asyncio.Protocol) -> None:
        loop = asyncio.get_running_loop()
        if "path" in self.options:
            await loop.create_unix_connection(lambda: protocol, server[0])
            return
        holder = self.options_holder()
        context = holder.ssl_context.get() if isinstance(holder, SSLConnection) else None
        connect = partial(loop.create_connection, lambda: protocol, *server, ssl=context)
        try:
            transport, _ = await connect()
        except ssl.SSLCertVerificationError:
            # Some Clusters announce the addresses of their nodes, whose certificate has only the name in our URL.
            name = next((host for host, _ in self.seeds if not _is_address(host)), None)
            if not (name and _is_address(server[0])):
                raise
            transport, _ = await connect(server_hostname=name)
        with contextlib.suppress(OSError, AttributeError):  # The connection may be gone already.
            _keep_alive(transport.get_extra_info("socket"))

    def options_holder(self) -> AbstractConnection:
        """A redis-py connection that is never opened. It checks the options, and makes the TLS context from them."""
        options = {"connection_class": Connection, **self.options, "driver_info": None}
        return options.pop("connection_class")(**options)  # type: ignore[no-any-return]


def describe(server: Server) -> str:
    return f"{server[0]}:{server[1]}" if server[1] else server[0]


def parse(text: str, password: str | None = None, password_file: str | None = None) -> RedisUrl:
    """A password in the URL wins over `password_file`, and that over `password`."""
    suffix = text.partition("://")[0].partition("+")[2].lower() or "single"
    kind = next((each for each in _FORMS if each == suffix), None)
    try:
        if kind is None:
            raise ValueError
        url = _parse(kind, text.strip())
        url.options_holder()
    except (ValueError, TypeError, RedisError):
        forms = _FORMS[kind] if kind in ("sentinel", "cluster") else " or ".join(_FORMS.values())
        advice = "Use rediss for TLS, percent-encode the password, and add only options of a redis-py connection."
        raise misconfigured(f"THOUGHTLINE_REDIS_URL must look like {forms}. {advice}") from None
    if "password" in url.options:
        return url
    return url._replace(options=url.options | {"password": password}, password_file=password_file)


def _parse(kind: Kind, text: str) -> RedisUrl:
    scheme, _, rest = text.partition("://")
    scheme = scheme.partition("+")[0].lower()
    if scheme == "unix" and kind == "single":
        options: dict[str, Any] = dict(parse_url(text))
        return RedisUrl(kind, [(options.get("path") or "", 0)], options)

    rest, _, query = rest.partition("?")
    authority, _, path = rest.partition("/")
    login, _, hosts = authority.rpartition("@")
    parts = [part for part in path.split("/") if part]
    service = unquote(parts.pop(0)) if kind == "sentinel" and parts else ""
    seeds = [_server(host, 26379 if kind == "sentinel" else 6379) for host in hosts.split(",")]
    options = dict(parse_url(f"{scheme}://{login}@host?{query}"))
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


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def _keep_alive(connection: socket.socket) -> None:
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in _KEEPALIVE.items():
        if hasattr(socket, name):
            connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
