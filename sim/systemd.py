# SPDX-License-Identifier: BSD-2-Clause
"""The real systemd, as process 1 of a container that has none of this machine's units.

The container sees a copy-on-write view of the root file system, which is thrown away with it. It
has its own processes, network, /run, /dev and cgroup. This needs root, overlayfs and cgroup 2.
"""
import os
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from .process import PATH, HarnessError, Word, read_text, require_success, run, spawn, wait_for

# Runs as process 1, in an empty folder. The kernel's settings are read-only, since systemd would
# raise some of them for the whole machine.
_BOOT = """
mount -t tmpfs tmpfs "$PWD"
cd "$PWD"
mkdir changes work root
mount -t overlay -o lowerdir=/,upperdir=changes,workdir=work overlay root
cd root
mount -t proc proc proc
mount -o bind,ro proc/sys proc/sys
mount -t sysfs -o ro sysfs sys
mount -t cgroup2 cgroup2 sys/fs/cgroup
for empty in dev run etc/systemd lib/systemd/system lib/systemd/system-generators; do
    mount -t tmpfs -o mode=755 tmpfs $empty
done
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty dev
ln -s pts/ptmx dev/ptmx
mkdir etc/systemd/system
for target in sysinit basic multi-user; do
    echo '[Unit]' >lib/systemd/system/$target.target
done
pivot_root . mnt
umount --lazy /mnt
exec setpriv --bounding-set -sys_boot,-sys_module,-sys_rawio,-sys_time,-syslog \\
    env -i container=ibpm /lib/systemd/systemd --unit=multi-user.target \\
    --default-standard-output=null
"""


def _own_cgroup() -> Path:
    mounts = run(["findmnt", "--noheadings", "--types", "cgroup2", "--output", "TARGET"]).stdout
    if not mounts:
        raise HarnessError("systemd needs cgroup 2, which is not mounted")
    own = Path("/proc/self/cgroup").read_text().rpartition("0::/")[2].strip()
    return Path(mounts.splitlines()[0], own)


def _remove_cgroup(top: Path) -> None:
    wait_for(lambda: "populated 0" in (top / "cgroup.events").read_text(), "the container's end")
    for folder, _, _ in os.walk(top, topdown=False):
        os.rmdir(folder)


class Systemd:
    """Starts at once, with no service."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._messages = folder / "boot.err"
        with ExitStack() as stack:
            cgroup = Path(tempfile.mkdtemp(prefix="ibpm-", dir=_own_cgroup()))
            stack.callback(_remove_cgroup, cgroup)
            with self._messages.open("wb") as messages:
                self._unshare = spawn(
                    ["sh", "-c", 'echo 0 >"$0/cgroup.procs" && exec "$@"', cgroup,
                     "unshare", "--mount", "--propagation", "private", "--pid", "--net", "--uts",
                     "--ipc", "--cgroup", "--kill-child", "sh", "-ec", _BOOT],
                    cwd=folder, env={"PATH": PATH}, stdin=subprocess.DEVNULL, stdout=messages,
                    stderr=messages)
            stack.callback(self._kill)
            self.pid = int(wait_for(self._started_pid, "systemd's start"))
            wait_for(lambda: self.try_run("systemctl", "is-system-running").returncode == 0,
                     "the end of systemd's start")
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def path(self, inside: Word) -> Path:
        """The name by which this process reaches a file of the container."""
        return Path(f"/proc/{self.pid}/root", Path(inside).relative_to("/"))

    def try_run(self, *command: Word) -> "subprocess.CompletedProcess[str]":
        return run(["nsenter", "--target", str(self.pid), "--all", *command], env={"PATH": PATH})

    def run(self, *command: Word) -> str:
        return require_success(self.try_run(*command)).stdout

    def show(self, unit: str, name: str) -> str:
        """One property of a unit."""
        return self.run("systemctl", "show", "--value", "--property", name, unit).strip()

    def _started_pid(self) -> str:
        """Empty until the set-up is over: before that, nsenter would reach this machine's files."""
        if self._unshare.poll() is not None:
            raise HarnessError(f"systemd cannot start here:\n{read_text(self._messages)}")
        return run(["pgrep", "--exact", "--parent", str(self._unshare.pid), "systemd"]).stdout

    def _kill(self) -> None:
        # --kill-child passes this on to process 1, and the kernel then ends all the others.
        with self._unshare:
            self._unshare.kill()
