"""Answers a message, whatever its transport and revision."""

import logging
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from thoughtline import tools
from thoughtline.decoding import decode
from thoughtline.errors import Code, Failure
from thoughtline.mcp import completions, jsonrpc, lifecycle, messages, prompts, resources, revisions, sdk
from thoughtline.mcp.jsonrpc import INTERNAL_ERROR, INVALID_PARAMS, METHOD_NOT_FOUND, ProtocolError, encode
from thoughtline.mcp.messages import Batch, Message
from thoughtline.mcp.peer import Peer
from thoughtline.mcp.revisions import ALL, STATELESS, WITH_HANDSHAKE
from thoughtline.monitoring.calls import record_failure
from thoughtline.monitoring.tally import INTERNAL
from thoughtline.thinking.thought import Thought, ThoughtResult

MAX_BATCH = 100
MAX_BATCH_BYTES = 8 * 2**20
"""Of its answers, which are all held until the last is ready."""
FIXED_MS = 300_000
"""How long a client may keep a result that only an upgrade changes."""

_OFFICIAL_TOOL = "sequentialthinking"
_MAY_BE_ANOTHERS = (
    "With no sessionId, this thought joined the latest session of this process, which may be another chat's. "
    "Pass the sessionId of your task with each thought."
)
_STAMP = {"resultType": "complete", "_meta": {revisions.SERVER_KEY: lifecycle.SERVER}}
_TOOL_ANSWER = b'{"jsonrpc":"2.0","id":%b,"result":{"content":[{"type":"text","text":%b}]%b}}'
_STATELESS_TOOL_ANSWER = _TOOL_ANSWER[:-2] + b"," + encode(_STAMP)[1:] + b"}"

log = logging.getLogger(__name__)


class Method(NamedTuple):
    handler: Callable[[Peer, Message], Awaitable[dict[str, Any] | None]]
    """Gives the result, or `None` if it has answered with a stream."""
    revisions: tuple[str, ...] = ALL
    needs_store: bool = False
    ttl_ms: int | None = None
    typed: bool = True
    """Whether the SDK checks the params. The methods that a client waits for as it starts do without."""


METHODS = {
    "initialize": Method(lifecycle.initialize, WITH_HANDSHAKE, typed=False),
    "server/discover": Method(lifecycle.discover, (STATELESS,), ttl_ms=FIXED_MS, typed=False),
    "ping": Method(lifecycle.ping, WITH_HANDSHAKE, typed=False),
    "tools/list": Method(lifecycle.list_tools, ttl_ms=FIXED_MS, typed=False),
    "prompts/list": Method(prompts.list_prompts, ttl_ms=FIXED_MS, typed=False),
    "prompts/get": Method(prompts.get, needs_store=True),
    "completion/complete": Method(completions.complete, needs_store=True),
    "resources/templates/list": Method(resources.list_templates, ttl_ms=FIXED_MS, typed=False),
    "resources/list": Method(resources.list_sessions, needs_store=True, ttl_ms=0, typed=False),
    "resources/read": Method(resources.read, needs_store=True, ttl_ms=0),
    "resources/subscribe": Method(resources.subscribe, WITH_HANDSHAKE, needs_store=True),
    "resources/unsubscribe": Method(resources.unsubscribe, WITH_HANDSHAKE, needs_store=True),
    "subscriptions/listen": Method(resources.listen, (STATELESS,), needs_store=True),
}


