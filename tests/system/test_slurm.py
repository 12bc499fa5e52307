# SPDX-License-Identifier: BSD-2-Clause
"""The installed prolog and epilog, unchanged, under the real Slurm."""
import csv
import fcntl
import os
import pwd
import shutil
import signal
import socket
from contextlib import contextmanager, suppress

import pytest

from sim.installation import require_no_sanitizer_report
from sim.process import PATIENCE, run
from sim.slurm import USER, Slurm

pytestmark = pytest.mark.root


class Scripts:
    """Set up as docs/windows.md says, but in `folder`, with a syslog socket of their own."""

    def __init__(self, installation, run_dir, folder, syslog):
        self.folder = shutil.copytree(installation.prefix / "share/doc/ibpm/examples/slurm", folder)
        # The build may lie in a folder that other users cannot enter.
        self.command = shutil.copy(installation.command, folder)
        self.reports, self.pending = folder / "reports", folder / "pending"
        for writable in self.reports, self.pending:
            writable.mkdir()
            shutil.chown(writable, USER)
        syslog.bind(str(folder / "syslog"))
        syslog.setblocking(False)
        (folder / "syslog").chmod(0o666)
        self._syslog, self._messages = syslog, ""
        self._settings = {"export IBPM_RUN_DIR": run_dir, "IBPM": self.command,
                          "TIME_LIMIT": int(PATIENCE), "REPORTS": self.reports,
                          "PENDING": self.pending, "SYSLOG": folder / "syslog"}
        self.configure()

    def configure(self, **changes):
        """Undoes earlier changes."""
        (self.folder / "ibpm-slurm.conf").write_text(
            "".join(f"{name}={value}\n" for name, value in {**self._settings, **changes}.items()))

    def messages(self):
        with suppress(BlockingIOError):
            while True:
                self._messages += self._syslog.recv(65536).decode() + "\n"
        return self._messages

    def errors_by_report(self):
        return {file.name: {row["node_name"].split()[0]: int(row["symbol_errors"])
                            for row in csv.DictReader(file.read_text().splitlines())}
                for file in self.reports.iterdir()}


@pytest.fixture
def manager(new_manager):
    return new_manager(keys={"plugins": "qmap", "windows.trusted_user": USER}).start()


@pytest.fixture
def scripts(installation, manager, folder):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as syslog:
        installed = Scripts(installation, manager.run_dir, folder / "scripts", syslog)
        yield installed
        require_no_sanitizer_report(installed.messages())


@pytest.fixture
def nodes():
    return ["n01", "n02"]


@pytest.fixture
def slurm(scripts, nodes, folder):
    """Every test ends with no node drained, and no script that failed in Slurm's eyes."""
    with Slurm(folder / "slurm", nodes, {"PrologSlurmctld": scripts.folder / "ibpm-prolog",
                                         "EpilogSlurmctld": scripts.folder / "ibpm-epilog"}) as up:
        yield up
        up.cancel_all()
        assert set(up.node_states().values()) == {"IDLE"}
        assert "exit status" not in up.log()


@pytest.fixture
def count_errors(simulator):
    return lambda host, errors: simulator.raise_counter(simulator.topology.port(f"{host} HCA-1"),
                                                        "symbol_errors", errors)


@contextmanager
def running_job(slurm, *options, parts=1):
    """Its prologs have ended before the block, and its epilogs after it."""
    with (slurm.folder / "gate").open("w") as gate:
        fcntl.flock(gate, fcntl.LOCK_EX)
        job = slurm.submit(*options, script="flock gate true")
        slurm.wait_for(lambda: len(slurm.run("squeue", "--noheader", "--states", "RUNNING")
                                   .splitlines()) == parts, "the job's start")
        slurm.wait_for_state(job, "RUNNING")
        yield job
    slurm.wait_until_idle()


@contextmanager
def hung(manager):
    manager.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        manager.process.send_signal(signal.SIGCONT)


def complete_job(slurm, *options):
    job = slurm.submit(*options)
    assert slurm.wait_for_state(job, "COMPLETED")["Restarts"] == "0"
    slurm.wait_until_idle()
    return job


