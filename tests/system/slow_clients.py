# SPDX-License-Identifier: BSD-2-Clause
"""Slow HTTP clients, for a test's own server: anything that has connect()."""
import re
import select
from http.client import HTTPResponse, IncompleteRead
from pathlib import Path


def send(server, path, version="1.1"):
    """Returns the socket, without waiting for an answer."""
    client = server.connect()
    client.sendall(f"GET {path} HTTP/{version}\r\nHost: localhost\r\n\r\n".encode())
    return client


def response_on(client):
    """Reads the headers, and no further. The response takes over the socket."""
    with client:
        response = HTTPResponse(client)
    response.begin()
    return response


def ask(server, path, version="1.1"):
    response = response_on(send(server, path, version))
    assert response.status == 200, response.read()
    return response


def drip(server):
    """A client in the middle of its request."""
    client = server.connect()
    client.sendall(b"GET / HTTP/1.1\r\nX: ")
    return client


def is_closed(client):
    events = select.poll()
    events.register(client, select.POLLRDHUP)
    return bool(events.poll(0))


def is_whole(response):
    """Reads the rest. Whether the client takes it for a whole answer."""
    try:
        response.read()
    except (ConnectionError, IncompleteRead):
        return False
    return True


def memory_of(pid, field):
    """In bytes."""
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) << 10
