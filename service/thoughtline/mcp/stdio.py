"""MCP over standard input and output, one message a line."""

import asyncio
import contextlib
import os
from typing import BinaryIO

from msgspec.structs import replace

from thoughtline import tools
from thoughtline.caller import Caller
from thoughtline.errors import Failure
from thoughtline.mcp import dispatch, revisions
from thoughtline.mcp.jsonrpc import INVALID_REQUEST, Id, ProtocolError
from thoughtline.mcp.lines import Lines, cancelled_by
from thoughtline.mcp.messages import Batch, Message
from thoughtline.mcp.peer import Peer, Tools
from thoughtline.mcp.watch import Watch, end_of_listening, listening
from thoughtline.service import Service
from thoughtline.store.feed.events import EventId
from thoughtline.store.mcp.connections import MAX_WATCHED, too_many_watched

HANDSHAKE_SECONDS = 0.2


class Stdio:
    """The process is one connection, in any revision."""

    def __init__(self, service: Service, caller: Caller, listed: Tools, output: BinaryIO) -> None:
        """`caller` has the tenant and the scopes of every call."""
        self.service = service
        self.tenant = caller.identity.tenant
        self.listed = listed
        self.revision = revisions.ASSUMED
        self.client: str | None = None
        self.watched: dict[str, EventId] = {}
        self.watch = Watch(service, caller.identity)
        self.listeners: dict[Id, asyncio.Task[None]] = {}
        self._caller = replace(caller, connection=os.urandom(16).hex(), is_model=True)
        self._lines = Lines(output, service.settings.max_body_bytes, self._answer)
        self.send = self._lines.send
        self._turns = {tool.group: asyncio.Lock() for tool in tools.TOOLS}

    async def serve(self, source: BinaryIO) -> None:
        """Returns once the input has ended and every request has its answer. The store opens meanwhile."""
        background = [asyncio.create_task(job) for job in (self._keep_up(), self._send_updates())]
        try:
            await self._lines.serve(source)
            self.send(*map(end_of_listening, self.listeners))
        finally:
            for task in (*background, *self.listeners.values()):
                task.cancel()

    async def _answer(self, sent: Message, line: bytes) -> None:
        if sent.id is None and (listener := self.listeners.pop(cancelled_by(sent), None)):
            listener.cancel()
        caller = replace(self._caller, client=self.client)
        peer = _Local(self.service, caller, self.revision, self)
        if sent.method == "call_tool":  # One client's documentation gives this name for the method.
            sent.method = "tools/call"
        is_stateless = sent.method == "server/discover" or revisions.is_stateless(sent.params.meta)
        if is_stateless and sent.id is not None and sent.method != "initialize":
            try:
                peer.revision, caller.client = revisions.STATELESS, revisions.check_stateless(sent)
            except ProtocolError as error:
                return self.send(error.answer(sent.id))
        async with self._turn(sent):
            _, answer = await dispatch.answer(peer, sent)
        return self.send(answer)

    def _turn(self, sent: Message) -> contextlib.AbstractAsyncContextManager[None]:
        """Requests take effect in the order of their lines, but a slow cognitive call holds up no thought."""
        if sent.method == "tools/call" and (tool := tools.BY_NAME.get(str(sent.params.name))):
            return self._turns[tool.group]
        if isinstance(sent, Batch) or ((method := dispatch.METHODS.get(sent.method)) and method.needs_store):
            return self._turns["thinking"]
        return contextlib.nullcontext()

    async def _keep_up(self) -> None:
        # Loading the installer of the local store holds the interpreter's lock, so the handshake goes first.
        await asyncio.sleep(HANDSHAKE_SECONDS)
        await asyncio.gather(self.service.keep_up(), self._prepare())

    async def _prepare(self) -> None:
        """A first thought cannot wait for the embedding model, and here it is often the first call of all."""
        if {tool.name for tool in self.listed.values()} & {"sequential_thinking", "think"}:
            with contextlib.suppress(Failure):
                await self.service.store.open()
                identity = await self.service.gate.stdio(self.tenant)
                self.service.related.prepare(identity, self._caller.read_scopes or [self._caller.home_scope])

    async def _send_updates(self) -> None:
        with self.watch:
            while True:
                await self.watch.wait()
                self.send(*self.watch.take())


class _Local(Peer):
    stdio: Stdio

    def tools(self) -> Tools:
        return self.stdio.listed

    async def admit(self, needs_store: bool) -> None:
        # The other requests must not wait for a store that may still be installing.
        if needs_store:
            await self.service.store.open()
            self.caller.identity = await self.service.gate.stdio(self.stdio.tenant)
            await self.service.gate.count(self.caller.identity)

    async def greet(self) -> None:
        self.stdio.revision, self.stdio.client = self.revision, self.caller.client

    async def watch(self, uri: str, since: EventId | None) -> None:
        watched = self.stdio.watched
        if since is None:
            watched.pop(uri, None)
        elif uri in watched or len(watched) < MAX_WATCHED:
            watched[uri] = since
        else:
            raise too_many_watched()
        self.stdio.watch.identity = self.caller.identity  # Only now is it known what stdio may see.
        self.stdio.watch.follow(watched)

    async def listen(self, id: Id, watched: dict[str, EventId]) -> None:
        async def send_all() -> None:
            async with contextlib.aclosing(listening(self.service, self.caller.identity, id, watched)) as sent:
                async for lines in sent:
                    self.stdio.send(*lines)

        if id in self.stdio.listeners:
            raise ProtocolError(INVALID_REQUEST, "A subscription with this id is still open. Use a new id.")
        self.stdio.listeners[id] = asyncio.create_task(send_all())
