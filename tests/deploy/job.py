"""What every way of deploying the service must be able to do."""

import json

from tests.harness.api import Api

KEY = "a-key-for-the-deploy-tests"
STEPS = ["Why is the build slow?", "Perhaps the cache is cold.", "Therefore warm it."]


def client(url, key=KEY):
    return Api(url, key)


def think(caller, thought, session=None):
    """Stores a thought over MCP, and returns its session's id."""
    call = {"name": "sequential_thinking", "arguments": {"thought": thought, "sessionId": session}}
    answer = caller.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    result = answer.raise_for_status().json()["result"]
    assert not result.get("isError"), result
    return json.loads(result["content"][0]["text"])["sessionId"]


def read(caller, session):
    return [entry["thought"] for entry in caller.thoughts(session)]


def think_it_through(url, key=KEY):
    """Stores `STEPS`, checks that only the key reads them back, and returns the session's id."""
    session = None
    with client(url, key) as caller:
        for step in STEPS:
            session = think(caller, step, session)
        assert read(caller, session) == STEPS
    with Api(url) as stranger:
        assert stranger.get(f"/api/sessions/{session}/thoughts").status_code == 401
    return session
