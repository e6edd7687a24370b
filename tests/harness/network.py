"""Hosts in network namespaces of their own, between which nftables makes real partitions.

The namespaces have no names and no way out of the machine. They end with the last process in them.
"""

import contextlib
import ctypes
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from typing import Self

from tests.harness.programs import debian
from tests.harness.servers import Host

_CLONE_NEWNET = 0x4000_0000
_RULES = """
table ip partition {{
  chain in {{ type filter hook input priority 0; ip saddr {{ {far} }} drop; }}
  chain out {{ type filter hook output priority 0; ip daddr {{ {far} }} drop; }}
}}
"""


def lacking() -> str | None:
    """Why this machine cannot make partitions, if so."""
    if sys.platform != "linux" or subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode:
        return "Partitions need Linux and root, for network namespaces."
    if not all(shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin") for program in ("ip", "nft")):
        return "Partitions need the packages iproute2 and nftables."
    return None


class Network:
    """Within the block, this thread and all that it starts are on a bridge that reaches the hosts alone."""

    def __enter__(self) -> Self:
        self._namespaces = [_current_namespace()]
        _call("unshare", _CLONE_NEWNET)
        self._namespaces.append(_current_namespace())
        _ip((), "link set lo up", "link add hub type bridge", "address add 10.77.0.1/24 dev hub", "link set hub up")
        return self

    def __exit__(self, *_: object) -> None:
        _call("setns", self._namespaces[0], _CLONE_NEWNET)
        for namespace in self._namespaces:
            os.close(namespace)

    def host(self) -> Host:
        number = len(self._namespaces)
        _call("unshare", _CLONE_NEWNET)
        self._namespaces.append(_current_namespace())
        _call("setns", self._namespaces[1], _CLONE_NEWNET)
        path = f"/proc/{os.getpid()}/fd/{self._namespaces[-1]}"
        host, link = Host(f"10.77.0.{number}", ("nsenter", f"--net={path}")), f"host{number}"
        _ip((), f"link add {link} type veth peer name eth0 netns {path}", f"link set {link} master hub up")
        _ip(host.launcher, "link set lo up", f"address add {host.address}/24 dev eth0", "link set eth0 up")
        return host

    @contextlib.contextmanager
    def partition(self, near: Iterable[Host], far: Iterable[Host]) -> Iterator[None]:
        """Silently drops every packet between the two groups. Any other host still reaches both."""
        rules = _RULES.format(far=", ".join(host.address for host in far))
        with contextlib.ExitStack() as healing:
            for host in near:
                nft = [*host.launcher, debian("nftables", "nft")]
                subprocess.run([*nft, "-f", "-"], input=rules, text=True, check=True)
                healing.callback(subprocess.run, [*nft, "delete table ip partition"], check=True)
            yield


def _current_namespace() -> int:
    return os.open("/proc/thread-self/ns/net", os.O_RDONLY)


def _call(name: str, *arguments: int) -> None:
    """`os` has these calls only from Python 3.12."""
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments):
        raise OSError(ctypes.get_errno(), f"{name} failed")


def _ip(launcher: Iterable[str], *commands: str) -> None:
    subprocess.run(
        [*launcher, debian("iproute2", "ip"), "-batch", "-"], input="\n".join(commands), text=True, check=True
    )
