"""A session as a document."""

from collections.abc import AsyncIterator

import msgspec

from thoughtline import exports
from thoughtline.exports.json import Export, Json
from thoughtline.http.reply import Download, Reply
from thoughtline.http.request import Request
from thoughtline.http.route import Access, Route
from thoughtline.rest.sessions import path_address
from thoughtline.service import Service
from thoughtline.tools import reading


class ExportQuery(msgspec.Struct):
    format: exports.Format = "markdown"


async def export(request: Request) -> Reply:
    """A whole session as Markdown, a Mermaid flowchart or JSON."""
    query, service = request.decode_query(ExportQuery), request.service
    caller = request.caller()
    session = await reading.find(service, caller, path_address(request).text)
    summary = await reading.summary_of(service, caller, session)
    document = exports.DOCUMENTS[query.format](summary)
    await service.audit.record(caller.identity, "session.export", session.head.id)
    headers = (
        (b"content-type", f"{document.media_type}; charset=utf-8".encode()),
        (b"content-disposition", exports.disposition(summary, document)),
        (b"x-content-type-options", b"nosniff"),
    )
    chunks = exports.render(document, service.history.entries(session))
    return Download(_in_turns(service, caller.identity.tenant, chunks), headers)


async def _in_turns(service: Service, tenant: str, chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """Makes one chunk at a time in the whole worker. A turn is never held while a client reads."""
    while True:
        async with service.large_reads.turn(tenant):
            chunk = await anext(chunks, None)
        if chunk is None:
            return
        yield chunk


_RESULTS = {each.media_type: Export if each is Json else str for each in exports.DOCUMENTS.values()}

ROUTES = (Route("GET", "/api/sessions/{id}/export", export, Access.READ, query=ExportQuery, result=_RESULTS),)
