# SPDX-License-Identifier: BSD-2-Clause
"""The installed ibpm that scripts/build leaves in $IBPM_BUILD/stage.

With IBPM_PACKAGED set, it is the one that the Debian packages have installed.
IBPM_PLAIN_COMMAND may name an `ibpm` without sanitizers, which starts several times as fast.
"""
import copy
import os
import re
import subprocess
from functools import cached_property
from pathlib import Path
from typing import Any, Mapping, Optional, Sequence

from .process import PATH, HarnessError, Word, find_program, output_of, run

_HERE = Path(__file__).resolve().parent
SOURCE = _HERE.parent

SANITIZER_ENVIRONMENT = {"ASAN_OPTIONS": f"suppressions='{_HERE}/asan.supp'",
                         "LSAN_OPTIONS": f"suppressions='{_HERE}/lsan.supp':print_suppressions=0",
                         # OpenSM and the simulator's shim are not built for it.
                         "TSAN_OPTIONS": "ignore_noninstrumented_modules=1",
                         "UBSAN_OPTIONS": "print_stacktrace=1"}
# To match suppressions, ASan would read the debug information of every library in every OpenSM,
# which costs as much as the rest of a short test. A report gets its names from addr2line instead.
OPENSM_SANITIZER_ENVIRONMENT = {
    **SANITIZER_ENVIRONMENT, "ASAN_OPTIONS": SANITIZER_ENVIRONMENT["ASAN_OPTIONS"] + ":symbolize=0"}
_SANITIZER_REPORT = re.compile(r"^.*(Sanitizer|: runtime error: )", re.M)
_NAMELESS_FRAME = re.compile(r"(#\d+ 0x[0-9a-f]+) +\((/.*)\+(0x[0-9a-f]+)\)")


def require_no_sanitizer_report(output: str) -> None:
    if report := _SANITIZER_REPORT.search(output):
        raise HarnessError("a sanitizer reported:\n"
                           + _NAMELESS_FRAME.sub(_name_frame, output[report.start():][:8000]))


def _name_frame(frame: re.Match[str]) -> str:
    start, module, offset = frame.groups()
    place = run([find_program("addr2line"), "--functions", "--pretty-print", "-e", module, offset])
    return f"{start} in {place.stdout.strip()} ({module}+{offset})"


class Installation:
    def __init__(self, prefix: Optional[Path] = None) -> None:
        build = Path(os.environ.get("IBPM_BUILD") or SOURCE / "build/default")
        if prefix is None and os.environ.get("IBPM_PACKAGED"):
            self.prefix = Path("/usr")
            self.lib = self.prefix / "lib" / output_of(["cc", "-print-multiarch"]).strip()
        else:
            self.prefix = (prefix or build / "stage").resolve()
            self.lib = self.prefix / "lib"
        self.include = self.prefix / "include"
        self.command = self.prefix / "bin/ibpm"
        self._plain_command = None if prefix else os.environ.get("IBPM_PLAIN_COMMAND")

    @staticmethod
    def of_release(version: str) -> "Installation":
        """What scripts/build-release has built."""
        build = SOURCE / "build/releases" / version
        if not (build / "built-from").is_file():
            raise HarnessError(f"release {version} is not built; run scripts/build-release")
        return Installation(build / "stage")

    def with_command_of(self, other: "Installation") -> "Installation":
        """This one's manager and plugins, with the `ibpm` command of another."""
        mixed = copy.copy(self)
        mixed.command = other.command
        mixed._plain_command = other._plain_command
        return mixed

    @cached_property
    def sanitizer_preloads(self) -> list[Path]:
        """ASan's or TSan's runtime, if this build needs it: a plain opensm must load it first."""
        module = self.lib / "libibpm.so"
        if not module.is_file():
            raise HarnessError(f"{module} is missing; run scripts/build")
        libraries = output_of(["ldd", module])
        return [Path(path) for path in re.findall(r"lib[at]san\S* => (\S+)", libraries)]

    @property
    def has_tsan(self) -> bool:
        return any("tsan" in path.name for path in self.sanitizer_preloads)

    def run(self, run_dir: Path, *words: Word, environment: Optional[Mapping[str, str]] = None,
            **options: Any) -> "subprocess.CompletedProcess[str]":
        """`ibpm WORDS`. run_dir is required so that it never finds a production manager."""
        environment = {"PATH": PATH, "IBPM_RUN_DIR": str(run_dir), **SANITIZER_ENVIRONMENT,
                       **(environment or {})}
        done = run([self.command_for(words), *words], tied=False, env=environment, **options)
        require_no_sanitizer_report(done.stderr)
        return done

    def command_for(self, words: Sequence[Word]) -> Word:
        # A bare sweep, a third of all commands, only steps the manager on.
        # Commands that run to their end have one thread, in which TSan can find nothing.
        if self._plain_command and (words == ("sweep",) or self.has_tsan):
            return self._plain_command
        return self.command
