# SPDX-License-Identifier: BSD-2-Clause
"""Child processes that die with their parent, and waiting for conditions."""
import ctypes
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path
from typing import Any, Callable, Optional, Sequence, TypeVar, Union

T = TypeVar("T")
Word = Union[str, Path]

# Seconds. It only bounds how long a failure takes, so it allows for a crowded machine.
PATIENCE = float(os.environ.get("IBPM_TEST_PATIENCE", 90))
PATH = os.environ.get("PATH", os.defpath) + ":/usr/local/sbin:/usr/sbin:/sbin"

_PR_SET_PDEATHSIG = 1
_prctl = ctypes.CDLL(None).prctl


class HarnessError(Exception):
    """A program is missing, refused, died or never got there."""


def find_program(name: str) -> str:
    path = shutil.which(name, path=PATH)
    if path is None:
        raise HarnessError(f"{name} is not installed; run scripts/install-deps")
    return path


def spawn(command: Sequence[Word], **options: Any) -> "subprocess.Popen[bytes]":
    """Popen, out of reach of the terminal's Ctrl-C. The child dies with the calling thread."""
    return subprocess.Popen(command, preexec_fn=_tie_to_parent(), start_new_session=True, **options)


def run(command: Sequence[Word], tied: bool = True,
        **options: Any) -> "subprocess.CompletedProcess[str]":
    """Runs to the end and captures the output, whatever the exit status.

    A program that ends by itself need not be `tied` to this one, which takes a slow, full fork.
    """
    options.setdefault("timeout", PATIENCE)
    return subprocess.run(command, preexec_fn=_tie_to_parent() if tied else None,
                          stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8",
                          errors="replace", **options)


def output_of(command: Sequence[Word], **options: Any) -> str:
    return require_success(run(command, **options)).stdout


def require_success(done: "subprocess.CompletedProcess[str]") -> "subprocess.CompletedProcess[str]":
    if done.returncode != 0:
        raise HarnessError(f"{' '.join(map(str, done.args))} exited with {done.returncode}:\n"
                           f"{done.stdout[-2000:]}{done.stderr[-4000:]}")
    return done


def wait_for(condition: Callable[[], Optional[T]], what: str = "", timeout: float = PATIENCE) -> T:
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while True:
        value = condition()
        if value:
            return value
        if time.monotonic() > deadline:
            raise HarnessError(f"gave up waiting for {what or condition} after {timeout:g} s")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)


def read_text(path: Path) -> str:
    """A file that may not exist yet and may hold any bytes."""
    return path.read_text("utf-8", "replace") if path.exists() else ""


def _tie_to_parent() -> Callable[[], None]:
    parent = os.getpid()

    def in_child() -> None:
        if _prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL)) != 0 or os.getppid() != parent:
            os._exit(127)

    return in_child
