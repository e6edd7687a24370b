"""Finds the Redis server that holds a key: one server, a Sentinel's primary, a Cluster's shard or the local store."""

import asyncio
import random
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import platformdirs
from redis import exceptions
from redis.asyncio.connection import AbstractConnection, UnixDomainSocketConnection
from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from thoughtline.errors import Failure
from thoughtline.settings import Settings, misconfigured
from thoughtline.store.redis import url
from thoughtline.store.redis.discovery import Discovery
from thoughtline.store.redis.pool import Command, exchange
from thoughtline.store.redis.url import RedisUrl, Server

DOUBT_SECONDS = 5.0
"""A Sentinel that falls silent may be leading a failover. After so long, the others would know of it."""
NODES_A_POLL = 3


class Topology(ABC):
    """`locate` is called before the first command, and again after any sign that a server has gone or moved."""

    moves = False
    """Whether a primary can be replaced without any sign on its connections."""
    sharded = False
    """Whether pub/sub must be sharded."""
    replicas = 0
    """The default of THOUGHTLINE_MIN_REPLICAS."""
    candidates = 0
    """How many replicas could be promoted while their primary still takes writes."""
    is_degraded = False
    """Whether there are others, which are down but may be back at any moment."""

    def __init__(self, redis_url: RedisUrl) -> None:
        self.url = redis_url

    @abstractmethod
    async def locate(self) -> None: ...

    @abstractmethod
    def server_of(self, key: str) -> Server: ...

    @abstractmethod
    def primaries(self) -> list[Server]: ...

    def is_settled(self) -> bool:
        """Whether the last look showed that no replica is being promoted."""
        return True

    def connection_to(self, server: Server) -> AbstractConnection:
        return self.url.connection_to(server)

    async def close(self) -> None:  # noqa: B027
        """Closes the connections that `locate` keeps, if any."""


class Single(Topology):
    async def locate(self) -> None:
        """There is nowhere else to look."""

    def server_of(self, key: str) -> Server:
        return self.url.seeds[0]

    def primaries(self) -> list[Server]:
        return self.url.seeds


class Local(Single):
    def __init__(self, folder: Path) -> None:
        try:
            from thoughtline.store.local.server import LocalStore
        except ImportError:
            raise misconfigured("The local store needs Linux or macOS. Set THOUGHTLINE_REDIS_URL.") from None
        self._store = LocalStore(folder)

    async def locate(self) -> None:
        socket = str(await asyncio.to_thread(self._store.join))
        self.url = RedisUrl("single", [(socket, 0)], {"connection_class": UnixDomainSocketConnection, "path": socket})


class Sentinel(Topology):
    moves = True
    replicas = 1

    def __init__(self, redis_url: RedisUrl, timeout: float) -> None:
        super().__init__(redis_url)
        self._discovery = Discovery(self._connect, timeout)
        self._is_failing_over = False

    async def locate(self) -> None:
        service = self.url.service
        questions: list[Command] = [
            ("SENTINEL", name, service) for name in ("MASTER", "GET-MASTER-ADDR-BY-NAME", "REPLICAS")
        ]
        answers = await self._discovery.poll(self.url.seeds, questions)
        views = [(_fields(state), address, replicas) for state, address, replicas in answers.values()]
        _, (host, port), replicas = max(views, key=lambda view: int(view[0]["config-epoch"]))
        self._primary = (host.decode(), int(port))
        # A Sentinel gives the new address as soon as its replica is promoted, but its state only when all is done.
        self._is_failing_over = any(
            "failover_in_progress" in state["flags"] and (state["ip"], int(state["port"])) == self._primary
            for state, _, _ in views
        )
        is_up = [{"s_down", "disconnected"}.isdisjoint(_fields(each)["flags"].split(",")) for each in replicas]
        self.candidates = len(is_up) if self._is_failing_over else sum(is_up)
        self.is_degraded = self.candidates < len(is_up)

    def server_of(self, key: str) -> Server:
        return self._primary

    def primaries(self) -> list[Server]:
        return [self._primary]

    def is_settled(self) -> bool:
        return not self._is_failing_over and time.monotonic() > self._discovery.last_silenced + DOUBT_SECONDS

    async def close(self) -> None:
        await self._discovery.keep_only(set())

    async def _connect(self, server: Server) -> AbstractConnection:
        # Sentinels often need no password where their primary does, and they refuse one that they do not need.
        login = {"username": None, "password": None, **(self.url.sentinel_login or {})}
        service = self.url.service
        trial = ("SENTINEL", "MASTER", service), f"must list Sentinels that monitor the service {service!r}."
        try:
            return await _tried(self.url.connection_to(server, db=0, **login), *trial)
        except exceptions.AuthenticationError:
            return await _tried(self.url.connection_to(server, db=0), *trial)


