# SPDX-License-Identifier: BSD-2-Clause
"""Scrapes of the prometheus plugin, from the request to the last byte."""
import gzip
import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench import Figure, Run, median_ms
from feeder import Feeder
from sim import HarnessError, Simulator, SubnetManager, fat_tree
from sim.metrics import Endpoint

PORTS = 25704
REAL_FABRIC = "selene-compute-hdr.topo"
STARTUP_SECONDS = 900
GZIP = {"Accept-Encoding": "gzip"}
SELECTIONS = {"everything": "", "what the rules need of switches":
              "groups=traffic,errors,links&types=switch"}


def _drain(endpoint: Endpoint, path: str, coding: str) -> None:
    """Keeps nothing, so that the time is the server's."""
    buffer = bytearray(1 << 20)
    with endpoint.connect() as connection:
        connection.sendall(f"GET {path} HTTP/1.1\r\nHost: ibpm\r\nConnection: close\r\n"
                           f"Accept-Encoding: {coding}\r\n\r\n".encode())
        while connection.recv_into(buffer):
            pass


def _figures(endpoint: Endpoint, pid: int) -> Iterator[Figure]:
    for what, query in SELECTIONS.items():
        path = f"/metrics?{query}"
        packed = endpoint.request(path, GZIP).body
        text = gzip.decompress(packed)
        if b"\nibpm_fresh 1\n" not in text:
            raise HarnessError("the scrape has no ports")
        series = text.count(b"\n") - 2 * text.count(b"# TYPE ")
        yield Figure(f"{what}, {series} series", len(text) / 1e6, "MB")
        yield Figure("  with gzip", len(packed) / 1e6, "MB")
        for coding in ("identity", "gzip"):
            yield Figure(f"  a scrape, {coding}",
                         median_ms(partial(_drain, endpoint, path, coding)), "ms", 500)
    peak_kb = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]
    yield Figure("peak memory of the process", int(peak_kb) / 1000, "MB")


def fed(run: Run) -> Iterator[Figure]:
    """/metrics of 25,704 made-up busy ports that have every counter"""
    ports = 2000 if run.quick else PORTS
    with Endpoint() as endpoint, Feeder.exporter(run.installation, endpoint.address) as feed:
        feed("open", f"ports {ports} 40", f"busy 0-{ports - 1} 1", "sweep 20")
        feed.send_fresh()
        yield from _figures(endpoint, feed.process.pid)


def simulated(run: Run) -> Iterator[Figure]:
    """/metrics under OpenSM, on the 25,704 ports in $IBPM_TOPOLOGIES or else a small fat tree"""
    file = Path(os.environ.get("IBPM_TOPOLOGIES", run.folder), REAL_FABRIC)
    if run.quick or not file.is_file():
        file = fat_tree(leaves=16, hosts_per_leaf=16).write(run.folder / "fabric.topo")
    with (Endpoint() as endpoint, Simulator(file, run.folder / "sim") as simulator,
          SubnetManager(simulator, run.folder / "sm", installation=run.installation,
                        keys={"plugins": "prometheus", "prometheus.listen": endpoint.address}
                        ) as manager):
        manager.start(wait=False).wait_until_swept(STARTUP_SECONDS)
        yield Figure("fabric", manager.status()["ports"], "ports")
        yield from _figures(endpoint, manager.plugins()["prometheus"]["pid"])
