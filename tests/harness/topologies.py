"""Redis as it is run for failover and scale: Sentinel and Cluster. Like `Redis`, each has a `url` and a `client`."""

import contextlib
import signal
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import redis
from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from tests.harness.programs import conda
from tests.harness.servers import ENGINES, LOOPBACK, Host, Redis, Server, free_port, wait_until

_QUICK_SYNC = ("--repl-diskless-sync-delay", 0, "--shutdown-timeout", 0)


def ask(server: Server, *command: object, password: str | None = None) -> Any:
    """One command's reply, as text where it is a string, and otherwise as the server sent it."""
    connection = redis.Connection(
        server.host.address, server.port, password=password, protocol=2, decode_responses=True, driver_info=None
    )
    try:
        # Twice if need be, since Sentinel kills the clients of a server whose role it changes.
        with contextlib.suppress(redis.ConnectionError):
            connection.send_command(*command)
            return connection.read_response()
        connection.send_command(*command)
        return connection.read_response()
    finally:
        connection.disconnect()


def info(server: Server, section: str, password: str | None = None) -> dict[str, str]:
    return dict(line.split(":", 1) for line in ask(server, "INFO", section, password=password).split() if ":" in line)


def _unless_away(condition: Any) -> Any:
    def checked() -> object:
        with contextlib.suppress(redis.RedisError):
            return condition()

    return checked


class _Group:
    servers: list[Redis]
    password: str | None = None

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            self._start(stack)
            self.settle()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def settle(self) -> None:
        """Waits until every replica follows its primary, and all agree on who that is."""
        wait_until(_unless_away(self._is_settled), f"the {type(self).__name__} to settle", 120, pause=0.15)

    def replicas_of(self, primary: Redis) -> list[Redis]:
        """Those that are in step with it."""
        reports = {server: info(server, "replication", self.password) for server in self.servers}
        following = {"master_port": str(primary.port), "master_link_status": "up"}
        return [server for server, report in reports.items() if report.items() >= following.items()]

    def _start(self, stack: contextlib.ExitStack) -> None:
        raise NotImplementedError

    def _is_settled(self) -> bool:
        raise NotImplementedError

    def _run(self, stack: contextlib.ExitStack, server: Server) -> None:
        stack.enter_context(server)
        stack.callback(lambda: server.process.send_signal(signal.SIGCONT))


