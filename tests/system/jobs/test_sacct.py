# SPDX-License-Identifier: BSD-2-Clause
"""ibpm job --slurm, with the real sacct, slurmdbd and MariaDB."""
import json
import time

import pytest

from jobs.routes import traced_by_name
from sim import Port
from sim.slurm import Slurm
from test_slurm import running_job

pytestmark = [pytest.mark.root, pytest.mark.slow]


def test_it_takes_hosts_and_times_from_slurm(simulator, new_manager, folder):
    manager = new_manager(keys={"interval": "200ms"}).start()
    trunk = traced_by_name(simulator, "n02", "n06")[1]

    def ask(job):
        return manager.try_ibpm("job", "--slurm", str(job), "--format=json",
                                environment={**slurm.environment, "TZ": "Asia/Kolkata"})

    def judge(job, state):
        slurm.wait_for(lambda: set(slurm.run("sacct", f"-j{job}", "-XnP", "-oState").split())
                       == {state}, f"slurmdbd to have job {job}")
        return json.loads(ask(job).stdout)

    with Slurm(folder / "slurm", ["n02", "n06"], accounting=True) as slurm:
        with running_job(slurm, "--nodes=2") as job:
            began = time.time()
            running = judge(job, "RUNNING")
            assert (running["hosts"], running["findings"]) == (2, [])
            simulator.set_counter(trunk, "symbol_errors", 7)
            manager.sweep()
        answer = judge(job, "COMPLETED")
        assert [(Port.of(row), row["certainty"]) for row in answer["findings"]] == [
            (trunk, "routed")]
        assert running["since"] == answer["since"] <= began < answer["until"] <= time.time() + 1

        with running_job(slurm, "--nodes=1", ":", "--nodes=1", parts=2) as parts:
            assert judge(parts, "RUNNING")["hosts"] == 2
        with running_job(slurm, "--array=0-1", parts=2) as array:
            assert judge(f"{array}_1", "RUNNING")["hosts"] == 1
            slurm.wait_for(lambda: "is an array" in ask(array).stderr, "both tasks")
        waiting = slurm.submit("--hold")
        slurm.wait_for(lambda: "has not run" in ask(waiting).stderr, "the job that is held")
        assert (ask(999).returncode, "knows no job 999" in ask(999).stderr) == (2, True)

    done = manager.try_ibpm("job", "--slurm=1", environment={"PATH": str(folder)})
    assert done.returncode == 3 and "not in PATH" in done.stderr
