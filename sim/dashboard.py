# SPDX-License-Identifier: BSD-2-Clause
"""`ibpm serve` on a free loopback port."""
import json
import signal
import socket
import subprocess
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPMessage
from pathlib import Path
from typing import Any, NamedTuple, Optional
from urllib.parse import urlencode, urlsplit

from .installation import SANITIZER_ENVIRONMENT, Installation, require_no_sanitizer_report
from .process import PATH, PATIENCE, HarnessError, read_text, spawn


class Reply(NamedTuple):
    status: int
    headers: HTTPMessage
    text: str


class Dashboard:
    """Starts at once. Its messages go to a file in `folder`."""

    def __init__(self, installation: Installation, database: Path, folder: Path, *words: str,
                 **options: Any) -> None:
        self._messages = folder / "serve.err"
        with self._messages.open("wb") as messages:
            self._process = spawn(
                [installation.command, "serve", "--db", database, "--listen", "127.0.0.1:0",
                 *words], env={"PATH": PATH, **SANITIZER_ENVIRONMENT}, cwd=folder,
                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=messages, **options)
        self.pid = self._process.pid
        assert self._process.stdout
        greeting = self._process.stdout.readline().decode()
        if not greeting:
            self.__exit__()
        self.address = greeting.split()[-1]

    def __enter__(self) -> "Dashboard":
        return self

    def __exit__(self, *_: object) -> None:
        with self._process:
            self._process.terminate()
            self.resume()
        require_no_sanitizer_report(read_text(self._messages))
        if self._process.returncode != 0:
            raise HarnessError(f"ibpm serve ended with {self._process.returncode}:\n"
                               + read_text(self._messages))

    def pause(self) -> None:
        """The server hangs: it takes connections, and answers none."""
        self._process.send_signal(signal.SIGSTOP)

    def resume(self) -> None:
        self._process.send_signal(signal.SIGCONT)

    def workers(self) -> list[int]:
        """The processes that run its queries."""
        found = []
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                state, parent = stat.read_bytes().rpartition(b")")[2].split()[:2]
                if int(parent) == self.pid and state != b"Z":
                    found.append(int(stat.parent.name))
        return found

    def connect(self) -> socket.socket:
        address = urlsplit(self.address)
        return socket.create_connection((address.hostname, address.port or 80), PATIENCE)

    def request(self, path: str, method: str = "GET", host: Optional[str] = None) -> Reply:
        with closing(HTTPConnection(urlsplit(self.address).netloc, timeout=PATIENCE)) as connection:
            connection.request(method, path, headers={"Host": host} if host else {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read().decode())

    def api(self, route: str, **parameters: object) -> Any:
        reply = self.request(f"/api/{route}?{urlencode(parameters)}")
        if reply.status != 200:
            raise HarnessError(f"{route} answered {reply.status}: {reply.text}")
        return json.loads(reply.text)