class Sentinel(_Group):
    """A primary and its replicas under three Sentinels. `options` go to each Redis server."""

    SERVICE = "thoughts"

    def __init__(
        self,
        *options: object,
        replicas: int = 2,
        engine: str = "redis8",
        password: str | None = None,
        new_host: Callable[[], Host] = lambda: LOOPBACK,
    ) -> None:
        self.password = password
        login = ("--requirepass", password, "--masterauth", password) if password else ()
        self.servers = [
            Redis(*_QUICK_SYNC, *login, *options, engine=engine, host=new_host()) for _ in range(1 + replicas)
        ]
        first = f"{self.servers[0].host.address} {self.servers[0].port}"
        for server in self.servers:
            # A file of its own, in which a server keeps the role that the Sentinels gave it.
            (server.folder / "redis.conf").write_text("" if server is self.servers[0] else f"replicaof {first}\n")
            server.command.insert(1, "redis.conf")
        settings = {"monitor": f"{first} 2", "down-after-milliseconds": 1000, "failover-timeout": 3000}
        settings |= {"parallel-syncs": replicas} | ({"auth-pass": password} if password else {})
        self.sentinels = []
        for _ in range(3):
            port = free_port()
            sentinel = Server([conda(*ENGINES[engine]), "sentinel.conf", "--sentinel"], port, host=new_host())
            lines = [f"sentinel {name} {self.SERVICE} {value}" for name, value in settings.items()]
            (sentinel.folder / "sentinel.conf").write_text(
                "\n".join([f"port {port}", f"bind {sentinel.host.address}", *lines, ""])
            )
            self.sentinels.append(sentinel)

    @property
    def url(self) -> str:
        return (
            f"redis+sentinel://{','.join(f'{each.host.address}:{each.port}' for each in self.sentinels)}/{self.SERVICE}"
        )

    def client(self) -> redis.Redis:
        return self.primary().client()

    def primary(self, key: str = "") -> Redis:
        return {server.port: server for server in self.servers}[self._primary_port(self.sentinels[0])]

    def fail_over(self, key: str = "") -> None:
        """Has a replica promoted while the primary still runs."""
        old = self.primary()

        def is_replaced() -> bool:
            if self.primary() is not old:
                return True
            with contextlib.suppress(redis.ResponseError):  # One is under way, or no replica is ready for it.
                ask(self.sentinels[0], "SENTINEL", "FAILOVER", self.SERVICE)
            return False

        wait_until(is_replaced, "a failover")

    def state_at(self, sentinel: Server) -> dict[str, str]:
        """What one Sentinel knows of the primary."""
        return _fields(ask(sentinel, "SENTINEL", "MASTER", self.SERVICE))

    def _primary_port(self, sentinel: Server) -> int:
        return int(ask(sentinel, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", self.SERVICE)[1])

    def _start(self, stack: contextlib.ExitStack) -> None:
        for server in self.servers:
            self._run(stack, server)
        wait_until(lambda: len(self.replicas_of(self.servers[0])) == len(self.servers) - 1, "the replicas")
        for sentinel in self.sentinels:
            self._run(stack, sentinel)
            # Sentinels wait for seconds between their rounds, which a test cannot afford.
            periods = ("info-period", 300, "publish-period", 200, "ping-period", 200, "tilt-period", 1000)
            ask(sentinel, "SENTINEL", "DEBUG", *periods)

    def _is_settled(self) -> bool:
        primary = self.primary()
        for sentinel in self.sentinels:
            state = self.state_at(sentinel)
            replicas = [_fields(each) for each in ask(sentinel, "SENTINEL", "REPLICAS", self.SERVICE)]
            ready = [each for each in replicas if (each["flags"], each["master-link-status"]) == ("slave", "ok")]
            if (state["flags"], state["port"], state["num-other-sentinels"]) != ("master", str(primary.port), "2"):
                return False
            if len(ready) != len(self.servers) - 1:
                return False
        return len(self.replicas_of(primary)) == len(self.servers) - 1


class Cluster(_Group):
    """`shards` primaries, each with so many `replicas`. `options` go to each server."""

    def __init__(
        self,
        *options: object,
        shards: int = 3,
        replicas: int = 0,
        engine: str = "redis8",
        new_host: Callable[[], Host] = lambda: LOOPBACK,
    ) -> None:
        settings = ("--cluster-enabled", "yes", "--cluster-node-timeout", 1500 if replicas else 15_000)
        settings += ("--cluster-replica-validity-factor", 0, "--cluster-allow-replica-migration", "no")
        settings += ("--cluster-require-full-coverage", "no")
        self._shards, self._replicas = shards, replicas
        self._bus_ports = [free_port() for _ in range(shards * (1 + replicas))]
        self.servers = [
            Redis(*_QUICK_SYNC, *settings, "--cluster-port", port, *options, engine=engine, host=new_host())
            for port in self._bus_ports
        ]

    @property
    def url(self) -> str:
        return f"redis+cluster://{','.join(f'{each.host.address}:{each.port}' for each in self.servers[:2])}"

    def client(self) -> redis.Redis:
        """Of the shard that holds the tenant `default`."""
        return self.primary("default").client()

    def primary(self, key: str, asking: Server | None = None) -> Redis:
        slot = key_slot(key.encode())
        ranges = ask(asking or self.servers[0], "CLUSTER", "SLOTS")
        (port,) = (owner[1] for first, last, owner, *_ in ranges if first <= slot <= last)
        return {server.port: server for server in self.servers}[port]

    def primaries(self) -> list[Redis]:
        return [server for server in self.servers if ask(server, "ROLE")[0] == "master"]

    def fail_over(self, key: str) -> None:
        """Has a replica of the shard of `key` take over while its primary still runs."""
        replica = self.replicas_of(self.primary(key))[0]
        ask(replica, "CLUSTER", "FAILOVER")
        with contextlib.suppress(TimeoutError):  # The replica gives up after five seconds.
            wait_until(lambda: self.primary(key) is replica, "a failover", 6)

    @contextlib.contextmanager
    def moving(self, key: str, first: Sequence[str] = ()) -> Iterator[None]:
        """Moves the slot of `key` to another shard. Within the block, only `first`, or any three keys, has gone."""
        slot, source, primaries = key_slot(key.encode()), self.primary(key), self.primaries()
        target = primaries[primaries.index(source) - 1]
        source_id, target_id = ask(source, "CLUSTER", "MYID"), ask(target, "CLUSTER", "MYID")
        ask(target, "CLUSTER", "SETSLOT", slot, "IMPORTING", source_id)
        ask(source, "CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)

        def move(count: int, keys: Sequence[str] = ()) -> bool:
            keys = keys or ask(source, "CLUSTER", "GETKEYSINSLOT", slot, count)
            return bool(keys and ask(source, "MIGRATE", target.host.address, target.port, "", 0, 30_000, "KEYS", *keys))

        move(3, first)
        yield
        while move(500):
            pass
        for server in dict.fromkeys([target, source, *primaries]):
            ask(server, "CLUSTER", "SETSLOT", slot, "NODE", target_id)

    def _start(self, stack: contextlib.ExitStack) -> None:
        for epoch, server in enumerate(self.servers, 1):
            self._run(stack, server)
            ask(server, "CLUSTER", "SET-CONFIG-EPOCH", epoch)
        for index, server in enumerate(self.servers[: self._shards]):
            first, end = (REDIS_CLUSTER_HASH_SLOTS * each // self._shards for each in (index, index + 1))
            ask(server, "CLUSTER", "ADDSLOTSRANGE", first, end - 1)
        for index, server in enumerate(self.servers):
            for other, bus_port in zip(self.servers[:index], self._bus_ports, strict=False):
                ask(server, "CLUSTER", "MEET", other.host.address, other.port, bus_port)
        for index, server in enumerate(self.servers[self._shards :]):
            command = ("CLUSTER", "REPLICATE", ask(self.servers[index % self._shards], "CLUSTER", "MYID"))
            wait_until(_unless_away(lambda: ask(server, *command)), "a replica to meet its primary")  # noqa: B023

    def _is_settled(self) -> bool:
        views = set()
        for server in self.servers:
            rows = [line.split() for line in ask(server, "CLUSTER", "NODES").splitlines()]
            if "cluster_state:ok" not in ask(server, "CLUSTER", "INFO") or any("fail" in row[2] for row in rows):
                return False
            # After a partition, Redis can leave a replica copying its old primary for good. We mend that.
            follows = {row[0]: row[3] for row in rows}
            if (primary := follows.get(next(row[3] for row in rows if "myself" in row[2]), "-")) != "-":
                ask(server, "CLUSTER", "REPLICATE", primary)
            views.add(frozenset((row[0], row[3], *row[8:]) for row in rows))
        return len(views) == 1 and all(len(self.replicas_of(each)) == self._replicas for each in self.primaries())


def _fields(reply: list[str]) -> dict[str, str]:
    return dict(zip(reply[::2], reply[1::2], strict=True))
