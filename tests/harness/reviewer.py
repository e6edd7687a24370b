"""A scripted server of the chat completions API on loopback, which stands in for a reviewer model."""

import contextlib
import json
import threading
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

Reply = tuple[int, object]
"""A status and a body, which is sent as JSON unless it is bytes."""


@dataclass(frozen=True)
class Asked:
    path: str
    authorization: str | None
    body: dict[str, Any]

    @property
    def steps(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.body["messages"][-1]["content"].split("\n") if line]


def says(content: object, finish_reason: str = "stop", **message: object) -> Reply:
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 700, "completion_tokens": 40}}


def finds(*findings: object) -> Reply:
    return says(json.dumps({"findings": findings}))


def error(status: int, message: str, **fields: object) -> Reply:
    return status, {"error": {"message": message, **fields}}


class ScriptedReviewer(ThreadingHTTPServer):
    """Answers with `script`, a reply or a function of the request, once `may_answer` is set."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.may_answer = threading.Event()
        self.reset()

    def reset(self) -> None:
        self.script: Reply | Callable[[Asked], Reply] = finds()
        self.asked: list[Asked] = []
        self.may_answer.set()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.may_answer.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedReviewer

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        asked, script = Asked(self.path, self.headers["authorization"], body), self.server.script
        self.server.asked.append(asked)
        self.server.may_answer.wait(120)
        status, answer = script(asked) if callable(script) else script
        payload = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            self.send_header("content-length", str(len(payload)))
            self.end_headers()
            self.wfile.write(payload)

    def log_message(self, *_: object) -> None:
        pass
