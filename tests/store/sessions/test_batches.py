"""Tenants whose writes travel in one batch keep their own data, limits and faults."""

import asyncio

import pytest
from msgspec.structs import replace

from tests.harness.servers import Redis
from tests.harness.topologies import ask, info
from thoughtline.caller import Caller, Identity
from thoughtline.errors import Code, Failure
from thoughtline.service import Service
from thoughtline.settings import Settings
from thoughtline.store.feed.events import START
from thoughtline.thinking.thought import Thought
from thoughtline.tools import thinking

TENANTS = "abcde"
EACH = 12


@pytest.fixture
def store():
    with Redis() as server:
        yield server


async def start_at_once(service, **limits):
    """Starts sessions for all tenants in turn, and gives each tenant's ids, or the codes of its failures."""

    async def start(tenant):
        caller = Caller(Identity(tenant, replace(service.settings.limits, **limits.get(tenant, {}))))
        try:
            return (await thinking.start(service, caller, Thought(f"A problem of {tenant}."))).session_id
        except Failure as failure:
            return failure.code

    for tenant in TENANTS:
        await service.registry.enrol(tenant)
    outcomes = await asyncio.gather(*map(start, TENANTS * EACH))
    return {tenant: outcomes[at :: len(TENANTS)] for at, tenant in enumerate(TENANTS)}


async def assert_whole(service, tenant, ids):
    assert len(set(ids)) == EACH
    assert sorted(each.id for each in await service.catalog.walk(tenant)) == sorted(ids)
    assert sorted(event.session_id for event in await service.feed.backlog.after(tenant, START)) == sorted(ids)


async def test_many_tenants_share_a_script_call_and_nothing_else(store):
    async with Service(Settings(redis_url=store.url, embedding_model="off")) as service:
        outcomes = await start_at_once(service, c={"tenant_bytes": 100})
        assert outcomes.pop("c") == [Code.QUOTA_EXCEEDED] * EACH
        for tenant, ids in outcomes.items():
            await assert_whole(service, tenant, ids)
            charged = sum(int(ask(store, "HGET", f"tl:{{{tenant}}}:session:{id}", "bytes")) for id in ids)
            assert int(ask(store, "HGET", f"tl:{{{tenant}}}:state", "bytes")) == charged
        ask(store, "CONFIG", "RESETSTAT")
        await start_at_once(service)
        assert info(store, "commandstats")["cmdstat_evalsha"].startswith("calls=4,")


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        (("SET", "tl:{c}:state", "garbage"), Code.DAMAGED),
        (("ACL", "SETUSER", "default", "resetkeys", "~tl:[^{]*", "~tl:{[^c]}:*"), Code.MISCONFIGURED),
    ],
    ids=["a script that stops halfway", "a script that is refused for its keys"],
)
async def test_a_fault_of_one_tenant_reaches_no_other_in_its_batch(store, fault, code):
    ask(store, *fault)
    async with Service(Settings(redis_url=store.url, embedding_model="off")) as service:
        outcomes = await start_at_once(service)
        assert outcomes.pop("c") == [code] * EACH
        for tenant, ids in outcomes.items():
            await assert_whole(service, tenant, ids)
    ask(store, "ACL", "SETUSER", "default", "allkeys")
    ask(store, "DEL", "tl:{c}:state")
