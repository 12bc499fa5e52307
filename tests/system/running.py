# SPDX-License-Identifier: BSD-2-Clause
"""Programs that keep printing while a test goes on."""
import select
import subprocess
from contextlib import contextmanager

from sim.installation import SANITIZER_ENVIRONMENT
from sim.process import PATIENCE, spawn


@contextmanager
def running(command, **environment):
    with spawn(command, env={**SANITIZER_ENVIRONMENT, **environment}, bufsize=0,
               stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


def next_line(stream):
    assert select.select([stream], [], [], PATIENCE)[0], "no line came"
    return stream.readline().decode()


@contextmanager
def slow_sweep(manager, set_fault, fault="slow"):
    """A sweep that is under way, and held back by that fault of attach_faults until the end."""
    under_way = manager.folder / "fault.met"
    under_way.unlink(missing_ok=True)
    set_fault(fault)
    with running([manager.installation.command, "sweep", "--run-dir", manager.run_dir]) as sweep:
        try:
            manager.wait_for(under_way.exists)
            yield sweep
        finally:
            set_fault("")
        assert sweep.wait(PATIENCE) == 0
