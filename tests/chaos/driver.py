"""One run on one set-up. The seed decides the faults and their order; their timing is the machine's."""

import asyncio
import contextlib
import itertools
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

from tests.chaos import checker, faults, stage
from tests.chaos.checker import Breach
from tests.chaos.clients import Tenant
from tests.chaos.faults import Fault
from tests.chaos.greedy import Greedy
from tests.chaos.ledger import Ledger, Span, Stored
from tests.chaos.stage import BUSY, GREEDY, Stage

SAFEGUARDS = ("replicas", "quorum", "idempotency", "resuming")
MANNERS = ("keyed", "plain", "mcp")
"""The sessions that a busy tenant has under way."""
PATIENCE_SECONDS = 120
"""For the service to recover, once a fault has been mended."""
RECOVERY_SECONDS = 2.5
"""A fault excuses refusals until Redis has settled and every node is ready, and for so much longer."""
CALM_EVERY = 10
CALM_SECONDS = 2.5
"""After so many rounds, the greedy tenant is the only trouble for so long."""


@dataclass(frozen=True)
class Plan:
    setup: str
    faults: int
    rate: float = 50
    """Thoughts a second: half from the three busy tenants, and half in bursts from the others."""
    tenants: int = 200
    minutes: float = 30
    """After so long, no new fault begins, and the run is checked as far as it got."""
    seed: int = 1
    engine: str = "redis8"
    only: Sequence[str] = ()
    """Names of faults."""
    without: str | None = None
    """One of `SAFEGUARDS`."""


def run(plan: Plan, say: Callable[[str], None] = print) -> tuple[Ledger, list[Breach]]:
    ledger = Ledger()
    others = [f"team-{number}" for number in range(plan.tenants - len(BUSY) - 1)]
    with stage.build(plan.setup, plan.engine, [*BUSY, GREEDY, *others], plan.without) as programs:
        stored = asyncio.run(_play(plan, programs, others, ledger, say))
        ledger.surprises[:0] = programs.logged_errors()
    ledger.counts["tasks excused"] = len(checker.unpromised(ledger, stored))
    return ledger, checker.check(ledger, stored)


async def _play(plan: Plan, programs: Stage, others: list[str], ledger: Ledger, say: Callable[[str], None]) -> Stored:
    def tenants_of(names: Sequence[str], writers: int) -> list[Tenant]:
        rate = plan.rate / 2 / len(names) / writers
        return [Tenant(name, programs.proxy.port, ledger, rate, plan.without) for name in names]

    busy, bursting = tenants_of(BUSY, 5), tenants_of(others, 1)
    for tenant in busy:
        feeds = (tenant.follow_feed(), tenant.follow_feed(with_text=True), tenant.follow_feed(is_slow=True))
        tenant.followers.update(map(asyncio.create_task, feeds))
    for tenant in bursting[::10]:
        tenant.followers.add(asyncio.create_task(tenant.follow_feed(with_text=True)))
    writers = asyncio.gather(
        *(tenant.think(manner) for tenant in busy for manner in MANNERS),
        *map(Tenant.think_in_bursts, bursting, itertools.cycle(("keyed", "mcp"))),
    )
    greedy = asyncio.create_task(Greedy(programs.proxy.port, ledger).grab())

    await _strike(plan, programs, ledger, say)

    for tenant in (*busy, *bursting):
        tenant.stopping.set()
    greedy.cancel()
    await asyncio.wait_for(writers, PATIENCE_SECONDS)
    stored = {tenant.name: await asyncio.wait_for(tenant.stored(), PATIENCE_SECONDS) for tenant in (*busy, *bursting)}
    await _let_subscribers_catch_up(ledger, stored)
    for task in (greedy, *(task for tenant in (*busy, *bursting) for task in tenant.followers)):
        task.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await task
    return stored


async def _strike(plan: Plan, programs: Stage, ledger: Ledger, say: Callable[[str], None]) -> None:
    random, started = Random(plan.seed), time.monotonic()
    rounds = list(_rounds(plan, random, say))
    await _reach(ledger, 30)
    for index, together in enumerate(rounds, 1):
        names = [fault.__name__ for fault in together]
        if (seconds := time.monotonic() - started) > plan.minutes * 60:
            say(f"{plan.setup}: time is up after {len(ledger.faults)} of {plan.faults} faults")
            break
        say(f"{plan.setup} {seconds:4.0f} s {len(ledger.answers):>8,} thoughts: {' and '.join(names)}")
        first = len(ledger.faults)
        ledger.faults += (Span(time.monotonic(), math.inf, name) for name in names)
        await asyncio.gather(*(asyncio.to_thread(fault, programs, Random(random.random())) for fault in together))
        await asyncio.to_thread(programs.settle)
        await asyncio.to_thread(programs.await_nodes)
        ledger.faults[first:] = [
            span._replace(end=time.monotonic() + RECOVERY_SECONDS) for span in ledger.faults[first:]
        ]
        await _reach(ledger, len(ledger.answers) + 10)
        if index % CALM_EVERY == 0 or index == len(rounds):
            await asyncio.sleep(RECOVERY_SECONDS + CALM_SECONDS)
        await asyncio.to_thread(programs.settle)


def _rounds(plan: Plan, random: Random, say: Callable[[str], None]) -> Iterator[list[Fault]]:
    """A fault of Redis or the network strikes with one of a node. Every kind comes up before any comes twice."""
    decks = []
    for kinds in (faults.OF_REDIS[plan.setup], faults.OF_NODES):
        reasons = {each: faults.lacking(each) for each in kinds if each.__name__ in plan.only or not plan.only}
        for reason in set(filter(None, reasons.values())):
            say(f"Left out: {reason}")
        if possible := [each for each, reason in reasons.items() if not reason]:
            decks.append(_shuffled_again_and_again(possible, random))
    for dealt in range(0, plan.faults if decks else 0, len(decks) or 1):
        yield [next(deck) for deck in decks[: plan.faults - dealt]]


def _shuffled_again_and_again(kinds: list[Fault], random: Random) -> Iterator[Fault]:
    while True:
        yield from random.sample(kinds, len(kinds))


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
