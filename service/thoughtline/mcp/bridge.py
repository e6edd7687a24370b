"""Passes MCP between standard input and output and a remote Thoughtline.

An editor could call the service directly, but the service cannot see the editor's folder. This process runs in that
folder and sends the repository's scope with each call, so that no project needs a setting of its own.
"""

import asyncio
import base64
import contextlib
import random
from typing import BinaryIO

import httpx2
import msgspec

from thoughtline.mcp import messages, remote_url, revisions
from thoughtline.mcp.jsonrpc import INTERNAL_ERROR, ProtocolError, encode
from thoughtline.mcp.lines import Lines
from thoughtline.mcp.messages import Message

_TIMEOUT = httpx2.Timeout(10, read=120)
_ENDLESS_METHOD = "subscriptions/listen"
_WITHOUT_ID = b'{"jsonrpc":"2.0","id":null,'


class _Result(msgspec.Struct, rename="camel"):
    protocol_version: str


class _Handshake(msgspec.Struct):
    result: _Result


class Bridge:
    def __init__(self, url: str, max_bytes: int, output: BinaryIO) -> None:
        self._url = url
        self._lines = Lines(output, max_bytes, self._forward)
        accept = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
        self._client = httpx2.AsyncClient(headers=accept | remote_url.credentials(), timeout=_TIMEOUT)
        self._session: dict[str, str] = {}
        """The headers that the handshake has settled."""
        self._notifications: asyncio.Task[None] | None = None

    async def serve(self, source: BinaryIO) -> None:
        await self._lines.serve(source, endless=_ENDLESS_METHOD)

    async def _forward(self, sent: Message, line: bytes) -> None:
        try:
            async with self._client.stream("POST", self._url, content=line, headers=self._headers(sent)) as response:
                if response.headers.get("content-type", "").startswith("text/event-stream"):
                    return await self._relay(response, {})
                body = await response.aread()
        except httpx2.HTTPError as error:
            return self._fail(
                sent, f"The service at THOUGHTLINE_URL did not answer ({type(error).__name__}). Try again."
            )
        if not body.startswith((b'{"jsonrpc"', b'[{"jsonrpc"')):
            return self._fail(sent, remote_url.refusal(response.status_code, body))
        if body.startswith(_WITHOUT_ID):
            # The service refused the request before it read the id, but the client waits for an answer that has it.
            body = encode(msgspec.json.decode(body) | {"id": sent.id})
        if sent.method == "initialize" and (token := response.headers.get("mcp-session-id")):
            revision = msgspec.json.decode(body, type=_Handshake).result.protocol_version
            self._session = {"Mcp-Session-Id": token, "MCP-Protocol-Version": revision}
        if sent.method == "resources/subscribe" and self._notifications is None:
            self._notifications = asyncio.create_task(self._follow())
        return self._lines.send(body if sent.id is not None or isinstance(sent, messages.Batch) else b"")

    def _headers(self, sent: Message) -> dict[str, str]:
        if not revisions.is_stateless(meta := sent.params.meta):
            return self._session
        assert meta
        headers = {"MCP-Protocol-Version": str(meta.revision), "Mcp-Method": sent.method}
        if type(name := sent.params.name or sent.given.get("uri")) is str:
            is_plain = name.isascii() and name.isprintable()
            headers["Mcp-Name"] = name.strip() if is_plain else f"=?base64?{base64.b64encode(name.encode()).decode()}?="
        return {name: value for name, value in headers.items() if value.isascii() and value.isprintable()}

    async def _follow(self) -> None:
        """Relays the connection's notifications, and resumes them after a break."""
        resume: dict[str, str] = {}
        while True:
            with contextlib.suppress(httpx2.HTTPError):
                async with self._client.stream("GET", self._url, headers=self._session | resume) as response:
                    await self._relay(response, resume)
            await asyncio.sleep(1 + 2 * random.random())

    async def _relay(self, response: httpx2.Response, resume: dict[str, str]) -> None:
        async for line in response.aiter_lines():
            field, _, value = line.partition(": ")
            if field == "data":
                self._lines.send(value.encode())
            elif field == "id":
                resume["Last-Event-ID"] = value

    def _fail(self, sent: Message, reason: str) -> None:
        if sent.id is not None:
            self._lines.send(ProtocolError(INTERNAL_ERROR, reason).answer(sent.id))
