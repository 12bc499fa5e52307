# SPDX-License-Identifier: BSD-2-Clause
"""Makes the table of <ibpm/diagnostics.h>, for the feeder's `table` command."""
import math
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from .table import write_rows

_ROW = struct.Struct("=Qqqq 4d B17s17s17s8s4x 3d 32x 4d 8B")
OPTICAL, UNPLUGGED = 2, 4


class Reading(NamedTuple):
    guid: int
    port: int
    serial: str
    rx_power: float = -1
    raw_ber: float = 1e-8
    effective_ber: float = 0
    tx_power: float = 1
    temperature: float = 45
    kind: int = OPTICAL
    drop: tuple[int, int, int] = (0, 0, 0)  # its reason, its peer's, and the blame


def write_table(path: Path, time: float, readings: Iterable[Reading], interval: int = 900) -> Path:
    """Each module's limits are 80 C, and -10 and -7 dBm."""
    ns = round(time * 1e9)
    rows = [_ROW.pack(each.guid, ns, ns, interval * 10 ** 9, math.nan, 80, -10, -7, each.kind,
                      b"NVIDIA", b"MMA4Z00-NS", each.serial.encode(), b"A1", each.temperature,
                      each.rx_power, each.tx_power, each.raw_ber, each.effective_ber, 0, interval,
                      each.port, 0, 0, 0, 1, *each.drop) for each in sorted(readings)]
    return write_rows(path, "diagnostics", rows, _ROW.size)
