# SPDX-License-Identifier: BSD-2-Clause
"""The real slurmctld, slurmd and munged, on loopback and with all their files in one folder.

This needs root. As at a site, slurmctld and its prolog and epilog run as the user `slurm`.
"""
import os
import pwd
import re
import secrets
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Callable, Mapping, Optional, Self, Sequence, TypeVar

from .process import (PATH, HarnessError, Word, find_program, output_of, read_text, spawn,
                      wait_for)

T = TypeVar("T")
Record = dict[str, str]

USER = "slurm"

_SETTINGS = {
    "ClusterName": "ibpm",
    "SlurmUser": USER,
    "CommunicationParameters": "NoInAddrAny,NoCtldInAddrAny",
    # Nothing of the machine is used: no cgroup, no mail, and not its number of cores.
    "ProctrackType": "proctrack/pgid",
    "TaskPlugin": "task/none",
    "MailProg": "/bin/true",
    "SlurmdParameters": "config_overrides",
    "SelectType": "select/linear",
    # Jobs start without the usual pauses. Only the backfill scheduler starts heterogeneous ones.
    "SchedulerParameters": "batch_sched_delay=0,sched_min_interval=0,sched_interval=1,"
                           "bf_interval=1",
    # For a crowded machine.
    "MessageTimeout": "60",
}


