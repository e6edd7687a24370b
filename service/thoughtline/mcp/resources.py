"""Sessions as MCP resources."""

import re
from typing import Any
from urllib.parse import unquote

import msgspec

from thoughtline.errors import Code, Failure
from thoughtline.mcp.jsonrpc import INVALID_PARAMS, RESOURCE_NOT_FOUND, ProtocolError, encode
from thoughtline.mcp.lifecycle import only_page
from thoughtline.mcp.messages import Message
from thoughtline.mcp.peer import Peer
from thoughtline.mcp.revisions import STATELESS
from thoughtline.store.mcp.connections import MAX_WATCHED, too_many_watched
from thoughtline.thinking import address as addresses
from thoughtline.thinking.address import Address
from thoughtline.tools import listing, reading
from thoughtline.tools.listing import SessionsQuery
from thoughtline.tools.reading import InSession, SequenceQuery

PREFIX = "thoughtline://sessions/"
JSON = "application/json"
MAX_LISTED = 100
"""Clients fetch every page of a list as they connect, so it holds only the latest. The template reaches any session."""

TEMPLATE = {
    "uriTemplate": PREFIX + "{sessionId}",
    "name": "session",
    "title": "Thinking session",
    "description": "A session's summary and thoughts. For the rest of a long one, add ?cursor= and its nextCursor.",
    "mimeType": JSON,
}

_URI = re.compile(re.escape(PREFIX) + r"([^/?#]{1,2400})(?:\?cursor=(\w{1,20}))?")


def address_of(uri: str) -> Address | None:
    found = _URI.fullmatch(uri)
    return addresses.parse(name) if found and (name := unquote(found[1]).strip()) else None


async def list_templates(peer: Peer, message: Message) -> dict[str, Any]:
    return only_page(message, resourceTemplates=[TEMPLATE])


async def list_sessions(peer: Peer, message: Message) -> dict[str, Any]:
    page = await listing.list_sessions(peer.service, peer.caller, SessionsQuery(limit=MAX_LISTED))
    resources = [
        {
            "uri": PREFIX + each.id,
            "name": each.title or each.id,
            "description": f"Steps: {each.step_count}, {each.status}",
            "mimeType": JSON,
        }
        for each in page.sessions
    ]
    return only_page(message, resources=resources)


async def read(peer: Peer, message: Message) -> dict[str, Any]:
    uri = message.given["uri"]
    found = _URI.fullmatch(uri)
    try:
        if found and (address := address_of(uri)):
            return {"contents": [await contents(peer, address.text, found[2]) | {"uri": uri}]}
    except Failure as failure:
        if failure.code is not Code.NOT_FOUND:
            raise
    raise _not_found(peer, uri)


async def contents(peer: Peer, session_id: str, cursor: str | None = None) -> dict[str, str]:
    summary = await reading.summarize(peer.service, peer.caller, InSession(session_id=session_id))
    page = await reading.sequence(peer.service, peer.caller, SequenceQuery(cursor, session_id=summary.session_id))
    text = encode(page if cursor else msgspec.to_builtins(summary) | msgspec.to_builtins(page)).decode()
    return {"uri": PREFIX + summary.session_id, "mimeType": JSON, "text": text}


async def subscribe(peer: Peer, message: Message) -> dict[str, Any]:
    uri, identity = message.given["uri"], peer.caller.identity
    address = address_of(uri)
    # A name may get its session later, but an id that has none never will.
    if address is None or (address.kind == "id" and not await peer.service.catalog.exists(identity, address.text)):
        raise _not_found(peer, uri)
    await peer.watch(uri, await peer.service.feed.backlog.tip(identity.tenant))
    return {}


async def unsubscribe(peer: Peer, message: Message) -> dict[str, Any]:
    await peer.watch(message.given["uri"], None)
    return {}


async def listen(peer: Peer, message: Message) -> None:
    uris = message.given["notifications"].get("resourceSubscriptions") or ()
    if len(uris) > MAX_WATCHED:
        raise too_many_watched()
    tip = await peer.service.feed.backlog.tip(peer.caller.identity.tenant)
    await peer.listen(message.id, {uri: tip for uri in uris if address_of(uri)})


def _not_found(peer: Peer, uri: str) -> ProtocolError:
    code = INVALID_PARAMS if peer.revision == STATELESS else RESOURCE_NOT_FOUND
    return ProtocolError(code, f"Resource not found. A session that exists is at {PREFIX}{{sessionId}}.", {"uri": uri})
