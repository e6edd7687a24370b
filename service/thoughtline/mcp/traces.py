"""Tells a request's span about its MCP message. It is a wrapper, so that an untraced request pays nothing for it."""

import msgspec

from thoughtline import tools
from thoughtline.mcp import dispatch
from thoughtline.mcp.messages import Batch, Message
from thoughtline.mcp.peer import Peer
from thoughtline.monitoring.observation import McpCall, current

_NOTIFICATIONS = ("initialized", "cancelled", "progress", "roots/list_changed")
_KNOWN = {"tools/call", *dispatch.METHODS, *(f"notifications/{name}" for name in _NOTIFICATIONS)}


class _Error(msgspec.Struct):
    code: int


class _Answer(msgspec.Struct):
    error: _Error | None = None


async def answer(peer: Peer, sent: Message) -> tuple[int, bytes]:
    """Calls `dispatch.answer`, and records the method, the tool and any error for the span."""
    observation = current.get()
    if observation is None or isinstance(sent, Batch):
        return await dispatch.answer(peer, sent)
    name, meta = sent.params.name, sent.params.meta
    context = {"traceparent": meta.traceparent, "tracestate": meta.tracestate} if meta else {}
    observation.mcp_call = call = McpCall(
        sent.method if sent.method in _KNOWN else "_OTHER",
        name if sent.method == "tools/call" and type(name) is str and name in tools.BY_NAME else None,
        peer.revision,
        str(sent.id) if type(sent.id) is int else None,
        {key: value for key, value in context.items() if type(value) is str},
    )
    status, answered = await dispatch.answer(peer, sent)
    call.revision = peer.revision  # A handshake has only now settled it.
    if answered and (error := msgspec.json.decode(answered, type=_Answer).error):
        observation.rpc_error = error.code
    return status, answered
