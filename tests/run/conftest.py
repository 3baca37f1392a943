"""A loopback server that behaves as each test tells it to."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@dataclass
class Heard:
    path: str
    headers: dict
    body: object
    handler: BaseHTTPRequestHandler

    def reply(self, content, status=200, **headers):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        usual = {"Content_Type": "text/plain" if isinstance(content, bytes) else "application/json"}
        self.handler.send_response(status)
        for name, value in (usual | {"Content_Length": len(body)} | headers).items():
            self.handler.send_header(name.replace("_", "-"), str(value))
        self.handler.end_headers()
        self.handler.wfile.write(body)

    def chat(self, content, **message):
        self.reply({"choices": [{"message": {"role": "assistant", "content": content, **message}}]})


@dataclass
class Server:
    url: str
    heard: list


@pytest.fixture
def serve(monkeypatch):
    """Starts a server around `answer(heard)`. If that sends no reply, the connection is dropped."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    servers = []

    def start(answer):
        heard = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
                request = Heard(self.path, {k.lower(): v for k, v in self.headers.items()}, body, self)
                heard.append(request)
                with suppress(ConnectionError):
                    answer(request)

            do_GET = do_POST

            def log_message(self, *_):
                pass

        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return Server(f"http://127.0.0.1:{server.server_port}", heard)

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr("goldengit.store.retries.FIRST_WAIT", 0.001)


@pytest.fixture
def score(repo):
    """Runs the set through the library, and gives each item's first trial."""
    from goldengit.evaluate.runner import RunOptions, run

    def score(target=None, **options):
        made = run(repo.workspace, RunOptions(target, **options))
        return {id: result.trials[0] for id, result in made.results.items()}

    return score


@pytest.fixture
def stored(repo):
    """All that the runs have written."""
    return lambda: "".join(f.read_text("utf-8") for f in (repo.folder / "runs").rglob("*") if f.is_file())
