"""Records a store of today's format, plain and encrypted, with what the service answered about it.

When `schema.FORMAT` rises, run `python -m tests.store.formats.make`. Never record a released format again: its files
stand for the stores that users have.
"""

import base64
import json
import subprocess
from pathlib import Path
from typing import Any

import redis

from tests.harness.api import Api, ok
from tests.harness.mcp import Http, Sse
from tests.harness.programs import THOUGHTLINE
from tests.harness.servers import Node, Redis
from thoughtline.settings import Settings
from thoughtline.store.schema import FORMAT

FOLDER = Path(__file__).parent
_LIMITS = {"THOUGHTLINE_SESSION_TTL": str(100 * 365 * 86_400), "THOUGHTLINE_TENANT_BYTES": str(2**30)}
SETTINGS = {
    "plain": _LIMITS,
    "encrypted": _LIMITS | {"THOUGHTLINE_ENCRYPTION_KEYS": base64.b64encode(bytes(range(32))).decode()},
}
# For each type, the command that reads a key and the one that writes it. DUMP's bytes would tie it to one engine.
_COMMANDS = {
    "string": ("GET", "SET"),
    "hash": ("HGETALL", "HSET"),
    "set": ("SMEMBERS", "SADD"),
    "list": ("LRANGE 0 -1", "RPUSH"),
    "zset": ("ZRANGE 0 -1 WITHSCORES", "ZADD"),
    "stream": ("XRANGE - +", "XADD"),
}
_THOUGHTS = (
    {"thought": "Why is the report slow? Naïve joins, 遅い 🐢"},
    {"thought": "I realize that 12 * 12 = 154 rows are read."},
    {"thought": "It is 144.", "revisesThought": 2, "needsMoreThoughts": True},
    {"thought": "Maybe a cache.", "branchFromThought": 1, "branchId": "cache"},
    {"thought": "Therefore an index.", "thoughtNumber": 9},
)


def record(settings: dict[str, str]) -> dict[str, Any]:
    with_vectors = {"THOUGHTLINE_EMBEDDING_MODEL": Settings().embedding_model}
    with Redis() as server, Node(server.url, **settings, **with_vectors) as node:

        def command(*arguments: str) -> str:
            return subprocess.check_output([THOUGHTLINE, *arguments], env=node.env, text=True).strip()

        key = command("keys", "create", "acme", "--name", "planner", "--person", "author", "--expires", "90y")
        command("tenants", "set", "acme", "--max-branches", "7")
        with Api(node.url, key) as api:
            requests = _fill(api)
            watcher, ended = Http(api).shake_hands(), Http(api).shake_hands()
            watcher.think("On a connection.", 1)
            watcher.result("resources/subscribe", uri="thoughtline://sessions/report")
            api.delete("/mcp", headers=ended.headers).raise_for_status()
            for client in (watcher, ended):
                requests.append(
                    ["POST", "/mcp", client.headers, client.message("tools/call", name="get_thought_sequence")]
                )
            with Sse(api).connect(api) as legacy:
                legacy.shake_hands()
            legacy.post(legacy.message("ping"))  # With the stream gone, its answer waits in Redis.
            tip = ok(api.get("/api/sessions"))["lastEventId"]
            with api.events("/api/mcp/sse", "0-0", include="thought") as feed:
                events = feed.take(int(tip.partition("-")[0]))
            answers = [[request, answer(api, *request)] for request in requests]
            return {"key": key, "answers": answers, "events": events, "commands": _dump(server)}


def answer(api: Api, method: str, path: str, headers: dict[str, str], body: Any) -> list[Any]:
    """The status and the JSON, without the parts that depend on the time of the request."""
    response = api.request(method, path, headers=headers, json=body)
    result = response.json()
    for name in ("metadata", "requestsThisMinute", "openStreams"):
        result.pop(name, None)
    if path == "/api/scopes":  # Since format 2, it also lists the scopes that hold only sessions.
        result["scopes"] = [each for each in result["scopes"] if each["bytes"]]
    if path == "/mcp" and "result" in result:
        result = json.loads(result["result"]["content"][0]["text"])
    return [response.status_code, result]


