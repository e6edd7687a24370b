"""The requests of a load of appends, for each interface. Thoughtline and its baselines get the same ones.

Each function opens `count` sessions with a first thought, and returns a request for each. wrk fills in their
placeholders: `$text`, the thought's `$number`, and a `$serial` that is new for each request.
"""

import uuid
from dataclasses import replace

from benchmarks.rig import messages
from benchmarks.rig.connection import Connection, Request
from benchmarks.rig.texts import thought

TOOL = "sequentialthinking"
NEXT_THOUGHT = {"thought": "$text", "thoughtNumber": "$number", "totalThoughts": 1_000_000, "nextThoughtNeeded": True}
NEW_SESSION = Request("POST", "/api/sessions", NEXT_THOUGHT | {"thoughtNumber": 1})


def rest(connection: Connection, count: int) -> list[Request]:
    sessions = [connection.post("/api/sessions", thought(1))["sessionId"] for _ in range(count)]
    return [Request("POST", f"/api/sessions/{id}/thoughts", NEXT_THOUGHT, connection.headers) for id in sessions]


def mcp_with_sessions(connection: Connection, count: int) -> list[Request]:
    requests = []
    for _ in range(count):
        headers = {**connection.headers, **messages.shake_hands(connection)}
        messages.tool_result(
            connection.send(Request("POST", "/mcp", messages.call(1, TOOL, thought(1)), headers)).json()
        )
        requests.append(Request("POST", "/mcp", messages.call("$serial", TOOL, NEXT_THOUGHT), headers))
    return requests


def mcp_sessionless(connection: Connection, count: int) -> list[Request]:
    requests = []
    for _ in range(count):
        name = str(uuid.uuid4())
        first = messages.sessionless_call(1, TOOL, thought(1) | {"sessionId": name})
        # Like a model, pass back the id in the result. The baselines mint none.
        session = messages.tool_result(connection.send(first).json()).get("sessionId", name)
        request = messages.sessionless_call("$serial", TOOL, NEXT_THOUGHT | {"sessionId": session})
        requests.append(replace(request, headers={**connection.headers, **request.headers}))
    return requests