class Cluster(Topology):
    moves = sharded = True

    def __init__(self, redis_url: RedisUrl, timeout: float) -> None:
        super().__init__(redis_url)
        self._discovery = Discovery(self._connect, timeout)
        self._owners: list[Server | None] = []
        self._primaries: list[Server] = []
        self._nodes: list[Server] = []

    async def locate(self) -> None:
        nodes = random.sample(self._nodes, min(len(self._nodes), NODES_A_POLL))
        questions: list[Command] = [("CLUSTER", "SLOTS"), ("CLUSTER", "NODES")]
        try:
            answers = await self._discovery.poll(nodes or self.url.seeds, questions)
        except (OSError, exceptions.RedisError, Failure):
            if not nodes:
                raise
            answers = await self._discovery.poll(list({*self.url.seeds, *self._nodes}), questions)
        views = [(asked, slots, _table(table)) for asked, (slots, table) in answers.items()]
        self._adopt(*max(views, key=lambda view: max(int(row[6]) for row in view[2])))
        await self._discovery.keep_only({*self._nodes, *self.url.seeds})

    def server_of(self, key: str) -> Server:
        owner = self._owners[key_slot(key.encode())]
        if owner is None:
            raise exceptions.ConnectionError("No node of the Cluster serves the slot")
        return owner

    def primaries(self) -> list[Server]:
        return self._primaries

    async def close(self) -> None:
        await self._discovery.keep_only(set())

    def _adopt(self, asked: Server, slots: list[Any], table: list[list[str]]) -> None:
        owners: list[Server | None] = [None] * REDIS_CLUSTER_HASH_SLOTS
        shards: dict[Server, list[Server]] = {}
        for first, last, *members in slots:
            # A node that does not know its own address gives none.
            servers = [(host.decode() if host else asked[0], port) for host, port, *_ in members]
            owners[first : last + 1] = [servers[0]] * (last + 1 - first)
            shards[servers[0]] = servers
        self._owners, self._primaries = owners, sorted(shards)
        self._nodes = [server for servers in shards.values() for server in servers]
        # It never falls back to 0. A failed primary without slots was replaced by its replica, and will be one itself.
        if any("slave" in row[2] or ("fail" in row[2].split(",") and not row[8:]) for row in table):
            self.replicas = 1

    async def _connect(self, server: Server) -> AbstractConnection:
        complaint = "names a server that is in no Cluster. Use redis://."
        return await _tried(self.url.connection_to(server), ("CLUSTER", "INFO"), complaint)


def choose(settings: Settings) -> Topology:
    if settings.redis_url is None:
        folder = (
            Path(settings.data_dir).expanduser() if settings.data_dir else platformdirs.user_data_path("thoughtline")
        )
        return Local(folder.absolute() / "store")
    redis_url = url.parse(settings.redis_url, settings.redis_password)
    if redis_url.kind == "single":
        return Single(redis_url)
    return (Sentinel if redis_url.kind == "sentinel" else Cluster)(redis_url, settings.redis_timeout / 3)


async def _tried(connection: AbstractConnection, command: Command, complaint: str) -> AbstractConnection:
    """`connection`, once its server has shown by taking `command` that it is of the right kind."""
    try:
        await exchange(connection, [command])
    except exceptions.ResponseError as error:
        await connection.disconnect(nowait=True)
        if isinstance(error, exceptions.NoPermissionError):
            raise
        raise misconfigured(f"THOUGHTLINE_REDIS_URL {complaint}") from None
    return connection


def _fields(reply: list[bytes]) -> dict[str, str]:
    """A RESP2 map."""
    return {name.decode(): value.decode() for name, value in zip(reply[::2], reply[1::2], strict=True)}


def _table(reply: bytes) -> list[list[str]]:
    """The rows of CLUSTER NODES: id, address, flags, primary, ping, pong, epoch, link, and any slots."""
    return [line.split() for line in reply.decode().splitlines()]
