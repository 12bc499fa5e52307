# SPDX-License-Identifier: BSD-2-Clause
"""OpenSM's console. It is the local one, on a pipe, so it opens no port."""
from pathlib import Path
from typing import IO, Any, Callable

from .counters import COUNTERS
from .process import read_text
from .topology import Port

_PROMPT = "OpenSM $ "


class Console:
    """Answers go to a file, which can never fill up and block the subnet manager."""

    def __init__(self, keyboard: IO[bytes], screen: Path,
                 wait_for: Callable[[Callable[[], bool], str], object]) -> None:
        self._keyboard = keyboard
        self._screen = screen
        self._wait_for = wait_for
        self._commands = 0

    def command(self, line: str) -> str:
        self._wait_for_prompt()
        earlier = len(read_text(self._screen))
        self._keyboard.write(line.encode() + b"\n")
        self._commands += 1
        self._wait_for_prompt()
        return read_text(self._screen)[earlier:].split(_PROMPT)[0]

    def _wait_for_prompt(self) -> None:
        self._wait_for(lambda: read_text(self._screen).count(_PROMPT) > self._commands,
                       "the console's prompt")


def parse_counter_dump(text: str) -> dict[Port, dict[str, Any]]:
    """The file of `perfmgr dump_counters mach`, in ibpm's names and units."""
    rows = {}
    columns: list[str] = []
    for line in filter(None, text.split("\n")):
        if line.startswith("Name\tGUID\t"):
            columns = line.split("\t")
            continue
        cells = dict(zip(columns, line.split("\t"), strict=True))
        port = Port(f"0x{int(cells['GUID'], 16):016x}", int(cells["Port"]))
        totals: dict[str, Any] = {name: int(cells[counter.column]) * counter.scale
                                  for name, counter in COUNTERS.items()}
        rows[port] = {"node_name": cells["Name"], **totals}
    return rows
