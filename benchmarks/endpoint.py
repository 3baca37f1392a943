"""A stand-in for a hosted model, on loopback: it takes a while, and turns away what is beyond its limit."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

SECONDS, AT_ONCE = 0.5, 32
ANSWER = "A renewal can be refunded for 30 days."


class Endpoint(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.places = threading.Semaphore(AT_ONCE)
        self.statuses: list[int] = []
        self.verdicts: list[object] = []
        """The requests that the model `judge` has answered."""


class _Handler(BaseHTTPRequestHandler):
    server: Endpoint
    protocol_version, wbufsize = "HTTP/1.1", -1

    def do_POST(self) -> None:
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if is_taken := self.server.places.acquire(blocking=False):
            time.sleep(SECONDS)
            self.server.places.release()
        reply = self._reply(asked) if is_taken else {"error": {"message": "Too many requests"}}
        body, status = json.dumps(reply).encode(), 200 if is_taken else 429
        self.server.statuses.append(status)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def _reply(self, asked: dict[str, Any]) -> dict[str, object]:
        if (model := asked.get("model")) is None:
            return {"output": ANSWER}
        message: dict[str, object] = {"role": "assistant", "content": ANSWER}
        if model == "judge":
            self.server.verdicts.append(asked)
            answer = "yes" if ANSWER in json.dumps(asked) else "no"
            message["content"] = json.dumps({"reason": "So it reads.", "answer": answer})
        for tool in asked.get("tools", ())[:1]:  # pydantic-evals takes a verdict as a call of its tool.
            arguments = '{"reason": "It does.", "pass": true, "score": 1}'
            call = {"name": tool["function"]["name"], "arguments": arguments}
            message["tool_calls"] = [{"id": "1", "type": "function", "function": call}]
        choice = {"index": 0, "finish_reason": "stop", "message": message}
        usage = {"prompt_tokens": 20, "completion_tokens": 10, "total_tokens": 30}
        about = {"id": "1", "object": "chat.completion", "created": 0, "model": model}
        return {**about, "choices": [choice], "usage": usage}

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def serving() -> Iterator[Endpoint]:
    with Endpoint() as endpoint:
        threading.Thread(target=endpoint.serve_forever, daemon=True).start()
        try:
            yield endpoint
        finally:
            endpoint.shutdown()
