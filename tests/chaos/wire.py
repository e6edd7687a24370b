"""A bare HTTP client. A full one would take more time for each thought than the service under test."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping
from typing import Any

import httptools

BROKEN = (OSError, httptools.HttpParserError)
"""What a request raises when its connection fails or its time is up."""


class Client:
    """One connection of one tenant, opened anew after any break."""

    def __init__(self, port: int, key: str) -> None:
        self.status = self.requests = 0
        self._port = port
        self._key = key
        self._writer: asyncio.StreamWriter | None = None

    async def request(
        self, method: str, path: str, body: Any = None, headers: Mapping[str, str] = {}, timeout: float = 60
    ) -> tuple[int, bytes]:
        self.requests += 1
        async with asyncio.timeout(timeout):
            content = b"".join([chunk async for chunk in self.stream(method, path, body, headers)])
        return self.status, content

    async def stream(
        self, method: str, path: str, body: Any = None, headers: Mapping[str, str] = {}
    ) -> AsyncIterator[bytes]:
        content = b"" if body is None else json.dumps(body).encode()
        fields = {"host": "localhost", "x-api-key": self._key, "content-length": len(content), **headers}
        head = "".join([f"{method} {path} HTTP/1.1\r\n", *(f"{name}: {text}\r\n" for name, text in fields.items())])
        self._chunks: list[bytes] = []
        self._is_complete = self._keeps_alive = False
        self._parser = httptools.HttpResponseParser(self)
        try:
            if self._writer and (self._reader.at_eof() or self._reader.exception()):
                self.close()  # It broke while it was idle.
            if self._writer is None:
                self._reader, self._writer = await asyncio.open_connection("127.0.0.1", self._port)
            self._writer.write(f"{head}\r\n".encode() + content)
            while not self._is_complete:
                if not (data := await self._reader.read(2**16)):
                    raise ConnectionResetError
                self._parser.feed_data(data)
                self.status = self._parser.get_status_code()
                chunks, self._chunks = self._chunks, []
                yield b"".join(chunks)
        finally:
            if not self._keeps_alive:
                self.close()

    def on_body(self, chunk: bytes) -> None:
        self._chunks.append(chunk)

    def on_message_complete(self) -> None:
        self._is_complete, self._keeps_alive = True, self._parser.should_keep_alive()

    def close(self) -> None:
        if self._writer:
            self._writer.close()
            self._writer = None
