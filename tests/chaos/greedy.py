"""A tenant that asks for more than its quota and its rate limit allow. It may be refused, but nobody else may be."""

import asyncio
import contextlib
import json
from random import Random
from typing import Any

from tests.chaos.ledger import Ledger
from tests.chaos.stage import GREEDY, key_of
from tests.chaos.wire import BROKEN, Client

AT_ONCE = 40
PAUSE_SECONDS = 4
_TEXT = "The report is slow because the planner scans the whole table of orders. " * 400
_EXPECTED = (200, 404, 429, 502, 503, 504, 507)


class Greedy:
    def __init__(self, port: int, ledger: Ledger) -> None:
        self._port = port
        self._ledger = ledger
        self._random = Random(GREEDY)
        self._sessions = ["none-yet"]

    async def grab(self) -> None:
        """Sends one wave of large calls after another, until it is cancelled."""
        while True:
            await asyncio.gather(*(self._call(*self._wish()) for _ in range(AT_ONCE)))
            await asyncio.sleep(PAUSE_SECONDS)

    def _wish(self) -> tuple[str, str, Any]:
        session, text = self._random.choice(self._sessions), f"{self._random.random()} {_TEXT}"
        return self._random.choice(
            [
                ("POST", "/api/sessions", {"thought": text}),
                ("POST", f"/api/sessions/{session}/thoughts", {"thought": text}),
                ("POST", f"/api/sessions/{session}/thoughts", {"thought": text}),
                ("POST", "/api/tools/remember", {"content": text[:500]}),
                ("GET", f"/api/sessions/{session}/export?format=markdown", None),
                ("GET", "/api/sessions?q=planner+index", None),
                ("DELETE", f"/api/sessions/{self._sessions[0]}", None),
            ]
        )

    async def _call(self, method: str, path: str, body: Any) -> None:
        with contextlib.suppress(*BROKEN), contextlib.closing(Client(self._port, key_of(GREEDY))) as client:
            status, content = await client.request(method, path, body, timeout=10)
            if status not in _EXPECTED:
                self._ledger.surprises.append(f"{GREEDY}: {method} {path} got {status}: {content[:300]!r}")
            self._ledger.counts["greedy calls refused"] += status in (429, 507)
            if (status, path) == (200, "/api/sessions"):
                self._sessions.append(json.loads(content)["sessionId"])
            elif (
                method == "DELETE" and status in (200, 404) and self._sessions[1:] and path.endswith(self._sessions[0])
            ):
                del self._sessions[0]
