"""A scripted stand-in for the Messages API, which keeps each request that it gets."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOOL = "mcp__plugin_thoughtline_thoughtline__"


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests = []
        self.calls = []
        """The tool calls still to make, as a name and arguments. With none left, it answers in words."""

    def reply(self, request):
        if self.calls and request.get("tools"):
            name, arguments = self.calls.pop(0)
            block = {"type": "tool_use", "id": f"toolu_{len(self.requests)}", "name": TOOL + name, "input": {}}
            return block, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}, "tool_use"
        return {"type": "text", "text": ""}, {"type": "text_delta", "text": "<summary>Some work.</summary>"}, "end_turn"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if not request.get("stream"):
            return self.send_error(404)
        self.server.requests.append(request)
        block, delta, reason = self.server.reply(request)
        usage = {"input_tokens": 10, "output_tokens": 10}
        message = {"id": f"msg_{len(self.server.requests)}", "type": "message", "role": "assistant", "content": []}
        events = {
            "message_start": {"message": message | {"model": request["model"], "usage": usage}},
            "content_block_start": {"index": 0, "content_block": block},
            "content_block_delta": {"index": 0, "delta": delta},
            "content_block_stop": {"index": 0},
            "message_delta": {"delta": {"stop_reason": reason}, "usage": usage},
            "message_stop": {},
        }
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for kind, fields in events.items():
            self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode())
        return None

    def log_message(self, *_):
        pass
