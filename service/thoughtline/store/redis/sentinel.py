"""Finds the primary through its Sentinels, and collects their votes on it."""

import math
import time

from redis import exceptions

from thoughtline.settings import misconfigured
from thoughtline.store.redis.connection import Command, Connection
from thoughtline.store.redis.discovery import Discovery, tried
from thoughtline.store.redis.failures import SENTINEL_ACL_RULE
from thoughtline.store.redis.sentinel_views import View, address, contested_seconds, standing
from thoughtline.store.redis.topology import Topology
from thoughtline.store.redis.url import RedisUrl, Server


class Sentinel(Topology):
    moves = True
    replicas = 1

    def __init__(self, url: RedisUrl, timeout: float) -> None:
        super().__init__(url)
        self._timeout = timeout
        self._discovery = Discovery(self._connect)
        self._sentinels = list(url.seeds)
        self._seed_ids: dict[Server, str] = {}
        self._contested_until = -math.inf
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
        answered = {server: View.of(replies) for server, replies in answers.items()}
        views = list({view.id: view for view in answered.values()}.values())  # One may have answered at two addresses.
        self._primary = max(views, key=lambda view: int(view.state["config-epoch"])).primary
        self._contested_until = max(self._contested_until, asked_at + contested_seconds(views))
        self.standings = {self._primary: standing(self._primary, views, asked_at, asked_at < self._contested_until)}
        # The URL may list too few Sentinels for a majority, as when it names one address that stands for them all.
        self._seed_ids |= {server: view.id for server, view in answered.items() if server in self.url.seeds}
        peers = [peer for view in views for peer in view.peers if peer["runid"] not in self._seed_ids.values()]
        self._sentinels = list(dict.fromkeys([*self.url.seeds, *answered, *map(address, peers)]))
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
