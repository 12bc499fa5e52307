# SPDX-License-Identifier: BSD-2-Clause
"""Drives tests/feeder/history, whose commands are listed in history.c."""
import subprocess
from contextlib import suppress
from pathlib import Path

from .installation import SANITIZER_ENVIRONMENT, Installation
from .process import PATIENCE, HarnessError, read_text, spawn


class History:
    """Writes the database, the incidents and the windows of `state_dir`, from those times on."""

    def __init__(self, installation: Installation, state_dir: Path, snapshot: Path, wall_ns: int,
                 monotonic_ns: int) -> None:
        state_dir.mkdir()
        self._messages = snapshot.with_name("history.err")
        with self._messages.open("wb") as messages:
            self._process = spawn(
                [installation.prefix.parent / "tests/feeder/history",
                 installation.lib / "ibpm/sqlite.so", state_dir, snapshot, str(wall_ns),
                 str(monotonic_ns)], env=SANITIZER_ENVIRONMENT, cwd=state_dir,
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=messages)

    def __enter__(self) -> "History":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        try:
            if not error:
                self._process.communicate(timeout=PATIENCE)
        finally:
            with suppress(BrokenPipeError), self._process:
                self._process.kill()
        if not error and self._process.returncode != 0:
            raise self._failure()

    def __call__(self, *words: object) -> None:
        """Returns once the command has been carried out."""
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):
            self._process.stdin.write("\t".join(map(str, words)).encode() + b"\n")
            self._process.stdin.flush()
        while (line := self._process.stdout.readline().decode()) != "ok\n":
            if not line or line.startswith("fault ") and line != "fault \n":
                raise self._failure(line)

    def _failure(self, line: str = "") -> HarnessError:
        return HarnessError(f"cannot make up the past: {line}{read_text(self._messages)}".strip())
