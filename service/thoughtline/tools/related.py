"""Offers earlier sessions about the same thing, beside a first thought, a recall or a search."""

import asyncio
import contextlib
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec

from thoughtline.caller import Caller
from thoughtline.errors import Failure
from thoughtline.reasoning.prose import shortened
from thoughtline.related import Wanted
from thoughtline.service import Service
from thoughtline.store.sessions.session import Session
from thoughtline.thinking.head import Status


class Purpose(NamedTuple):
    most: int
    characters: int
    """Of the whole list, as JSON."""
    seconds: float
    """The time limit. Up to half of it goes to waiting for the model and for indexing."""
    is_query: bool


HINT = Purpose(2, 700, 0.045, False)
RECALL = Purpose(3, 1500, 2, True)
SEARCH = Purpose(5, 2500, 2, True)


class Related(msgspec.Struct, rename="camel", omit_defaults=True):
    session_id: str
    title: str
    status: Status
    date: datetime
    conclusion: str | None = None
    last_thought: str | None = None
    """In the place of the conclusion, while the session is unfinished."""


async def related(
    service: Service,
    caller: Caller,
    text: str,
    purpose: Purpose,
    *,
    exclude: Collection[str] = (),
    scopes: Sequence[str] | None = None,
) -> list[Related]:
    """Empty if there is nothing to offer, and also if the worker is busy, time runs out or Redis fails."""
    if service.related.is_shed():
        return []
    # With no scope, a search covers them all, but a new problem belongs to `default`.
    scopes = scopes or caller.read_scopes or (None if purpose.is_query else [caller.home_scope])
    wanted = Wanted(text, scopes, exclude, purpose.most, purpose.is_query)
    with contextlib.suppress(Failure, TimeoutError):
        async with asyncio.timeout(purpose.seconds):
            sessions = await service.related.find(caller.identity, wanted, purpose.seconds / 2)
            offers = [await _offer(service, session) for session in sessions if session.head.steps]
            return _fitted(offers, purpose.characters)
    return []


async def _offer(service: Service, session: Session) -> Related:
    head = session.head
    offer = Related(head.id, head.title, head.status, head.updated_at.replace(microsecond=0))
    if head.completed:
        offer.conclusion = head.conclusion
    else:
        offer.last_thought = (await service.history.at(session, [head.last]))[0].thought
    return offer


def _fitted(offers: list[Related], characters: int) -> list[Related]:
    """Shortens the texts alike until the list fits. If that would leave too little of them, the last offer goes."""
    for length in range(min(characters, 400), 60, -20):
        for offer in offers:
            offer.conclusion = offer.conclusion and shortened(offer.conclusion, length)
            offer.last_thought = offer.last_thought and shortened(offer.last_thought, length)
        if len(msgspec.json.format(msgspec.json.encode(offers), indent=0).decode()) <= characters:
            return offers
    return _fitted(offers[:-1], characters)
