"""A proxy on loopback before PostgreSQL, which delays what passes and counts the answers."""

import socket
import threading
import time
from contextlib import suppress
from queue import SimpleQueue

from sqlalchemy import make_url


class Proxy:
    """``url`` leads to the same session. ``latency`` is the seconds added to each round trip."""

    def __init__(self, url, latency=0.0):
        server = make_url(url)
        self._server, self.latency = (server.host, server.port or 5432), latency
        self._listener = socket.create_server(("127.0.0.1", 0))
        here = server.set(host="127.0.0.1", port=self._listener.getsockname()[1])
        plain = here.update_query_dict({"sslmode": "disable", "gssencmode": "disable"})
        self.url = plain.render_as_string(hide_password=False)
        self.statements = self.round_trips = 0
        _in_thread(self._accept)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def take_counts(self):
        """The statements and the round trips since the last call."""
        counts, self.statements, self.round_trips = (self.statements, self.round_trips), 0, 0
        return counts

    def _accept(self):
        with suppress(OSError):
            while True:
                _in_thread(self._serve, self._listener.accept()[0])

    def _serve(self, client):
        with client, socket.create_connection(self._server) as server:
            for end in client, server:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            asking = _in_thread(self._pass, iter(lambda: client.recv(1 << 16), b""), server)
            self._pass(self._answers(server), client)
            asking.join()

    def _answers(self, server):
        """The server ends each statement with a message C, and each round trip with a Z."""
        unread = b""
        while chunk := server.recv(1 << 16):
            unread += chunk
            while len(unread) >= 5 and len(unread) > (size := int.from_bytes(unread[1:5])):
                self.statements += unread[:1] == b"C"
                self.round_trips += unread[:1] == b"Z"
                unread = unread[size + 1 :]
            yield chunk

    def _pass(self, chunks, to):
        under_way = SimpleQueue()

        def deliver():
            with suppress(OSError):
                for due, chunk in iter(under_way.get, None):
                    time.sleep(max(0, due - time.monotonic()))
                    to.sendall(chunk)
                to.shutdown(socket.SHUT_WR)

        delivering = _in_thread(deliver)
        with suppress(OSError):
            for chunk in chunks:
                under_way.put((time.monotonic() + self.latency / 2, chunk))
        under_way.put(None)
        delivering.join()


def _in_thread(run, *arguments):
    thread = threading.Thread(target=run, args=arguments, daemon=True)
    thread.start()
    return thread
