"""Finds the shard that holds a key in a Redis Cluster, and collects the primaries' votes on each other."""

import time
from typing import Any, NamedTuple, Self

from redis import exceptions
from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from thoughtline.errors import Failure
from thoughtline.store.redis.connection import Command, Connection
from thoughtline.store.redis.discovery import Discovery, tried
from thoughtline.store.redis.quorum import Standing, Vote
from thoughtline.store.redis.topology import Topology
from thoughtline.store.redis.url import RedisUrl, Server

SILENT_MS = 750
"""A replica counts as down if its primary was heard so long after a ping to the replica that is still unanswered."""

_QUESTIONS: list[Command] = [("CLUSTER", "SLOTS"), ("CLUSTER", "NODES"), ("TIME",)]


class _Node(NamedTuple):
    """A row of CLUSTER NODES."""

    id: str
    flags: set[str]
    primary: str
    pinged_ms: int
    """When a ping that is still unanswered was sent, or 0."""
    heard_ms: int
    epoch: int
    has_slots: bool

    @classmethod
    def of(cls, line: str) -> Self:
        id, _, flags, primary, ping, pong, epoch, _, *slots = line.split()
        return cls(id, set(flags.split(",")), primary, int(ping), int(pong), int(epoch), bool(slots))

    @property
    def is_up(self) -> bool:
        return self.flags.isdisjoint(("fail", "fail?"))


class _View(NamedTuple):
    """What one node says."""

    asked: Server
    slots: list[Any]
    nodes: dict[str, _Node]
    now_ms: int
    """By its own clock."""

    @classmethod
    def of(cls, asked: Server, replies: list[Any]) -> Self:
        slots, table, (seconds, microseconds) = replies
        nodes = {node.id: node for node in map(_Node.of, table.decode().splitlines())}
        return cls(asked, slots, nodes, int(seconds) * 1000 + int(microseconds) // 1000)

    def replicas_of(self, id: str) -> list[_Node]:
        return [node for node in self.nodes.values() if node.primary == id]

    def strays(self) -> int:
        """The nodes that serve no slots and copy none that does. After a failover, they are on their way back."""
        owners = {node.id for node in self.nodes.values() if node.has_slots}
        return sum(owners.isdisjoint((node.id, node.primary)) for node in self.nodes.values())

    def vote(self, id: str, asked_at: float) -> Vote | None:
        primary = self.nodes.get(id)
        if not (primary and primary.is_up and primary.has_slots):
            return None
        heard_ms = self.now_ms if "myself" in primary.flags else min(primary.heard_ms, self.now_ms)
        reachable = sum(not 0 < replica.pinged_ms < heard_ms - SILENT_MS for replica in self.replicas_of(id))
        return Vote(asked_at - (self.now_ms - heard_ms) / 1000, reachable, reachable)


class Cluster(Topology):
    moves = sharded = True

    def __init__(self, url: RedisUrl, timeout: float) -> None:
        super().__init__(url)
        self._timeout = timeout
        self._discovery = Discovery(self._connect)
        self._owners: list[Server | None] = []
        self._primaries: list[Server] = []
        self._nodes: list[Server] = []

    async def locate(self) -> None:
        asked = self._primaries or self.url.seeds
        try:
            await self._poll(asked)
        except (OSError, exceptions.RedisError, Failure):
            self.forget_votes()
            if not self._primaries:
                raise
            await self._poll(list({*self.url.seeds, *self._nodes}))
        else:
            if not set(asked).issuperset(self._primaries):
                await self._poll(list({*asked, *self._primaries}))
        await self._discovery.keep_only({*self._nodes, *self.url.seeds})

    def server_of(self, key: str) -> Server:
        owner = self._owners[key_slot(key.encode())]
        if owner is None:
            raise exceptions.ConnectionError("No node of the Cluster serves the slot")
        return owner

    def primaries(self) -> list[Server]:
        return self._primaries

    def layout(self) -> object:
        return self._owners

    async def close(self) -> None:
        await self._discovery.keep_only(set())

    async def _poll(self, servers: list[Server]) -> None:
        asked_at = time.monotonic()
        views = [_View.of(*answer) for answer in (await self._discovery.poll(servers, _QUESTIONS)).items()]
        newest = max(views, key=lambda view: max(node.epoch for node in view.nodes.values()))
        ids = self._adopt(newest)
        voters = [view for view in views if view.asked in ids]
        self.standings = {
            server: Standing(
                replicas=max(len(view.replicas_of(id)) for view in views) + newest.strays(),
                votes=[vote for view in voters if (vote := view.vote(id, asked_at))],
                majority=len(ids) // 2 + 1,
            )
            for server, id in ids.items()
        }

    def _adopt(self, view: _View) -> dict[Server, str]:
        """Takes a node's map of the slots for ours, and returns the id of each primary."""
        owners: list[Server | None] = [None] * REDIS_CLUSTER_HASH_SLOTS
        ids: dict[Server, str] = {}
        nodes: set[Server] = set()
        for first, last, *members in view.slots:
            # A node that does not know its own address gives none.
            servers = [(host.decode() if host else view.asked[0], port) for host, port, *_ in members]
            owners[first : last + 1] = [servers[0]] * (last + 1 - first)
            ids[servers[0]] = members[0][2].decode()
            nodes.update(servers)
        self._owners, self._primaries, self._nodes = owners, sorted(ids), list(nodes)
        # It never falls back to 0. A failed primary without slots was replaced by its replica, and will be one itself.
        if any("slave" in node.flags or ("fail" in node.flags and not node.has_slots) for node in view.nodes.values()):
            self.replicas = 1
        return ids

    async def _connect(self, server: Server) -> Connection:
        complaint = "names a server that is in no Cluster. Use redis://."
        return await tried(Connection(self.url, server, self._timeout), ("CLUSTER", "INFO"), complaint)