def requeue_and_hold(slurm, job):
    slurm.run("scontrol", "requeuehold", str(job))
    slurm.wait_for_state(job, "PENDING")


def release_on(slurm, job, node):
    # Without StartTime it would wait for two minutes.
    slurm.run("scontrol", "update", f"JobId={job}", f"ReqNodeList={node}", "StartTime=now")
    slurm.run("scontrol", "release", str(job))
    slurm.wait_for_state(job, "RUNNING")


def windows(manager):
    return [window["name"] for window in manager.json("mark", "list")]


def test_a_job_gets_a_report_of_its_own_time(slurm, scripts, manager, count_errors):
    count_errors("n01", 100)
    with running_job(slurm, "--nodes=2") as job:
        assert [(window["name"], window["owner"]) for window in manager.json("mark", "list")] == [
            (f"job-{job}", pwd.getpwnam(USER).pw_uid)]
        count_errors("n02", 7)
    assert slurm.jobs()[job]["JobState"] == "COMPLETED"
    assert scripts.errors_by_report() == {f"ibpm-{job}.csv": {"n01": 0, "n02": 7}}
    assert (windows(manager), scripts.messages()) == ([], "")


@pytest.mark.parametrize("options", [["--array=0-1"], ["--nodes=1", ":", "--nodes=1"]],
                         ids=["array", "heterogeneous"])
def test_each_part_of_a_job_gets_a_report(slurm, scripts, manager, count_errors, options):
    errors = {"n01": 3, "n02": 5}
    with running_job(slurm, *options, parts=2):
        hosts = {job: slurm.wait_for_state(job, "RUNNING")["NodeList"] for job in slurm.jobs()}
        for host in errors:
            count_errors(host, errors[host])
    assert sorted(hosts.values()) == ["n01", "n02"]
    assert scripts.errors_by_report() == {f"ibpm-{job}.csv": {host: errors[host]}
                                          for job, host in hosts.items()}
    assert (windows(manager), scripts.messages()) == ([], "")


def test_a_job_that_is_requeued_and_then_cancelled_gets_a_report_of_each_run(slurm, scripts,
                                                                             manager, count_errors):
    with running_job(slurm, "--nodelist=n01") as job:
        count_errors("n01", 3)
        requeue_and_hold(slurm, job)
        assert windows(manager) == []
        release_on(slurm, job, "n02")
        count_errors("n02", 5)
        slurm.cancel_all()
    assert scripts.errors_by_report() == {f"ibpm-{job}.csv": {"n01": 3},
                                          f"ibpm-{job}.2.csv": {"n02": 5}}
    assert (windows(manager), scripts.messages()) == ([], "")


def test_a_job_that_is_cancelled_in_its_prolog_starts_no_window(slurm, scripts, manager):
    # It is held up before it asks the manager, and would do so after the epilog if it lived on.
    wrapper = scripts.folder / "slow-ibpm"
    wrapper.write_text(f'#!/bin/sh\n[ "$2" != start ] || flock {wrapper} true\n'
                       f'exec {scripts.command} "$@"\n')
    wrapper.chmod(0o755)
    scripts.configure(IBPM=wrapper)

    def is_starting():
        return run(["pgrep", "--full", f"^/bin/sh {wrapper} mark start"]).returncode == 0

    with wrapper.open() as gate:
        fcntl.flock(gate, fcntl.LOCK_EX)
        slurm.submit()
        slurm.wait_for(is_starting, "the prolog")
        scripts.configure()
        slurm.cancel_all()
        # Well within the prolog's own time limit.
        manager.wait_for(lambda: not is_starting(), "the prolog's end", PATIENCE / 2)
    assert (windows(manager), scripts.errors_by_report()) == ([], {})