def restore(server: Redis, commands: list[list[str]]) -> None:
    with server.client() as client:
        for command in commands:
            client.execute_command(command[0], *(part.encode("latin-1") for part in command[1:]))


def _fill(api: Api) -> list[list[Any]]:
    """Stores every kind of value, and returns requests that read them."""
    session = api.start(sessionId="report", **_THOUGHTS[0])
    for thought in _THOUGHTS[1:]:
        api.add(session, **thought)
    api.tool("switch_thinking_branch", sessionId=session, branchName="cache")
    finished = api.start("A short task.", title="Short", labels={"run": 7})
    ok(api.patch(f"/api/sessions/{finished}", json={"shared": True}))
    ok(api.post("/api/sessions?scope=shop", json={"thought": "In another project."}))
    api.tool("complete_thinking_session", sessionId=finished, finalConclusion="Done.")
    ok(api.delete(f"/api/sessions/{api.start('Deleted.')}"))
    context = {"session_id": "notes", "domain": "databases"}
    outdated = api.tool("remember", content="Indexes slow reads.", context=context)["content"]["memory_id"]
    fact = {"content": "Indexes speed up reads.", "type": "semantic", "importance": 0.9, "shared": True}
    api.tool("remember", **fact, replaces=outdated, context=context)
    forgotten = api.tool("remember", content="Forgotten.", context=context)["content"]["memory_id"]
    api.tool("forget", memory_id=forgotten, context=context)
    memory = {"content": "The report took an hour.", "emotional_tags": ["worry"], "context": context}
    repeats = [
        ["POST", f"/api/sessions/{session}/thoughts", {"idempotency-key": "a"}, {"thought": "Once only."}],
        ["POST", "/api/tools/remember", {"idempotency-key": "b"}, memory],
    ]
    for request in repeats:
        answer(api, *request)
    reads = [
        "sessions",
        "sessions?q=cache",
        "sessions?label=run:7",
        "sessions?scope=shop",
        "sessions/report",
        f"sessions/{finished}",
        "scopes",
        "scopes/notes",
        "usage",
    ]
    reads += [
        f"sessions/{session}/thoughts",
        f"sessions/{session}/thoughts?branch=cache",
        f"sessions/{finished}/thoughts",
    ]
    retry = ["POST", f"/api/sessions/{session}/thoughts", {}, _THOUGHTS[-1]]
    return [*(["GET", f"/api/{path}", {}, None] for path in reads), *repeats, retry]


def _dump(server: Redis) -> list[list[str]]:
    """Commands that make every key again. Each byte is the character of its number."""
    connection, commands = redis.Connection("127.0.0.1", server.port, protocol=2), []

    def ask(*command: Any) -> Any:
        connection.send_command(*command)
        return connection.read_response()

    for key in sorted(ask("KEYS", "*")):
        read, write = _COMMANDS[kind := ask("TYPE", key).decode()]
        value = ask(read.split()[0], key, *read.split()[1:])
        rows = [[id, *fields] for id, fields in value] if kind == "stream" else [[value] if kind == "string" else value]
        commands += [[write.encode(), key, *(row[::-1] if kind == "zset" else row)] for row in rows]
        if (seconds := ask("TTL", key)) > 0:
            commands.append([b"EXPIRE", key, b"%d" % seconds])
    connection.disconnect()
    return [[part.decode("latin-1") for part in command] for command in commands]


def _text(fixture: dict[str, Any]) -> str:
    """JSON with a line for each answer, event and command."""

    def lines(value: Any) -> str:
        return "[\n" + ",\n".join(map(json.dumps, value)) + "\n]" if isinstance(value, list) else json.dumps(value)

    return "{\n" + ",\n".join(f'"{name}": {lines(value)}' for name, value in fixture.items()) + "\n}\n"


if __name__ == "__main__":
    for name, settings in SETTINGS.items():
        text = _text(record(settings))
        with (FOLDER / f"{FORMAT}-{name}.json").open("x") as file:
            file.write(text)
