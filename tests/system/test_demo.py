# SPDX-License-Identifier: BSD-2-Clause
"""The demo, on the installation under test. scripts/demo only builds before it runs this."""
import os
import signal
import subprocess
from pathlib import Path

import pytest

from sim import fat_tree, wait_for
from sim.installation import SOURCE
from sim.process import PATIENCE, read_text, run, spawn

DEMO = ["/usr/bin/python3", "-u", "-m", "sim.demo"]


@pytest.fixture
def scratch(folder):
    (folder / "scratch").mkdir()
    return folder / "scratch"


@pytest.fixture
def environment(scratch):
    return {**os.environ, "PYTHONPATH": str(SOURCE), "TMPDIR": str(scratch)}


def processes_in(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if os.readlink(process / "cwd").startswith(str(folder)):
                found.append(process.name)
        except OSError:
            pass  # it has ended, or is another user's
    return found


def section(output, title):
    return output.split(f"== {title}", 1)[1].split("\n== ")[0]


@pytest.mark.slow
def test_the_demo_shows_each_fault_and_leaves_nothing(environment, scratch):
    done = run([*DEMO, "--seconds", "1"], env=environment)
    assert (done.returncode, done.stderr) == (0, "")
    assert "SIMULATED" in done.stdout and "made up.\nSo is the day of history" in done.stdout
    assert "symbol_err_cnt" in section(done.stdout, "From OpenSM's console")
    assert "sweeping" in section(done.stdout, "From the command")
    assert "spine" in section(done.stdout, "From SQL: the busiest ports")
    assert "problem" in section(done.stdout, "Is all well?")
    assert "switch_down" in section(done.stdout, "What went wrong in the last day")
    assert "job-4712" in section(done.stdout, "Which jobs")
    assert "symbol_errors" in section(done.stdout, "Which cable has errors?")
    assert "narrow" in section(done.stdout, "Which links flap")
    assert "n17 HCA-1" in section(done.stdout, "Where does the congestion start?")
    assert "link_down" in section(done.stdout, "From SQL: what happened to links")
    assert "http://127.0.0.1:" in section(done.stdout, "The dashboard")
    assert not processes_in(scratch) and not list(scratch.iterdir())


@pytest.mark.parametrize("signal_number, status", [(signal.SIGINT, 0), (signal.SIGKILL, -9)])
def test_a_signal_leaves_no_process(environment, scratch, folder, signal_number, status):
    file = fat_tree(leaves=1, hosts_per_leaf=3, spines=1).write(folder / "small.topo")
    with (folder / "output").open("wb") as output, \
            spawn([*DEMO, "--topology", file], env=environment, stdin=subprocess.DEVNULL,
                  stdout=output) as demo:
        try:
            wait_for(lambda: "Playing" in read_text(folder / "output") or demo.poll() is not None)
            assert "8 linked ports" in read_text(folder / "output")
            assert len(processes_in(scratch)) >= 2
        finally:
            demo.send_signal(signal_number)
        assert demo.wait(PATIENCE) == status
    wait_for(lambda: not processes_in(scratch))


def test_a_file_that_is_no_topology_is_refused(environment, folder):
    (folder / "notes").write_text("hello\n")
    done = run([*DEMO, "--topology", folder / "notes"], env=environment)
    assert done.returncode == 1 and "ibnetdiscover" in done.stderr