@pytest.mark.parametrize("nodes", [["n01", "login"]], ids=[""])
def test_jobs_run_whatever_is_wrong_with_ibpm(slurm, scripts, manager):
    def require_message(text, *options):
        job = complete_job(slurm, *options or ["--nodelist=n01"])
        assert any(f"ibpm-job-{job}: " in line and text in line
                   for line in scripts.messages().splitlines()), scripts.messages()

    require_message('no node has the name, GUID or LID "login"', "--nodes=2")
    assert scripts.errors_by_report() == {"ibpm-1.csv": {"n01": 0}}
    (scripts.reports / "ibpm-1.csv").unlink()
    scripts.configure(TIME_LIMIT=1)
    with hung(manager):
        require_message("ibpm mark start: no answer within 1 s")
    scripts.configure(IBPM=scripts.folder / "missing")
    require_message("No such file or directory")
    scripts.configure()
    manager.stop()
    require_message("no manager is running")

    manager.start()
    job = complete_job(slurm, "--nodelist=n01")
    assert list(scripts.errors_by_report()) == [f"ibpm-{job}.csv"]
    assert (windows(manager), list(scripts.pending.iterdir())) == ([], [])


def test_jobs_run_if_the_scripts_are_set_up_wrongly(slurm, scripts, manager):
    scripts.configure(REPORTS="'unclosed")
    complete_job(slurm)
    (scripts.folder / "ibpm-functions").unlink()
    complete_job(slurm)
    assert windows(manager) == []


def test_the_window_goes_even_if_there_is_no_report(slurm, scripts, manager):
    def require_no_trace(message):
        assert message in scripts.messages()
        assert (windows(manager), scripts.errors_by_report()) == ([], {})

    with running_job(slurm):
        manager.ibpm("pause")
    require_no_trace("paused")
    manager.ibpm("resume")
    manager.wait_until_swept()

    wrapper = scripts.folder / "failing-ibpm"
    wrapper.write_text('#!/bin/sh\n[ "$2" != report ] || { echo half; echo broke >&2; exit 1; }\n'
                       f'exec {scripts.command} "$@"\n')
    wrapper.chmod(0o755)
    scripts.configure(IBPM=wrapper)
    complete_job(slurm)
    require_no_trace("broke")

    scripts.configure()
    scripts.reports.chmod(0o555)
    complete_job(slurm)
    require_no_trace("cannot save the report")


def test_a_report_folder_that_hangs_does_not_hold_the_nodes(slurm, scripts, manager):
    with running_job(slurm) as job:
        # Nobody reads it, so opening it never ends.
        os.mkfifo(draft := scripts.reports / f"ibpm-{job}.csv.new")
        shutil.chown(draft, USER)
        # The limit also applies to ibpm, which must not miss it on a crowded machine.
        stand_in = scripts.folder / "instant-ibpm"
        stand_in.write_text("#!/bin/sh\necho report\n")
        stand_in.chmod(0o755)
        scripts.configure(IBPM=stand_in, TIME_LIMIT=3)
    assert "cannot save the report" in scripts.messages()


def test_an_epilog_that_finds_its_window_stopped_still_reports(slurm, scripts, manager,
                                                               count_errors):
    with running_job(slurm, "--nodelist=n01") as job:
        count_errors("n01", 3)
        manager.ibpm("mark", "stop", f"job-{job}")
    assert scripts.errors_by_report() == {f"ibpm-{job}.csv": {"n01": 3}}
    assert windows(manager) == []


def test_a_later_job_deletes_a_window_that_outlasted_the_manager(slurm, scripts, manager):
    manager.ibpm("mark", "start", "job-999")
    with running_job(slurm) as first:
        manager.stop()
    assert sorted(windows(manager.start())) == [f"job-{first}", "job-999"]
    second = complete_job(slurm)
    assert (windows(manager), list(scripts.pending.iterdir())) == (["job-999"], [])
    assert list(scripts.errors_by_report()) == [f"ibpm-{second}.csv"]


@pytest.mark.parametrize("is_back_for_the_prolog", [True, False])
def test_a_requeued_job_never_reports_its_earlier_window(slurm, scripts, manager, count_errors,
                                                         is_back_for_the_prolog):
    with running_job(slurm, "--nodelist=n01") as job:
        manager.stop()
        requeue_and_hold(slurm, job)
        if is_back_for_the_prolog:
            manager.start()
        release_on(slurm, job, "n02")
        if not is_back_for_the_prolog:
            manager.start()
        count_errors("n02", 5)
    assert scripts.errors_by_report() == (
        {f"ibpm-{job}.csv": {"n02": 5}} if is_back_for_the_prolog else {})
    assert (windows(manager), list(scripts.pending.iterdir())) == ([], [])
