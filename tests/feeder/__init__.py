# SPDX-License-Identifier: BSD-2-Clause
"""Drives the feeder program, whose commands are listed in feeder.c, with one plugin."""
import re
import subprocess
from pathlib import Path
from typing import Any, Mapping, NamedTuple, Optional

from sim import HarnessError, Installation
from sim.process import PATIENCE, output_of, spawn

Row = dict[str, Any]

START = 1700000000  # the virtual wall clock, one interval before the first sweep


def guid(node: int) -> str:
    return f"0x{0x1000 + node:016x}"


def _value(literal: str) -> Any:
    if literal.startswith("'"):
        return literal[1:-1].replace("''", "'")
    if literal.startswith("X'"):
        return bytes.fromhex(literal[2:-1])
    if literal == "NULL":
        return None
    return int(literal) if literal.lstrip("-").isdigit() else float(literal)


def query_text(database: Path, sql: str, **options: Any) -> str:
    """Asks the stock sqlite3 program, for SQL literals: version 3.26 cannot print JSON."""
    return output_of(["sqlite3", "-init", "/dev/null", "-readonly", "-header", "-quote", database,
                      sql], **options)


def query(database: Path, sql: str, **options: Any) -> list[Row]:
    lines: list[list[Any]] = [[]]
    for literal, end in re.findall(r"(X?(?:'[^']*')+|[^,\n]+)([,\n])",
                                   query_text(database, sql, **options)):
        lines[-1].append(_value(literal))
        if end == "\n":
            lines.append([])
    return [dict(zip(lines[0], values, strict=True)) for values in lines[1:-1]]


class Timing(NamedTuple):
    """A snapshot's, in seconds."""
    commit: float
    commit_cpu: float
    flush: float


class Feeder:
    def __init__(self, installation: Installation, database: Path,
                 keys: Optional[Mapping[str, object]] = None, plugin: str = "sqlite",
                 **options: Any) -> None:
        """`keys` are the plugin's, without its prefix; sizes are in bytes."""
        self.database = database
        self.fault = ""
        self.detail = ""
        self.log: list[str] = []
        self.timings: list[Timing] = []
        self.process = spawn([installation.prefix.parent / "tests/feeder/feeder",
                              installation.lib / f"ibpm/{plugin}.so", f"sqlite.path={database}",
                              *(f"{plugin}.{key}={value}" for key, value in (keys or {}).items())],
                             stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)

    @staticmethod
    def exporter(installation: Installation, address: str, **keys: object) -> "Feeder":
        """With the prometheus plugin; times are in nanoseconds."""
        return Feeder(installation, Path(), {"listen": address, **keys}, "prometheus")

    def send_fresh(self) -> None:
        """A sweep that is recent by the real clock: at boot, with an interval of years."""
        self("reboot", "interval 1", "skip", "interval 1e8", "send")

    def __enter__(self) -> "Feeder":
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.process.communicate(timeout=PATIENCE)
        finally:
            self.process.kill()
        if self.process.returncode != 0:
            raise HarnessError(f"the feeder exited with {self.process.returncode}")

    def __call__(self, *commands: str) -> None:
        """Returns once the plugin has handled them all."""
        assert self.process.stdin and self.process.stdout
        for command in commands:
            self.process.stdin.write(f"{command}\n".encode())
            self.process.stdin.flush()
            while (line := self.process.stdout.readline().decode()) != "ok\n":
                if not line:
                    raise HarnessError(f"the feeder ended at `{command}`")
                self._note(*line.rstrip("\n").split(" ", 1))

    def _note(self, kind: str, text: str = "") -> None:
        if kind == "fault":
            self.fault = text
        elif kind == "detail":
            self.detail = text
        elif kind == "log":
            self.log.append(text)
        elif kind == "took":
            self.timings.append(Timing(*map(float, text.split())))

    def sql(self, sql: str) -> list[Row]:
        return query(self.database, sql)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return [tuple(row.values()) for row in self.sql(sql)]
