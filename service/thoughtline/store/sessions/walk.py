"""Every session of a tenant, while others go on writing."""

from thoughtline.store import schema
from thoughtline.store.redis.snapshot import read_together
from thoughtline.store.store import Store

PAGE = 1000


async def session_ids(store: Store, tenant: str) -> list[str]:
    """Earliest written first. A write only ever moves a session later, so a walk in that direction misses none."""
    tenant_keys, since = schema.of(tenant), 0.0
    written: dict[bytes, float] = {}
    while True:
        lists = (tenant_keys.active, tenant_keys.completed)
        reads = [("ZRANGEBYSCORE", key, since, "+inf", "WITHSCORES", "LIMIT", 0, PAGE) for key in lists]
        pages = await read_together(store.redis, reads)
        for page in pages:
            written.update(zip(page[::2], map(float, page[1::2]), strict=True))
        unfinished = [float(page[-1]) for page in pages if len(page) == 2 * PAGE]
        if not unfinished:
            return [id.decode() for id in sorted(written, key=written.__getitem__)]
        since = min(unfinished)
