"""Finds the primary through its Sentinels, and collects their votes on it."""

import time
from typing import Any, NamedTuple, Self

from redis import exceptions

from thoughtline.settings import misconfigured
from thoughtline.store.redis.connection import Command, Connection
from thoughtline.store.redis.discovery import Discovery, tried
from thoughtline.store.redis.failures import SENTINEL_ACL_RULE
from thoughtline.store.redis.quorum import Standing, Vote
from thoughtline.store.redis.topology import Topology
from thoughtline.store.redis.url import RedisUrl, Server

SILENT_MS = 1500
"""A Sentinel pings each server every second, so two that fell silent together were last heard less than this apart."""

_Fields = dict[str, str]


class _View(NamedTuple):
    """What one Sentinel says."""

    id: str
    state: _Fields
    primary: Server
    replicas: list[_Fields]
    peers: list[_Fields]

    @classmethod
    def of(cls, replies: list[Any]) -> Self:
        id, state, (host, port), replicas, peers = replies
        return cls(
            id.decode(), _fields(state), (host.decode(), int(port)), [*map(_fields, replicas)], [*map(_fields, peers)]
        )

    def vote(self, asked_at: float) -> Vote:
        silence = int(self.state["last-ok-ping-reply"])
        reachable = [each for each in self.replicas if int(each["last-ok-ping-reply"]) < silence + SILENT_MS]
        # After a partition, a replica may copy the old primary until Sentinel's failover-timeout has passed.
        others = {(each["ip"], each["port"]) for each in self.replicas}
        following = sum(
            each["master-link-status"] == "ok" and (each["master-host"], each["master-port"]) not in others
            for each in reachable
        )
        return Vote(asked_at - silence / 1000, len(reachable), following)


class Sentinel(Topology):
    moves = True
    replicas = 1

    def __init__(self, url: RedisUrl, timeout: float) -> None:
        super().__init__(url)
        self._timeout = timeout
        self._discovery = Discovery(self._connect)
        self._sentinels = list(url.seeds)
        self._seed_ids: dict[Server, str] = {}
        self._questions: list[Command] = [
            ("SENTINEL", "MYID"),
            *(
                ("SENTINEL", name, url.service)
                for name in ("MASTER", "GET-MASTER-ADDR-BY-NAME", "REPLICAS", "SENTINELS")
            ),
        ]

    async def locate(self) -> None:
        asked = set(self._sentinels)
        await self._poll()
        if not asked.issuperset(self._sentinels):
            await self._poll()

    def server_of(self, key: str) -> Server:
        return self._primary

    def primaries(self) -> list[Server]:
        return [self._primary]

    async def close(self) -> None:
        await self._discovery.keep_only(set())

    async def _poll(self) -> None:
        asked_at = time.monotonic()
        try:
            answers = await self._discovery.poll(self._sentinels, self._questions)
        except Exception as error:
            self.forget_votes()
            if isinstance(error, exceptions.NoPermissionError):
                raise misconfigured(
                    f"The user lacks a right on the Sentinels. Grant it `{SENTINEL_ACL_RULE}` there."
                ) from None
            raise
        answered = {server: _View.of(replies) for server, replies in answers.items()}
        views = list({view.id: view for view in answered.values()}.values())  # One may have answered at two addresses.
        self._primary = max(views, key=lambda view: int(view.state["config-epoch"])).primary
        self.standings = {self._primary: _standing(self._primary, views, asked_at)}
        # The URL may list too few Sentinels for a majority, as when it names one address that stands for them all.
        self._seed_ids |= {server: view.id for server, view in answered.items() if server in self.url.seeds}
        peers = [peer for view in views for peer in view.peers if peer["runid"] not in self._seed_ids.values()]
        self._sentinels = list(dict.fromkeys([*self.url.seeds, *answered, *map(_address, peers)]))
        await self._discovery.keep_only(set(self._sentinels))

    async def _connect(self, server: Server) -> Connection:
        # Sentinels often need no password where their primary does, and they refuse one that they do not need.
        shared = self.url._replace(options=self.url.options | {"db": 0})
        login = {"username": None, "password": None, **(self.url.sentinel_login or {})}
        own = shared._replace(options=shared.options | login, password_file=None)
        service = self.url.service
        trial = ("SENTINEL", "MASTER", service), f"must list Sentinels that monitor the service {service!r}."
        try:
            return await tried(Connection(own, server, self._timeout), *trial)
        except exceptions.AuthenticationError:
            return await tried(Connection(shared, server, self._timeout), *trial)


def _standing(primary: Server, views: list[_View], asked_at: float) -> Standing:
    # A Sentinel gives the new address as soon as its replica is promoted, but its state only when all is done.
    current = [view for view in views if _address(view.state) == primary]
    votes = [view.vote(asked_at) for view in current if _is_up(view.state)]
    if any("failover_in_progress" in view.state["flags"] for view in current):
        votes = []
    total = 1 + max(len(view.peers) for view in views)
    # Where fewer than a majority can declare the primary down, we must hear one of any such group.
    majority = max(total // 2 + 1, total + 1 - min(int(view.state["quorum"]) for view in views))
    alive = {peer["runid"] for view in views for peer in view.peers if _is_up(peer)}
    is_complete = alive <= {view.id for view in views}
    return Standing(max(len(view.replicas) for view in views), votes, majority, is_complete)


def _is_up(fields: _Fields) -> bool:
    return {"s_down", "disconnected"}.isdisjoint(fields["flags"].split(","))


def _address(fields: _Fields) -> Server:
    return fields["ip"], int(fields["port"])


def _fields(reply: list[bytes]) -> _Fields:
    """A RESP2 map."""
    return {name.decode(): value.decode() for name, value in zip(reply[::2], reply[1::2], strict=True)}