class Slurm:
    """Starts at once, with a slurmd for each of `nodes`. `settings` are further ones of slurm.conf.

    A job has whole nodes, and runs in `folder`, which the user `slurm` must be able to reach.
    `accounting` adds slurmdbd and its MariaDB, which sacct needs.
    """

    def __init__(self, folder: Path, nodes: Sequence[str],
                 settings: Optional[Mapping[str, object]] = None, accounting: bool = False) -> None:
        self.folder = folder
        self.environment = {"PATH": PATH, "SLURM_CONF": str(folder / "slurm.conf")}
        self._daemons: dict[str, "subprocess.Popen[bytes]"] = {}
        with ExitStack() as self._stack:
            folder.mkdir()
            self._start_munge()
            self._write_settings(nodes, {**(self._start_accounting() if accounting else {}),
                                         **(settings or {})})
            self._start("slurmctld", "slurmctld", "-D")
            # A slurmd that finds no controller waits for seconds before it tries again.
            self.wait_for(lambda: "Running as primary" in self.log(), "slurmctld's start")
            for node in nodes:
                (folder / node).mkdir()
                self._start(node, "slurmd", "-D", "-N", node)
            self.wait_until_idle()
            self._stack = self._stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """A job's processes would outlive slurmd, so they are ended first."""
        with self._stack:
            self.cancel_all()

    def run(self, program: str, *words: Word) -> str:
        """The output of one of Slurm's commands, which must succeed."""
        return output_of([find_program(program), *words], env=self.environment, cwd=self.folder)

    def submit(self, *options: str, script: str = "true") -> int:
        return int(self.run("sbatch", "--parsable", *options, "--wrap", script))

    def jobs(self) -> dict[int, Record]:
        """By ID, of which an array's task has its own once it has started."""
        return {int(job["JobId"]): job for job in self._show("job")}

    def node_states(self) -> dict[str, str]:
        return {node["NodeName"]: node["State"] for node in self._show("node")}

    def wait_for_state(self, job: int, state: str) -> Record:
        """A job that has ended is COMPLETING until its epilogs are over."""
        self.wait_for(lambda: self.jobs()[job]["JobState"] == state, f"job {job} to be {state}")
        return self.jobs()[job]

    def wait_until_idle(self) -> None:
        self.wait_for(lambda: not self.run("squeue", "--noheader")
                      and set(self.node_states().values()) == {"IDLE"}, "idle nodes")

    def cancel_all(self) -> None:
        self.run("scancel", "--me")
        self.wait_for(lambda: not self.run("squeue", "--noheader"), "the end of all jobs")

    def wait_for(self, condition: Callable[[], Optional[T]], what: str) -> T:
        """Like the plain wait_for, but gives up as soon as a daemon dies, and shows the logs."""
        def while_alive() -> Optional[T]:
            for name, daemon in self._daemons.items():
                if daemon.poll() is not None:
                    raise HarnessError(f"{name} ended with {daemon.returncode}")
            return condition()

        try:
            return wait_for(while_alive, what)
        except HarnessError as error:
            logs = "".join(f"--- end of {name}.log\n{self.log(name)[-2000:]}"
                           for name in self._daemons)
            raise HarnessError(f"{error}\n{logs}") from None

    def log(self, name: str = "slurmctld") -> str:
        """slurmctld's, munged's or a node's."""
        return read_text(self.folder / f"{name}.log")

    def _show(self, kind: str) -> list[Record]:
        lines = self.run("scontrol", "--oneliner", "show", kind).splitlines()
        return [dict(re.findall(r"(\S+?)=(\S*)", line)) for line in lines if "=" in line]

    def _start_munge(self) -> None:
        key, address = self.folder / "munge.key", self.folder / "munge.socket"
        key.touch(0o600)
        key.write_bytes(secrets.token_bytes(32))
        self._start("munged", "munged", "--foreground", f"--key-file={key}", f"--socket={address}",
                    f"--pid-file={self.folder}/munged.pid", "--origin=127.0.0.1",
                    f"--seed-file={self.folder}/munged.seed")
        self.wait_for((self.folder / "munged.pid").exists, "munged's start")

    def _start_accounting(self) -> dict[str, object]:
        """Returns the settings by which the others find it."""
        data, file = self.folder / "mariadb", self.folder / "slurmdbd.conf"
        database_port, port = self._reserve_port(), self._reserve_port()
        munge = f"{self.folder}/munge.socket"
        data.mkdir()
        # Without the tables of users and rights it needs no setting up.
        self._start("mariadbd", "mariadbd", "--no-defaults", "--user=root", "--skip-grant-tables",
                    f"--datadir={data}", f"--socket={data}/socket", "--bind-address=127.0.0.1",
                    f"--port={database_port}", "--innodb-log-file-size=8M", "--debug-no-sync",
                    "--innodb-flush-method=nosync", "--innodb-file-per-table=0")
        self.wait_for(lambda: "ready for connections" in self.log("mariadbd"), "MariaDB's start")
        file.touch(0o600)
        file.write_text(
            f"AuthInfo=socket={munge}\nDbdHost=localhost\nDbdAddr=127.0.0.1\nDbdPort={port}\n"
            f"CommunicationParameters=NoInAddrAny\nSlurmUser={USER}\nDebugLevel=info\n"
            f"PidFile={self.folder}/slurmdbd/pid\nStorageType=accounting_storage/mysql\n"
            f"StorageHost=127.0.0.1\nStoragePort={database_port}\nStorageUser=root\n")
        (self.folder / "slurmdbd").mkdir()
        for owned in file, self.folder / "slurmdbd":
            shutil.chown(owned, USER)
        self._start("slurmdbd", "slurmdbd", "-D")
        self.wait_for(lambda: " started" in self.log("slurmdbd"), "slurmdbd's start")
        return {"AccountingStorageType": "accounting_storage/slurmdbd",
                "AccountingStorageHost": "127.0.0.1", "AccountingStoragePort": port,
                "AccountingStoragePass": munge}

    def _write_settings(self, nodes: Sequence[str], further: Mapping[str, object]) -> None:
        state = self.folder / "state"
        state.mkdir()
        os.chown(state, pwd.getpwnam(USER).pw_uid, -1)
        settings = {**_SETTINGS,
                    "SlurmctldHost": "localhost(127.0.0.1)",
                    "SlurmctldPort": self._reserve_port(),
                    "AuthInfo": f"socket={self.folder}/munge.socket",
                    "StateSaveLocation": state,
                    "SlurmctldPidFile": state / "pid",
                    "SlurmdSpoolDir": self.folder / "%n",
                    "SlurmdPidFile": self.folder / "%n.pid",
                    **further}
        lines = [f"{name}={value}" for name, value in settings.items()]
        lines += [f"NodeName={node} NodeAddr=127.0.0.1 NodeHostname=localhost"
                  f" Port={self._reserve_port()}" for node in nodes]
        lines.append("PartitionName=all Nodes=ALL Default=YES")
        Path(self.environment["SLURM_CONF"]).write_text("\n".join(lines) + "\n")

    def _reserve_port(self) -> int:
        """It stays bound, so that no other test gets it. A daemon can still listen on it."""
        holder = self._stack.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return int(holder.getsockname()[1])

    def _start(self, name: str, program: str, *words: str) -> None:
        # A process that changes its user no longer dies with its parent, so these start as the
        # user that they would become.
        user = pwd.getpwnam(USER if program in ("slurmctld", "slurmdbd") else "root")
        with (self.folder / f"{name}.log").open("wb") as log:
            daemon = spawn([find_program(program), *words], env=self.environment, cwd=self.folder,
                           stdin=subprocess.DEVNULL, stdout=log, stderr=log, user=user.pw_uid,
                           group=user.pw_gid, extra_groups=[])
        self._daemons[name] = daemon
        self._stack.callback(_kill_group, daemon)


def _kill_group(daemon: "subprocess.Popen[bytes]") -> None:
    with daemon, suppress(ProcessLookupError):
        os.killpg(daemon.pid, signal.SIGKILL)
