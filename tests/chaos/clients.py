"""Writers that try again until they are answered, and subscribers that resume as `EventSource` does."""

import asyncio
import contextlib
import itertools
import json
import time
from collections.abc import AsyncIterator, Mapping
from random import Random
from typing import Any, Literal

from tests.chaos.checker import is_overdue
from tests.chaos.ledger import Answer, Burst, Ledger, Sighting, Span, Stretch, Subscriber
from tests.chaos.stage import key_of
from tests.chaos.wire import BROKEN, Client

Manner = Literal["keyed", "plain", "mcp"]
"""REST with an Idempotency-Key, REST without, or MCP."""

THOUGHTS_A_WRITER = 100
SHARERS = 3
"""Keyed writers share a session. The others have their own, as the rule on retries looks back only 8 thoughts."""
IMPATIENT_SECONDS = 2
"""A keyed writer then tries again, while its first request may still be on its way."""
PAUSE_SECONDS = 0.25
BURST = 4
"""The thoughts of a task that is sent all at once."""

_PASSING_STATUSES = (502, 503, 504, 507)
_PASSING_CODES = ("UNAVAILABLE", "QUOTA_EXCEEDED")


class Surprise(Exception):
    """An error that trying again would not mend."""


class Tenant:
    """The clients of one calm tenant. Each writes `rate` thoughts a second, and leaves out the precaution `without`."""

    def __init__(self, name: str, port: int, ledger: Ledger, rate: float, without: str | None) -> None:
        self.name = name
        self.stopping = asyncio.Event()
        self.followers: set[asyncio.Task[None]] = set()
        self._port = port
        self._ledger = ledger
        self._without = without
        self._numbers = itertools.count()
        self._rate = rate
        self._random = Random(name)

    async def think(self, manner: Manner) -> None:
        """Works through one session after another, each with a subscriber of its own."""
        while not self.stopping.is_set():
            task = f"{self.name} {manner} {next(self._numbers)}"
            with self._noting_surprises(), self._client() as client:
                session = await self._write(client, "keyed", task, None, "opening")
                self.followers.add(asyncio.create_task(self._follow_session(session)))
                sharers = range(SHARERS if manner == "keyed" else 1)
                await asyncio.gather(*(self._write_many(manner, f"{task}/{each}", session) for each in sharers))
                await self._write(client, manner, task, session, "closing", nextThoughtNeeded=False)

    async def think_in_bursts(self, manner: Manner) -> None:
        """Sends each task's thoughts at once and under one name, as a model's parallel tool calls are sent."""
        name = "agent"
        while await self._rest(BURST):
            task, started = f"{self.name} burst {next(self._numbers)}", time.monotonic()
            numbers = self._random.sample(range(1, BURST + 1), BURST)
            sent = await asyncio.gather(*(self._write_beside(manner, task, name, number) for number in numbers))
            resent_first = f"{task}: 1" if manner != "keyed" and sent[numbers.index(1)] > 1 else None
            burst = Burst(Span(started, time.monotonic(), task), manner == "keyed", resent_first)
            self._ledger.bursts.append(burst)
            if resent_first or is_overdue(burst, self._ledger):
                name = task  # Its session may be left open, and would then take in the next task too.

    async def follow_feed(self, *, with_text: bool = False, is_slow: bool = False) -> None:
        """After a reset it reads the sessions again, and follows on from the id that came with them."""
        subscriber = Subscriber(f"the feed of {self.name} ({with_text=}, {is_slow=})", self.name)
        subscriber.stretches.append(Stretch({}))
        self._ledger.subscribers.append(subscriber)
        path, last_id = f"/api/mcp/sse{'?include=thought' if with_text else ''}", "0-0"
        with self._noting_surprises():
            while True:
                async with contextlib.aclosing(self._events(path, last_id, is_slow)) as events:
                    async for event in events:
                        if event["event"] == "reset":
                            break
                        if event["event"] == "thoughtProcessed":
                            text = event.get("thought", "") if with_text else None
                            subscriber.stretches[-1].sightings.append(Sighting(event["sessionId"], event["step"], text))
                self._ledger.counts["resets"] += 1
                counts, last_id = await self._sessions()
                subscriber.stretches.append(Stretch(counts))

    async def stored(self) -> dict[str, list[tuple[int, str]]]:
        found = {}
        with self._client() as client:
            active = await self._ask(client, "GET", "/api/sessions?limit=1000&status=active")
            self._ledger.unfinished.update(each["id"] for each in active["sessions"])
            for session in (await self._sessions())[0]:
                page = await self._ask(client, "GET", f"/api/sessions/{session}/thoughts?limit=1000")
                assert "nextCursor" not in page
                found[session] = [(each["step"], each["thought"]) for each in page["thoughts"]]
        return found

    async def _write_many(self, manner: Manner, writer: str, session: str) -> None:
        with self._noting_surprises(), self._client() as client:
            for index in range(THOUGHTS_A_WRITER):
                if await self._rest(1):
                    await self._write(client, manner, writer, session, str(index))

    async def _rest(self, thoughts: int) -> bool:
        """Pauses before so many thoughts, and returns whether the run goes on."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self.stopping.wait(), self._random.uniform(0, 2 * thoughts / self._rate))
        return not self.stopping.is_set()

    async def _write_beside(self, manner: Manner, task: str, name: str, number: int) -> int:
        """Returns how often the thought was sent."""
        text = f"{task}: {number}"
        body = {"thought": text, "thoughtNumber": number, "totalThoughts": BURST, "nextThoughtNeeded": number < BURST}
        with self._noting_surprises(), self._client() as client:
            result = await self._send(client, manner, "/think", body | {"sessionId": name})
            self._ledger.answers.append(Answer(task, task, text, result["sessionId"], None, time.monotonic()))
        return client.requests

    async def _write(
        self, client: Client, manner: Manner, writer: str, session: str | None, label: str, **fields: Any
    ) -> str:
        text = f"{writer}: {label}"
        body, path = {"thought": text, **fields}, f"/api/sessions/{session}/thoughts" if session else "/api/sessions"
        result = await self._send(client, manner, path, body | ({"sessionId": session} if manner == "mcp" else {}))
        task, step = writer.partition("/")[0], result["thoughtHistoryLength"]
        self._ledger.answers.append(Answer(task, writer, text, result["sessionId"], step, time.monotonic()))
        return result["sessionId"]

    async def _send(self, client: Client, manner: Manner, path: str, body: dict[str, Any]) -> Any:
        if manner == "mcp":
            call = {"name": "sequential_thinking", "arguments": body}
            return await self._ask(
                client, "POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
            )
        if manner == "plain":
            return await self._ask(client, "POST", path, body)
        headers = {} if self._without == "idempotency" else {"idempotency-key": body["thought"]}
        return await self._ask(client, "POST", path, body, headers, IMPATIENT_SECONDS)

    async def _ask(
        self,
        client: Client,
        method: str,
        path: str,
        body: Any = None,
        headers: Mapping[str, str] = {},
        timeout: float = 60,
    ) -> Any:
        for attempt in itertools.count(1):
            started, content = time.monotonic(), b"no answer"
            with contextlib.suppress(*BROKEN):
                status, content = await client.request(method, path, body, headers, timeout)
                if status == 200:
                    result = json.loads(content)
                    if "result" in result:
                        result = json.loads(result["result"]["content"][0]["text"])
                    if "error" not in result:
                        return result
                if status not in _PASSING_STATUSES and not (status == 200 and result.get("code") in _PASSING_CODES):
                    raise Surprise(f"{method} {path} got {status}: {content[:300]!r}")
            self._ledger.refusals.append(
                Span(started, time.monotonic(), f"{self.name}: {method} {path}: {content[:400]!r}")
            )
            await asyncio.sleep(min(PAUSE_SECONDS * attempt, 1))
        return None

    async def _sessions(self) -> tuple[dict[str, int], str]:
        with self._client() as client:
            page = await self._ask(client, "GET", "/api/sessions?limit=1000")
        assert "nextCursor" not in page
        return {each["id"]: each["stepCount"] for each in page["sessions"]}, page["lastEventId"]

    async def _follow_session(self, session: str) -> None:
        subscriber = Subscriber(f"the stream of {session}", self.name, session, [Stretch({})])
        self._ledger.subscribers.append(subscriber)
        with self._noting_surprises():
            async with contextlib.aclosing(self._events(f"/api/sessions/{session}/thoughts/stream")) as events:
                async for event in events:
                    if "step" in event:
                        subscriber.stretches[-1].sightings.append(Sighting(session, event["step"], event["content"]))
                    elif event.get("event") == "reset":
                        self._ledger.counts["resets"] += 1
                        subscriber.stretches.append(Stretch({}))
                    elif event.get("done"):
                        return

    async def _events(self, path: str, last_id: str | None = None, is_slow: bool = False) -> AsyncIterator[Any]:
        while True:
            headers = {"accept": "text/event-stream"} | ({"last-event-id": last_id} if last_id else {})
            pending = b""
            with contextlib.suppress(*BROKEN), self._client() as client:
                async for chunk in client.stream("GET", path, None, headers):
                    if client.status not in (200, *_PASSING_STATUSES):
                        raise Surprise(f"GET {path} got {client.status}: {chunk[:300]!r}")
                    *frames, pending = (pending + chunk).split(b"\n\n")
                    for frame in frames if client.status == 200 else ():
                        fields = dict(line.split(": ", 1) for line in frame.decode().splitlines())
                        last_id = fields.get("id", last_id)
                        if "data" in fields:
                            yield json.loads(fields["data"])
                    if is_slow and not self.stopping.is_set():
                        await asyncio.sleep(1)
            if self._without == "resuming":
                last_id = None
            self._ledger.counts["reconnections"] += 1
            await asyncio.sleep(self._random.uniform(0, 4 * PAUSE_SECONDS))

    def _client(self) -> contextlib.closing[Client]:
        return contextlib.closing(Client(self._port, key_of(self.name)))

    @contextlib.contextmanager
    def _noting_surprises(self) -> Any:
        try:
            yield
        except Surprise as surprise:
            self._ledger.surprises.append(str(surprise))
