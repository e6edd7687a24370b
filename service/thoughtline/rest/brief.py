"""The brief for the start of a chat."""

from thoughtline.http.reply import Reply
from thoughtline.http.request import Request
from thoughtline.http.route import Access, Route
from thoughtline.tools.brief import brief
from thoughtline.tools.reading import InSession

_HEADERS = ((b"content-type", b"text/plain; charset=utf-8"), (b"x-content-type-options", b"nosniff"))


async def read_brief(request: Request) -> Reply:
    """Plain text for the start of a chat. It says where a session stopped, or else what the scope's latest work was."""
    return Reply((await brief(request.service, request.caller())).encode(), headers=_HEADERS)


ROUTES = (Route("GET", "/api/brief", read_brief, Access.READ, query=InSession, result={"text/plain": str}),)
