"""The operations that rename, label, share and delete a session. Only REST offers them, to spare models."""

import msgspec
from msgspec.structs import replace

from thoughtline.caller import Caller
from thoughtline.errors import Code, Failure
from thoughtline.service import Service
from thoughtline.store.sessions.session import Session
from thoughtline.store.sessions.sessions import Decision, not_the_owner
from thoughtline.thinking import rules
from thoughtline.thinking.address import Address
from thoughtline.thinking.head import Filing
from thoughtline.thinking.labels import Labels
from thoughtline.thinking.summary import Summary
from thoughtline.thinking.thought import Title
from thoughtline.tools import reading


class SessionChanges(msgspec.Struct):
    """What is left out stays as it is. An empty title brings the default one back, and `labels` replaces them all."""

    title: Title | None = None
    labels: Labels | None = None
    shared: bool | None = None


class Deleted(msgspec.Struct, rename="camel"):
    success: bool
    session_id: str


async def update(service: Service, caller: Caller, address: Address, changes: SessionChanges) -> Summary:
    if changes == SessionChanges():
        raise Failure(Code.INVALID_INPUT, "There is nothing to change. Send title, labels or shared.")

    async def decide(session: Session | None) -> Decision[tuple[Filing, str]]:
        if session is None:
            raise reading.no_session(address)
        head, before = session.head, session.head.filing
        if (after := _changed(before, changes, caller)) == before:
            return Decision((before, head.id))
        return Decision((before, head.id), head.changed(filing=rules.attributed(head, after, caller)))

    # The answer to keep for an Idempotency-Key is the summary, not that of the write.
    before, id = await service.sessions.change(replace(caller, receipt=None), address, decide)
    if caller.receipt:
        caller.receipt.session_id = id
    if changes.shared not in (None, before.shared):
        await service.audit.record(caller.identity, "session.share" if changes.shared else "session.unshare", id)
    session = await service.sessions.load(caller.identity, Address("id", id))
    if session is None:
        raise reading.no_session(address)
    return await reading.summary_of(service, caller, session)


def _changed(filing: Filing, changes: SessionChanges, caller: Caller) -> Filing:
    if changes.shared is False and (filing.owner is None or caller.identity.shares):
        message = "This session cannot be private, since it has no owner or its tenant shares everything."
        raise Failure(Code.INVALID_INPUT, message, field="shared")
    return replace(
        filing,
        title=filing.title if changes.title is None else rules.one_line(changes.title),
        labels=filing.labels if changes.labels is None else changes.labels,
        shared=filing.shared if changes.shared is None else changes.shared,
    )


async def delete(service: Service, caller: Caller, address: Address) -> Deleted:
    identity = caller.identity
    id = await service.sessions.resolve(identity, address)
    is_removable = await service.catalog.is_removable(identity, id) if id else None
    if id is None or is_removable is None:
        raise reading.no_session(address)
    if not is_removable:
        raise not_the_owner()
    await service.catalog.remove(identity.tenant, [id])
    await service.audit.record(identity, "session.delete", id)
    return Deleted(True, id)
