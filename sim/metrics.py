# SPDX-License-Identifier: BSD-2-Clause
"""Scrapes the prometheus plugin, and runs the real Prometheus and VictoriaMetrics, on loopback."""
import http.client
import json
import re
import socket
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple, Optional
from urllib.parse import urlencode

from .process import PATH, PATIENCE, HarnessError, find_program, read_text, spawn, wait_for

_SAMPLE = re.compile(r"(\w+)(?:\{(.*)\})? (\S+)(?: (\d+))?")
_LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


class Sample(NamedTuple):
    name: str
    labels: dict[str, str]
    value: float  # an int wherever the text is one, so that it is exact
    time_ms: Optional[int]


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


class Page:
    """Refuses a series that comes twice."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.samples = [_parse(line) for line in text.split("\n")[:-1] if line[0] != "#"]
        if len({(s.name, *sorted(s.labels.items())) for s in self.samples}) < len(self.samples):
            raise HarnessError(f"two series collide:\n{text}")
        self.names = {sample.name for sample in self.samples}

    def find(self, name: str, **labels: object) -> list[Sample]:
        return [sample for sample in self.samples if sample.name == name
                and all(sample.labels.get(key) == str(value) for key, value in labels.items())]

    def value(self, name: str, **labels: object) -> Optional[float]:
        found = self.find(name, **labels)
        if len(found) > 1:
            raise HarnessError(f"several samples match: {found}")
        return found[0].value if found else None


def _parse(line: str) -> Sample:
    match = _SAMPLE.fullmatch(line)
    if not match:
        raise HarnessError(f"not a sample: {line}")
    labels = {key: re.sub(r"\\(.)", r"\1", value) for key, value in _LABEL.findall(match[2] or "")}
    value = int(match[3]) if match[3].isdigit() else float(match[3])
    return Sample(match[1], labels, value, int(match[4]) if match[4] else None)


class Endpoint:
    """A port that stays ours across restarts: bound here, and listened on by the server."""

    def __init__(self) -> None:
        self._holder = socket.socket()
        self._holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._holder.bind(("127.0.0.1", 0))
        self.host_and_port: tuple[str, int] = self._holder.getsockname()
        self.address = "%s:%d" % self.host_and_port

    def __enter__(self) -> "Endpoint":
        return self

    def __exit__(self, *_: object) -> None:
        self._holder.close()

    def occupied(self) -> socket.socket:
        """Another listener, which makes the port busy until it is closed."""
        return socket.create_server(self.host_and_port)

    def connect(self) -> socket.socket:
        return socket.create_connection(self.host_and_port, PATIENCE)

    def request(self, path: str, headers: Optional[Mapping[str, str]] = None,
                method: str = "GET") -> Reply:
        with closing(http.client.HTTPConnection(*self.host_and_port, PATIENCE)) as connection:
            connection.request(method, path, headers=headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def answers(self, path: str = "/metrics") -> bool:
        try:
            return self.request(path).status == 200
        except ConnectionError:
            return False

    def get(self, path: str) -> str:
        reply = self.request(path)
        if reply.status != 200:
            raise HarnessError(f"{path} gave {reply.status}: {reply.body!r}")
        return reply.body.decode()

    def scrape(self, query: str = "") -> Page:
        return Page(self.get(f"/metrics?{query}"))

    def promql(self, query: str, label: str) -> dict[str, float]:
        """The values of an instant query, by one of their labels."""
        answer = json.loads(self.get("/api/v1/query?" + urlencode({"query": query, "nocache": 1})))
        return {row["metric"][label]: float(row["value"][1]) for row in answer["data"]["result"]}


@contextmanager
def _server(program: str, folder: Path, listen_flag: str, ready: str,
            *flags: str) -> Iterator[Endpoint]:
    log = folder / f"{program}.log"
    with Endpoint() as endpoint, log.open("wb") as output, spawn(
            [find_program(program), f"{listen_flag}={endpoint.address}", *flags],
            env={"PATH": PATH}, cwd=folder, stdout=output, stderr=output) as process:
        try:
            wait_for(lambda: process.poll() is not None or endpoint.answers(ready), program)
            if process.poll() is not None:
                raise HarnessError(f"{program} ended:\n{read_text(log)[-3000:]}")
            yield endpoint
        finally:
            process.kill()


@contextmanager
def prometheus(folder: Path) -> Iterator[Endpoint]:
    """With the folder's prometheus.yml."""
    with _server("prometheus", folder, "--web.listen-address", "/-/ready",
                 "--config.file=prometheus.yml", "--storage.tsdb.path=tsdb") as endpoint:
        yield endpoint


@contextmanager
def alertmanager(folder: Path) -> Iterator[Endpoint]:
    """With the folder's alertmanager.yml, and no cluster."""
    with _server("prometheus-alertmanager", folder, "--web.listen-address", "/-/ready",
                 "--config.file=alertmanager.yml", "--storage.path=alerts",
                 "--cluster.listen-address=") as endpoint:
        yield endpoint


@contextmanager
def victoria_metrics(folder: Path) -> Iterator[Endpoint]:
    with _server("victoria-metrics", folder, "-httpListenAddr", "/health", "-storageDataPath=store",
                 "-search.latencyOffset=1ms", "-memory.allowedBytes=128MB") as endpoint:
        yield endpoint
