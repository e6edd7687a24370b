"""Says which Redis server holds a key. Here are the two cases with one server; see also sentinel.py and cluster.py."""

import asyncio
from abc import ABC, abstractmethod
from pathlib import Path

import platformdirs

from thoughtline.errors import Failure
from thoughtline.settings import misconfigured
from thoughtline.store.redis.quorum import Standing
from thoughtline.store.redis.url import RedisUrl, Server

_ALONE = Standing()


class Topology(ABC):
    """`locate` is called before the first command, and again after any sign that a server has gone or moved."""

    moves = False
    """Whether a primary can be replaced without any sign on its connections."""
    sharded = False
    """Whether pub/sub must be sharded."""
    replicas = 0
    """The default of THOUGHTLINE_MIN_REPLICAS."""

    def __init__(self, url: RedisUrl) -> None:
        self.url = url
        self.standings: dict[Server, Standing] = {}
        """Of each primary that can be replaced."""

    @property
    def publish(self) -> str:
        """The command that publishes."""
        return "SPUBLISH" if self.sharded else "PUBLISH"

    @abstractmethod
    async def locate(self) -> None: ...

    @abstractmethod
    def server_of(self, key: str) -> Server: ...

    @abstractmethod
    def primaries(self) -> list[Server]: ...

    def layout(self) -> object:
        """A value that changes whenever a key has moved to another server."""
        return self.primaries()

    def is_intact(self) -> bool:
        """False if the servers must be looked for again before anything more is sent."""
        return True

    def diagnosis(self) -> Failure | None:
        """Why a server does not answer, if that can be told from here."""
        return None

    def standing(self, server: Server) -> Standing:
        return self.standings.get(server, _ALONE)

    def forget_votes(self) -> None:
        self.standings = {server: standing._replace(votes=()) for server, standing in self.standings.items()}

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
    def __init__(self, data_dir: str | None) -> None:
        try:
            from thoughtline.store.local.server import LocalStore
        except ImportError:
            raise misconfigured("The local store needs Linux or macOS. Set THOUGHTLINE_REDIS_URL.") from None
        super().__init__(RedisUrl("single", [], {}))
        folder = Path(data_dir).expanduser() if data_dir else platformdirs.user_data_path("thoughtline")
        self.store = LocalStore(folder.absolute() / "store")

    async def locate(self) -> None:
        socket = str(await asyncio.to_thread(self.store.join))
        self.url = RedisUrl("single", [(socket, 0)], {"path": socket})

    def is_intact(self) -> bool:
        return self.store.is_intact()

    def diagnosis(self) -> Failure | None:
        return self.store.full_disk()
