"""One run on one set-up. The seed decides the faults and their order; their timing is the machine's."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

from tests.chaos import checker, faults, stage
from tests.chaos.checker import Breach
from tests.chaos.clients import Tenant
from tests.chaos.faults import Fault
from tests.chaos.ledger import Ledger, Stored
from tests.chaos.stage import Stage

SAFEGUARDS = ("replicas", "idempotency", "resuming")
MANNERS = ("keyed", "keyed", "plain", "plain", "plain", "mcp", "mcp", "mcp")
"""The sessions that a tenant has under way."""
PATIENCE_SECONDS = 120
"""For the service to recover, once a fault has been mended."""


@dataclass(frozen=True)
class Plan:
    setup: str
    faults: int
    thoughts: int
    seed: int = 1
    engine: str = "redis8"
    only: Sequence[str] = ()
    """Names of faults."""
    without: str | None = None
    """One of `SAFEGUARDS`."""


def run(plan: Plan, say: Callable[[str], None] = print) -> tuple[Ledger, list[Breach]]:
    ledger = Ledger()
    with stage.build(plan.setup, plan.engine, plan.without) as programs:
        stored = asyncio.run(_play(plan, programs, ledger, say))
        ledger.surprises[:0] = programs.logged_errors()
    return ledger, checker.check(ledger, stored)


async def _play(plan: Plan, programs: Stage, ledger: Ledger, say: Callable[[str], None]) -> Stored:
    tenants = [Tenant(name, programs.proxy.port, ledger, plan.without) for name in stage.TENANTS]
    for tenant in tenants:
        feeds = (tenant.follow_feed(), tenant.follow_feed(with_text=True), tenant.follow_feed(is_slow=True))
        tenant.followers.update(map(asyncio.create_task, feeds))
    writers = asyncio.gather(*(tenant.think(manner) for tenant in tenants for manner in MANNERS))

    random, started = Random(plan.seed), time.monotonic()
    rounds = list(_rounds(plan, random))
    for index, together in enumerate(rounds, 1):
        await _reach(ledger, max(len(ledger.answers) + 100, plan.thoughts * index // (len(rounds) + 1)))
        await asyncio.to_thread(programs.settle)
        names = " and ".join(fault.__name__ for fault in together)
        say(f"{plan.setup} {time.monotonic() - started:4.0f} s {len(ledger.answers):>8,} thoughts: {names}")
        await asyncio.gather(*(asyncio.to_thread(fault, programs, Random(random.random())) for fault in together))
        ledger.counts["faults"] += len(together)
    await asyncio.to_thread(programs.settle)
    await _reach(ledger, max(len(ledger.answers) + 100, plan.thoughts))

    for tenant in tenants:
        tenant.is_stopping = True
    async with asyncio.timeout(PATIENCE_SECONDS):
        await writers
        stored = {tenant.name: await tenant.stored() for tenant in tenants}
    await _let_subscribers_catch_up(ledger, stored)
    for task in (task for tenant in tenants for task in tenant.followers):
        task.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await task
    return stored


def _rounds(plan: Plan, random: Random) -> Iterator[list[Fault]]:
    """Every kind comes up before any comes twice. Some faults of Redis strike together with one of a node."""
    kinds = [
        each for each in (*faults.OF_NODES, *faults.OF_REDIS[plan.setup]) if each.__name__ in plan.only or not plan.only
    ]
    deck: list[Fault] = []
    while kinds and len(deck) < plan.faults:
        deck += random.sample(kinds, len(kinds))
    del deck[plan.faults :]
    while deck:
        together = [deck.pop(0)]
        if deck and (together[0] in faults.OF_NODES) != (deck[0] in faults.OF_NODES) and random.random() < 0.7:
            together.append(deck.pop(0))
        yield together


async def _reach(ledger: Ledger, answers: int) -> None:
    answered, deadline = 0, 0.0
    while len(ledger.answers) < answers:
        if len(ledger.answers) > answered or not deadline:
            answered, deadline = len(ledger.answers), time.monotonic() + PATIENCE_SECONDS
        elif time.monotonic() > deadline:
            raise TimeoutError(f"No thought was answered for {PATIENCE_SECONDS} s. Errors: {ledger.surprises[:3]}")
        await asyncio.sleep(0.05)


async def _let_subscribers_catch_up(ledger: Ledger, stored: Stored) -> None:
    """Until they have, or have stood still for longer than the feed takes to heal."""
    seen, deadline = -1, 0.0
    while any(any(checker.shortfalls(each, stored)) for each in ledger.subscribers):
        if (now := deliveries(ledger)) > seen:
            seen, deadline = now, time.monotonic() + 15
        elif time.monotonic() > deadline:
            return
        await asyncio.sleep(0.2)


def deliveries(ledger: Ledger) -> int:
    return sum(len(stretch.sightings) for subscriber in ledger.subscribers for stretch in subscriber.stretches)
