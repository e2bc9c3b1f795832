"""A small OpenAI-compatible server on loopback, and a session to ask it about."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd

from qbc_labeling import Session
from qbc_labeling.ledger.voters import saved_votes

CLASSES = {"spam": "unwanted advertising", "not spam": "anything else"}


def truth(row):
    return "spam" if row % 2 else "not spam"


def mail_session(path, rows=24, labelled=()):
    texts = [
        f"{'win a prize' if row % 2 else 'see you at lunch'} number {row}" for row in range(rows)
    ]
    frame = pd.DataFrame({"text": texts, "sender": [f"private{row}" for row in range(rows)]})
    with Session.create(path, frame, show_column=["sender"]) as session:
        session.add_classes(CLASSES)
        for row in labelled:
            session.label(row, truth(row))
    return str(path)


def votes_in(path, name="small"):
    with Session.open(path) as session, session.view.read() as tx:
        return {
            row: None if vote is None else session.classes[vote]
            for row, vote in saved_votes(tx, name).items()
        }


def row_of(request):
    return int(json.loads(request["messages"][-1]["content"])["text"].split()[-1])


def completion(text, finish="stop"):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 50, "completion_tokens": 2}}, {}


def failure(status, message="no", **headers):
    return status, {"error": {"message": message}}, headers


def truthful(request):
    return completion(truth(row_of(request)))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.listings += 1
        self.send(200, {"data": [{"id": "small"}, {"id": "large"}]}, {})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request |= {"path": self.path, "authorization": self.headers["Authorization"]}
        self.server.requests.append(request)
        self.send(*self.server.answer(request))

    def send(self, status, body, headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(data), **headers}
        with suppress(ConnectionError):  # the client was stopped
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """Set its ``answer`` to a function from a request to a status, a body and headers."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.listings, server.answer = [], 0, truthful
        server.host = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
