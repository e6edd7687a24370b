"""Suggests sessions while a user fills in the `sessionId` of a prompt or a resource."""

from typing import Any

from thoughtline.mcp.jsonrpc import INVALID_PARAMS, ProtocolError
from thoughtline.mcp.messages import Message
from thoughtline.mcp.peer import Peer
from thoughtline.mcp.prompts import PROMPTS
from thoughtline.mcp.resources import MAX_LISTED, TEMPLATE
from thoughtline.tools import listing


async def complete(peer: Peer, message: Message) -> dict[str, Any]:
    """Of the latest sessions, those whose id starts with what was typed, or whose name or title holds its words."""
    reference, argument = message.given["ref"], message.given["argument"]
    prompt = PROMPTS.get(reference.get("name")) if reference["type"] == "ref/prompt" else None
    if prompt is None and reference.get("uri") != TEMPLATE["uriTemplate"]:
        raise ProtocolError(INVALID_PARAMS, "ref must be a listed prompt or resource template.")
    if argument["name"] != "sessionId" or (prompt and prompt.argument != "sessionId"):
        return {"completion": {"values": []}}
    typed = argument["value"][:200].strip().casefold()
    page = await listing.list_sessions(peer.service, peer.caller, listing.SessionsQuery(limit=MAX_LISTED))
    values = [
        row.id
        for row in page.sessions
        if row.id.startswith((typed, f"tl_{typed}"))
        or all(word in f"{row.name or ''} {row.title}".casefold() for word in typed.split())
    ]
    return {"completion": {"values": values, "hasMore": page.next_cursor is not None}}
