# SPDX-License-Identifier: BSD-2-Clause
"""Makes the table of <ibpm/incidents.h>, for the feeder's `table` command."""
import struct
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from .table import write_rows

_ROW = struct.Struct("=Q3q2Q2I6B2x10I")
OPEN, ACKNOWLEDGED, CLOSED = 1, 2, 3
_LINK_ERRORS, _WARNING, _IS_PROBLEM = 6, 1, 8


class Incident(NamedTuple):
    """It is of the kind link_errors."""
    id: int
    opened: float
    message: str
    ports: Sequence[tuple[int, int]]  # GUID and number
    state: int = OPEN
    closed: float = 0


def write_table(path: Path, incidents: Iterable[Incident]) -> Path:
    rows, rest = [], b"\0"  # an empty text, at offset 0
    for each in incidents:
        ports = b"".join(struct.pack(">QB", *port) for port in each.ports)
        guid, number = each.ports[0]
        rows.append(_ROW.pack(
            each.id, round(each.opened * 1e9), round(each.closed * 1e9), 0, guid, 0,
            len(each.ports), 0, _LINK_ERRORS, _WARNING, each.state,
            _IS_PROBLEM * (each.state == OPEN), number, 0, len(each.ports),
            len(rest), 0, 0, 0, 0, len(rest) + len(ports), 0, 0, 0))
        rest += ports + each.message.encode() + b"\0"
    return write_rows(path, "incidents", rows, _ROW.size, rest)
