"""A receiver of webhooks on a free loopback port."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# With these settings, a service sends webhooks to this machine and nowhere else.
LOOPBACK_ONLY = {"OFFBALL_WEBHOOK_NETWORKS": "127.0.0.1/32", "OFFBALL_WEBHOOK_PUBLIC": "false"}


@dataclass(frozen=True)
class Received:
    path: str
    headers: dict
    body: bytes

    @property
    def id(self):
        return self.headers["webhook-id"]

    @property
    def event(self):
        return json.loads(self.body)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        length = int(self.headers["content-length"])
        body = self.rfile.read(length)
        if len(body) < length:  # The sender was killed.
            return
        request = Received(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        self.server.requests.append(request)
        status = self.server.answer(request)
        with suppress(OSError):
            self.send_response(status)
            for name, value in self.server.headers.items():
                self.send_header(name, value)
            self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def receiver(answer=lambda request: 204, headers=None, tls=None):
    """Yield a server with its `url`, `port` and `requests`. `answer` gives each one's status."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.answer = answer
        server.headers = headers or {}
        server.requests = []
        server.port = server.server_address[1]
        server.url = f"http://127.0.0.1:{server.port}/hook"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
