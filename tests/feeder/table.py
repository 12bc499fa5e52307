# SPDX-License-Identifier: BSD-2-Clause
"""Writes a state table of <ibpm/table.h>. The feeder's `table` command gives it its time."""
import struct
from collections.abc import Sequence
from pathlib import Path

_HEADER = struct.Struct("=8sIIQqII32s")


def write_rows(path: Path, name: str, rows: Sequence[bytes], stride: int,
               rest: bytes = b"") -> Path:
    body = b"".join(rows) + rest
    path.write_bytes(_HEADER.pack(b"ibpmtabl", 1, _HEADER.size, _HEADER.size + len(body), 0,
                                  len(rows), stride, name.encode()) + body)
    return path
