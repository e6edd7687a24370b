"""What every script that starts with tenant.lua is told about its tenant."""

from msgspec import Struct

from thoughtline.store import schema
from thoughtline.store.redis.scripts import Key
from thoughtline.store.store import Store


class Tenant(Struct, frozen=True, gc=False):
    """The scripts make the tenant's keys from `prefix`. All share its hash tag, and so its shard."""

    prefix: Key
    """No such key exists. A Cluster holds back a script that names a missing key while its slot moves, so the script
    cannot be stopped halfway by a key that has gone to the other shard."""
    publish: str
    """The command that publishes."""


def tenant_of(store: Store, name: str) -> Tenant:
    return Tenant(schema.of(name).prefix, store.redis.topology.publish)
