"""Runs reviews within the tenants' limits, and turns every way in which one can fail into a warning."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from importlib.resources import files
from typing import Any, NamedTuple

from thoughtline.access.meter import Meter
from thoughtline.caller import Identity
from thoughtline.errors import Code, Failure
from thoughtline.monitoring.tally import tally
from thoughtline.reasoning.finding import Finding
from thoughtline.review import answer
from thoughtline.review.client import ChatClient, NoAnswer, TooLong
from thoughtline.review.transcript import MOST_BYTES, ShownStep, Transcript
from thoughtline.settings import Settings
from thoughtline.store import schema
from thoughtline.store.store import Store
from thoughtline.turns import FairQueue

AT_ONCE = 16
CLOSING_SECONDS = 2
# A transcript that the model has no room for is halved, but not below this many bytes.
_SMALLEST_TRANSCRIPT = 1000
_SAMPLE = Transcript([ShownStep(1, "The test fails on an empty list."), ShownStep(2, "I will handle that case.")], 2)

log = logging.getLogger(__name__)


class Review(NamedTuple):
    findings: list[Finding]
    warnings: list[str]

    @classmethod
    def missing(cls, reason: str) -> "Review":
        return cls([], [f"The review failed, so only the rules checked this reasoning. {reason}"])


class Reviewer:
    """With no THOUGHTLINE_REVIEWER_URL it has no client, and so sends nothing anywhere."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self.is_on = bool(settings.reviewer_url)
        self._client = ChatClient(settings, answer.SCHEMA) if self.is_on else None
        self._prompt = files("thoughtline.review").joinpath("prompt.md").read_text("utf-8") if self.is_on else ""
        self._timeout = settings.reviewer_timeout
        rule = "This tenant has had its {} reviews of the hour (THOUGHTLINE_REVIEWS_PER_HOUR)."
        self._meter: Meter[str] = Meter(store, lambda tenant: schema.of(tenant).review_rate, 3600, rule)
        self._queue = FairQueue(AT_ONCE)
        self._tasks: set[asyncio.Task[Review]] = set()
        self._complaint = ""

    def serves(self, identity: Identity) -> bool:
        return self.is_on and identity.limits.reviews_per_hour > 0

    async def review(
        self, identity: Identity, read: Callable[[], Awaitable[Transcript]], seconds: float | None = None
    ) -> Review:
        """`read` is called once the review has its turn. `seconds` may shorten the time that it is given."""
        seconds = self._timeout if seconds is None else max(0, min(seconds, self._timeout))
        try:
            async with asyncio.timeout(seconds):
                await self._meter.count(identity.tenant, identity.limits.reviews_per_hour)
                async with self._queue.turn(identity.tenant):
                    review = await self._ask(await read())
        except Failure as failure:
            tally.reviews["limited" if failure.code is Code.RATE_LIMITED else "failed"] += 1
            return Review.missing(failure.message)
        except TimeoutError:
            return self._failed("timeout", _late(seconds))
        except NoAnswer as error:
            return self._failed("failed", str(error))
        tally.reviews["done"] += 1
        self._complaint = ""
        return review

    def start(self, work: Coroutine[Any, Any, Review]) -> asyncio.Task[Review]:
        """Runs a review that must outlive the call that asked for it."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def fault(self) -> str | None:
        """Tries the model on two sample steps. Returns what is wrong and how to mend it, if anything is."""
        try:
            async with asyncio.timeout(self._timeout):
                await self._ask(_SAMPLE)
        except TimeoutError:
            return _late(self._timeout)
        except NoAnswer as error:
            return str(error)
        return None

    async def close(self) -> None:
        if tasks := set(self._tasks):
            await asyncio.wait(tasks, timeout=CLOSING_SECONDS)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        if self._client:
            await self._client.close()

    async def _ask(self, whole: Transcript) -> Review:
        assert self._client
        transcript = whole.within(MOST_BYTES)
        while True:
            try:
                text = await self._client.ask(self._prompt, transcript.text)
                break
            except TooLong:
                if transcript.size <= _SMALLEST_TRANSCRIPT:
                    raise
                transcript = whole.within(transcript.size // 2)
        findings = answer.findings_in(text, transcript.steps)
        if findings is None:
            raise NoAnswer("The model did not answer with the JSON that it was asked for.")
        return Review(findings, transcript.warnings)

    def _failed(self, outcome: str, reason: str) -> Review:
        """A cause is logged once, until a review succeeds or fails in another way."""
        tally.reviews[outcome] += 1
        if reason != self._complaint:
            log.warning("A review failed. %s", reason)
        self._complaint = reason
        return Review.missing(reason)


def _late(seconds: float) -> str:
    return f"It ran out of time after {seconds:.3g} s (THOUGHTLINE_REVIEWER_TIMEOUT)."