async def answer(peer: Peer, sent: Message) -> tuple[int, bytes]:
    """The HTTP status and the answer, which is empty if none is due."""
    if sent.id is None:
        return await _answer_batch(peer, sent.members) if isinstance(sent, Batch) else await _accept(peer)
    try:
        if sent.method != "tools/call":
            return 200, await _run(peer, sent)

        # The hot path, so its answer is put together from bytes.
        name, arguments = sent.params.name, sent.params.arguments
        is_stateless = peer.revision == STATELESS
        tool = tools.BY_NAME.get(name) if type(name) is str else None
        if tool is None:
            await peer.admit(False)
            raise ProtocolError(INVALID_PARAMS, f"There is no such tool. Choose from: {', '.join(peer.tools())}.")
        try:
            await peer.admit(True)
            if type(arguments) is Failure:
                raise arguments
            result = await tool.call(peer.service, peer.caller, arguments)
            if is_stateless and peer.caller.connection:
                _warn_of_other_chats(arguments, result)
            text = encode(result)
            # Some clients show a model both copies, so only the official server's callers, who expect it, get two.
            more = b',"structuredContent":' + text if name == _OFFICIAL_TOOL else b""
        except Failure as failure:
            record_failure(failure.code)
            text, more = encode(tool.explain(failure, peer.caller)), b',"isError":true'
        form = _STATELESS_TOOL_ANSWER if is_stateless else _TOOL_ANSWER
        return 200, form % (encode(sent.id), encode(text.decode()), more)
    except ProtocolError as error:
        return error.status, error.answer(sent.id)
    except Failure as failure:
        record_failure(failure.code)
        return 200, ProtocolError.of(failure).answer(sent.id)
    except Exception:
        record_failure(INTERNAL)
        log.exception("An MCP request failed")
        return 200, ProtocolError(INTERNAL_ERROR, "The service failed. Its log has the cause.").answer(sent.id)


async def _accept(peer: Peer, error: ProtocolError | None = None) -> tuple[int, bytes]:
    """Counts a notification, or a message that is refused with `error`, against the rate limit."""
    try:
        await peer.admit(False)
    except Failure as failure:
        if failure.code is Code.RATE_LIMITED:
            record_failure(failure.code)
            return 429, ProtocolError.of(failure).answer(error.id if error else None)
    return (error.status, error.answer()) if error else (202, b"")


def _warn_of_other_chats(arguments: Any, result: object) -> None:
    """In the stateless revision a stdio process is no conversation: a client may send several chats through it."""
    if isinstance(result, ThoughtResult) and result.thought_history_length > 1:
        thought = arguments if isinstance(arguments, Thought) else decode(Thought, arguments)
        if not thought.session_id:
            result.warnings = [*result.warnings, _MAY_BE_ANOTHERS]


async def _run(peer: Peer, message: Message) -> bytes:
    method = METHODS.get(message.method)
    await peer.admit(method is not None and method.needs_store)
    if method is None or peer.revision not in method.revisions:
        known = ", ".join(["tools/call", *(name for name, each in METHODS.items() if peer.revision in each.revisions)])
        status = 404 if peer.revision == STATELESS else 200
        raise ProtocolError(METHOD_NOT_FOUND, f"Method not found. Choose from: {known}.", status=status)
    if method.typed:
        await sdk.check_params(message, peer.revision)
    result = await method.handler(peer, message)
    if result is None:
        return b""
    if peer.revision == STATELESS:
        result |= _STAMP if method.ttl_ms is None else {**_STAMP, "ttlMs": method.ttl_ms, "cacheScope": "private"}
    return encode({"jsonrpc": "2.0", "id": message.id, "result": result})


async def _answer_batch(peer: Peer, batch: list[Any]) -> tuple[int, bytes]:
    if peer.revision not in revisions.WITH_BATCHES:
        return await _accept(peer, jsonrpc.invalid(f"MCP {peer.revision} has no batches. Send one message at a time."))
    if not 1 <= len(batch) <= MAX_BATCH:
        return await _accept(peer, jsonrpc.invalid(f"A batch must hold 1 to {MAX_BATCH} messages."))
    answers, size = [], 0
    # One after the other, so that thoughts are stored in the order in which they were sent.
    for value in batch:
        try:
            message = messages.read(value)
            if message.method == "initialize":
                raise jsonrpc.invalid("initialize cannot be part of a batch.", message.id)
            if size > MAX_BATCH_BYTES and message.id is not None:
                text = f"Not run: this batch's answers are over {MAX_BATCH_BYTES} bytes. Send the message by itself."
                raise jsonrpc.invalid(text, message.id)
            _, answered = await answer(peer, message)
            answers.append(answered)
            size += len(answered)
        except ProtocolError as error:
            answers.append((await _accept(peer, error))[1])
    return (200, b"[%b]" % b",".join(filter(None, answers))) if any(answers) else (202, b"")
