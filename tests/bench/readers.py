# SPDX-License-Identifier: BSD-2-Clause
"""What it costs to read a large snapshot file. It is on tmpfs, as /run is."""
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench import Figure, Run, median_ms
from sim import HarnessError, wait_for
from sim.process import Word, output_of, spawn

PORTS_PER_LEAF = 140
REPORTS = ("dump", "top", "congestion", "health", "links")
FINDINGS = 1


def _leaves(run: Run) -> int:
    return 10 if run.quick else 500


def _publisher(run: Run, run_dir: str, sweeps: int) -> list[Word]:
    here = Path(__file__).parent
    output_of(["cc", "-O2", "-I", run.installation.include, here / "publish.c",
               here.parent / "feeder/fabric.c", "-o", run.folder / "publish"])
    return [run.folder / "publish", run_dir, str(_leaves(run)), str(sweeps)]


def _report(run: Run, run_dir: str, *words: str) -> None:
    done = subprocess.run([run.installation.command, *words, "--run-dir", run_dir],
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode not in (0, FINDINGS):
        raise HarnessError(done.stderr)


def reports(run: Run) -> Iterator[Figure]:
    """each report of the present, on 70,000 busy ports that all wait"""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as run_dir:
        output_of(_publisher(run, run_dir, 1))
        for report in REPORTS:
            for form in ("table", "csv", "json"):
                yield Figure(f"{report} as {form}, {_leaves(run) * PORTS_PER_LEAF} ports",
                             median_ms(partial(_report, run, run_dir, report, "--format", form)),
                             "ms", 500)


def _cpu_seconds(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def one_host(run: Run) -> Iterator[Figure]:
    """`ibpm stat` on one host of 70,000 ports, swept each second"""
    lines = 2 if run.quick else 15
    with (tempfile.TemporaryDirectory(dir="/dev/shm") as run_dir,
          socket.socket(socket.AF_UNIX) as control):
        control.bind(f"{run_dir}/control")  # so that a manager seems to run
        control.listen()
        with spawn(_publisher(run, run_dir, lines + 3)):
            wait_for(Path(run_dir, "snapshot").exists)
            with spawn([run.installation.command, "stat", "--run-dir", run_dir, "node7"],
                       stdout=subprocess.PIPE) as stat:
                assert stat.stdout
                stat.stdout.readline()
                start_cpu, start = _cpu_seconds(stat.pid), time.monotonic()
                complete = all(stat.stdout.readline() for _ in range(lines))
                share = (_cpu_seconds(stat.pid) - start_cpu) / (time.monotonic() - start)
                stat.kill()
    if not complete:
        raise HarnessError("ibpm stat ended early")
    yield Figure("CPU time to start", 1000 * start_cpu, "ms")
    yield Figure("share of a core from then on", 100 * share, "%", 0.1)
