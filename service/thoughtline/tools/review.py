"""Has the reviewer read a line of reasoning: given steps, or a session that has just been closed."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import aclosing
from functools import partial

from thoughtline.caller import Caller, Identity
from thoughtline.errors import Failure
from thoughtline.reasoning.trace import TRUNK, Step
from thoughtline.review.reviewer import Review
from thoughtline.review.transcript import MOST_BYTES, ShownStep, Transcript, shown_steps
from thoughtline.service import Service
from thoughtline.store.sessions.session import Session
from thoughtline.thinking.thought import Entry
from thoughtline.tools import reading

# A review ends this long before the deadline of its call, so that the call can still give what the rules found.
MARGIN_SECONDS = 0.25

log = logging.getLogger(__name__)


def transcript_of(steps: Sequence[Step]) -> Transcript:
    shown = ((number, steps[number - 1]) for number in shown_steps(len(steps)))
    return Transcript([_shown(number, step.text, step.branch, step.revises) for number, step in shown], len(steps))


async def before_deadline(service: Service, identity: Identity, transcript: Transcript, deadline: float) -> Review:
    """Reviews without storing anything. `deadline` is by `time.monotonic`."""

    async def read() -> Transcript:
        return transcript

    return await service.reviewer.review(identity, read, deadline - time.monotonic() - MARGIN_SECONDS)


async def after_closing(service: Service, caller: Caller, session_id: str, *, wait: bool) -> Review:
    """Reviews a session and stores the findings, even if the caller leaves. It never fails the thought."""
    if not service.reviewer.serves(caller.identity):
        return Review([], [])
    task = service.reviewer.start(_review_and_store(service, caller, session_id))
    if not wait:
        return Review([], [])
    await asyncio.wait([task])
    return Review.missing("The server is shutting down.") if task.cancelled() else task.result()


async def _review_and_store(service: Service, caller: Caller, session_id: str) -> Review:
    review = Review([], [])
    try:
        session = await reading.find(service, caller, session_id, is_counted=False)
        review = await service.reviewer.review(caller.identity, partial(_stored_transcript, service, session))
        if review.findings:
            await service.attachments.add_findings(caller.identity, session, review.findings)
    except Failure as failure:
        if not review.findings:
            return Review.missing(failure.message)
        review.warnings.append(f"The reviewer's findings were not stored. {failure.message}")
    except Exception:
        log.exception("A review failed")
        return Review.missing("The server's log has the cause.")
    return review


async def _stored_transcript(service: Service, session: Session) -> Transcript:
    """Reads only the steps that can be shown, however long the session is."""
    length = session.head.steps
    first, *last = shown_steps(length)
    shown = list(map(_shown_entry, await service.history.at(session, [first])))
    async with aclosing(service.history.entries(session, skip=length - len(last))) as chunks:
        async for entries in chunks:
            shown += map(_shown_entry, entries)
    return Transcript(shown, length)


def _shown_entry(entry: Entry) -> ShownStep:
    return _shown(entry.step, entry.thought, entry.branch, entry.revises_step)


def _shown(number: int, text: str, branch: str, revises: int | None) -> ShownStep:
    return ShownStep(number, text, None if branch == TRUNK else branch, revises).within(MOST_BYTES)
