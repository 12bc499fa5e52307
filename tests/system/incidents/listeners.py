# SPDX-License-Identifier: BSD-2-Clause
"""A webhook and a mail server on loopback, which keep what they are sent."""
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from socketserver import StreamRequestHandler, ThreadingTCPServer


@contextmanager
def serving(scheme, handler):
    with ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.daemon_threads = True
        server.received = []
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield f"{scheme}://127.0.0.1:{server.server_address[1]}/", server.received
        finally:
            server.shutdown()


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        assert self.headers["Content-Type"] == "application/json"
        self.server.received.append(
            json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(204)
        self.end_headers()


class Smtp(StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.startswith(b"RCPT TO:"):
                recipient = line[8:].decode().strip()
            elif line == b"DATA\r\n":
                self.wfile.write(b"354 go on\r\n")
                self.server.received.append(
                    (recipient, b"".join(iter(self.rfile.readline, b".\r\n"))))
            self.wfile.write(b"250 ok\r\n")


def webhook():
    """Gives its URL, and a list of the JSON that it is posted."""
    return serving("http", Webhook)


def mail_server():
    """Gives its URL, and a list of each mail's recipient and bytes."""
    return serving("smtp", Smtp)
