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
from thoughtline.review.transcript import MOST_BYTES, ShownStep, Transcript, shown_places
from thoughtline.service import Service
from thoughtline.store.sessions.session import Session
from thoughtline.tools import reading

# A review ends so long before the deadline of its call, which can then still answer with what the rules found.
MARGIN_SECONDS = 0.25

log = logging.getLogger(__name__)


def transcript_of(steps: Sequence[Step]) -> Transcript:
    shown = ((place, steps[place - 1]) for place in shown_places(len(steps)))
    return Transcript([_shown(place, step.text, step.branch, step.revises) for place, step in shown], len(steps))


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
    first, *last = shown_places(length)
    entries = await service.history.at(session, [first])
    shown = [_shown(each.step, each.thought, each.branch, each.revises_step) for each in entries]
    async with aclosing(service.history.entries(session, skip=length - len(last))) as chunks:
        async for entries in chunks:
            shown += [_shown(each.step, each.thought, each.branch, each.revises_step) for each in entries]
    return Transcript(shown, length)


def _shown(place: int, text: str, branch: str, revises: int | None) -> ShownStep:
    return ShownStep(place, text, None if branch == TRUNK else branch, revises).within(MOST_BYTES)
