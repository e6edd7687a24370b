"""What a client asks as it starts: who the server is, how to use it, and which tools it has."""

from functools import cache
from typing import Any

from thoughtline import __version__
from thoughtline.mcp import revisions
from thoughtline.mcp.jsonrpc import INVALID_PARAMS, ProtocolError
from thoughtline.mcp.messages import Message
from thoughtline.mcp.peer import Peer
from thoughtline.tools import TITLES
from thoughtline.tools.schema import input_schema
from thoughtline.tools.tool import Tool

SERVER = {"name": "thoughtline", "version": __version__}

# No list ever announces a change: two are fixed, and that of sessions changes with every thought.
CAPABILITIES = {"tools": {}, "prompts": {}, "resources": {"subscribe": True}, "completions": {}}

# A tool, and the advice that holds if it is listed. Clients that load tools on demand show a model only this.
_ADVICE = {
    "sequential_thinking": (
        "Use {} to work through a hard problem in steps that are kept. One session holds one task: "
        "pass back its sessionId within the task, and leave it out for a new one."
    ),
    "list_thinking_sessions": "To pick up earlier work, find its session with {}.",
    "remember": "Keep what should outlast this chat with {}.",
    "recall": "Look for what earlier chats learned with {}.",
    "analyze_reasoning": "Check reasoning that matters with {}.",
}


async def initialize(peer: Peer, message: Message) -> dict[str, Any]:
    introduction = _introduction(peer)
    peer.revision = revisions.negotiate(message.given.get("protocolVersion"))
    peer.caller.client = revisions.client_name(message.given.get("clientInfo"))
    await peer.greet()
    return {"protocolVersion": peer.revision, "serverInfo": SERVER, **introduction}


async def discover(peer: Peer, message: Message) -> dict[str, Any]:
    return {"supportedVersions": revisions.ALL, **_introduction(peer)}


async def ping(peer: Peer, message: Message) -> dict[str, Any]:
    return {}


async def list_tools(peer: Peer, message: Message) -> dict[str, Any]:
    return only_page(message, tools=[_describe(name, tool) for name, tool in peer.tools().items()])


def only_page(message: Message, **result: object) -> dict[str, Any]:
    if message.given.get("cursor"):
        raise ProtocolError(INVALID_PARAMS, "This list has one page. Leave cursor out.")
    return result


def _introduction(peer: Peer) -> dict[str, Any]:
    advice = " ".join(_ADVICE[tool.name].format(name) for name, tool in peer.tools().items() if tool.name in _ADVICE)
    return {"capabilities": CAPABILITIES} | ({"instructions": advice} if advice else {})


@cache
def _describe(name: str, tool: Tool[Any, Any]) -> dict[str, Any]:
    # A hint is left out where the specification's default is true of the tool, since each one costs tokens.
    hints = {"readOnlyHint": True} if tool.read_only else {"idempotentHint": True} if tool.idempotent else {}
    return {
        "name": name,
        "title": TITLES[tool.name],
        "description": tool.description,
        "inputSchema": input_schema(tool.arguments),
        "annotations": {**hints, "destructiveHint": tool.destructive, "openWorldHint": False},
    }
