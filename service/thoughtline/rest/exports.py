"""A session as a document."""

import msgspec

from thoughtline import exports
from thoughtline.exports.json import Export, Json
from thoughtline.http.reply import Download, Reply
from thoughtline.http.request import Request
from thoughtline.http.route import Access, Route
from thoughtline.rest.sessions import path_address
from thoughtline.tools import reading


class ExportQuery(msgspec.Struct):
    format: exports.Format = "markdown"


async def export(request: Request) -> Reply:
    """A whole session as Markdown, a Mermaid flowchart or JSON."""
    query, service = request.decode_query(ExportQuery), request.service
    session = await reading.find(service, request.caller(), path_address(request).text)
    document = exports.DOCUMENTS[query.format](await reading.summary_of(service, session))
    headers = (
        (b"content-type", f"{document.media_type}; charset=utf-8".encode()),
        (b"content-disposition", f'attachment; filename="{session.head.id}.{document.extension}"'.encode()),
        (b"x-content-type-options", b"nosniff"),
    )
    return Download(exports.render(document, service.history.entries(session)), headers)


_RESULTS = {each.media_type: Export if each is Json else str for each in exports.DOCUMENTS.values()}

ROUTES = (Route("GET", "/api/sessions/{id}/export", export, Access.READ, query=ExportQuery, result=_RESULTS),)
