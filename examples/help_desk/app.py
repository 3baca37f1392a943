"""A small help desk over HTTP, with request and reply shapes of its own. It knows nothing of goldengit.

python3 app.py [PORT]

POST /chat takes {"message": TEXT, "session": ID}, and answers
{"answer": {"text": TEXT}, "docs": [{"slug": NAME}], "session": ID}.
With "stream": true, the same comes as server-sent events.
"""

import json
import re
import sys
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PAGES = {
    "refunds": ({"refund", "return", "money"}, "You can return an order within 30 days."),
    "shipping": ({"ship", "shipping", "delivery"}, "Delivery takes 3 working days."),
    "seats": ({"seats", "team"}, "The Team plan has 16 seats."),
}
TOPICS = {}
"""What each session last asked about, for a follow-up question."""


def answer(message, session):
    words = set(re.findall(r"\w+", message.lower()))
    slug = next((slug for slug, (keys, _) in PAGES.items() if keys & words), TOPICS.get(session))
    TOPICS[session] = slug
    return (PAGES[slug][1], [{"slug": slug}]) if slug else ("I have no page about that.", [])


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != "/chat" or not isinstance(asked.get("message"), str):
            self.send_error(400, "post a message to /chat")
            return
        session = asked.get("session") or uuid.uuid4().hex
        text, docs = answer(asked["message"], session)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if asked.get("stream") else "application/json")
        self.end_headers()
        if asked.get("stream"):
            words = [{"answer": {"text": word}} for word in re.findall(r"\S+\s*", text)]
            for event in [{"session": session}, *words, {"docs": docs}]:
                self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())
        else:
            self.wfile.write(
                json.dumps({"answer": {"text": text}, "docs": docs, "session": session}).encode()
            )

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8000), Handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
