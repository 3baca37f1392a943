"""Saved outputs that only a judge can grade."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from goldengit import open_dataset


class LikesSorry(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][-1]["content"]
        said = json.dumps({"answer": "yes" if "Sorry" in asked else "no"})
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": said}}]}).encode())


@pytest.fixture
def judged(repo, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for id in "abc":
        repo.item(id, must_include=None, rubric="Apologises")
    with ThreadingHTTPServer(("127.0.0.1", 0), LikesSorry) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        repo.configure(judge={"base_url": f"http://127.0.0.1:{server.server_port}/v1", "model": "small"})
        yield open_dataset(path=repo.root)
        server.shutdown()


def test_outputs_pair_with_a_live_run_and_foreign_verdicts_do_not(judged, record, verdicts):
    live = judged.run(lambda request: "Sorry")
    outputs = record("id,output,error\na,Sorry,\nb,No,\nc,,Timeout")
    assert verdicts(outputs) == {"a": "pass", "b": "fail", "c": "error"}
    assert outputs.pins["grader"] == live.pins["grader"]
    assert judged.compare(live, outputs).as_json()["lost"] == ["b", "c"]
    foreign = judged.compare(live, record("id,verdict\na,pass\nb,pass\nc,fail"))
    assert (foreign.verdict, foreign.shift.paired) == ("inconclusive", 0)
