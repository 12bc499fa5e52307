# SPDX-License-Identifier: BSD-2-Clause
"""Drives the feeder program, whose commands are listed in feeder.c, with the sqlite plugin."""
import json
import subprocess
from pathlib import Path
from typing import Any

from sim import HarnessError, Installation
from sim.process import PATIENCE, output_of, spawn

Row = dict[str, Any]

START = 1700000000  # the virtual wall clock, one interval before the first sweep


def guid(node: int) -> str:
    return f"0x{0x1000 + node:016x}"


def query(database: Path, sql: str, **options: Any) -> list[Row]:
    """Asks the stock sqlite3 program."""
    command = ["sqlite3", "-init", "/dev/null", "-readonly", "-json", str(database), sql]
    return list(json.loads(output_of(command, **options) or "[]"))


class Feeder:
    def __init__(self, installation: Installation, database: Path, **options: Any) -> None:
        self.database = database
        self.fault = ""
        self.process = spawn([installation.prefix.parent / "tests/feeder/feeder",
                              installation.lib / "ibpm/sqlite.so", f"sqlite.path={database}"],
                             stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)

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
                if line.startswith("fault "):
                    self.fault = line.removeprefix("fault ").strip()

    def sql(self, sql: str) -> list[Row]:
        return query(self.database, sql)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return [tuple(row.values()) for row in self.sql(sql)]
