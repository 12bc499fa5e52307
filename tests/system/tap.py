# SPDX-License-Identifier: BSD-2-Clause
"""Reads what interpose/tap.c saw of a subnet manager's performance MADs."""
from collections import Counter
from typing import NamedTuple

from sim.process import read_text

GET, SET = 1, 2
ALL_PORTS = 0xff
CLASS_PORT_INFO, PORT_COUNTERS, PORT_COUNTERS_EXTENDED = 0x01, 0x12, 0x1d


class Mad(NamedTuple):
    direction: str
    tid: int
    method: int
    attribute: int
    lid: int
    port: int
    thread: int


class Tap:
    def __init__(self, library, manager, delay_us=0):
        self._file = manager.folder / "tap"
        manager.preloads.append(library)
        manager.environment.update(TAP_FILE=str(self._file), TAP_DELAY_US=str(delay_us))

    def mads(self):
        whole_lines = read_text(self._file).split("\n")[:-1]
        return [Mad(direction, *map(int, numbers))
                for direction, *numbers in map(str.split, whole_lines)]

    def sent(self):
        return [mad for mad in self.mads() if mad.direction == "send"]

    def forget(self):
        self._file.write_text("")

    def in_flight(self):
        return sum(1 if mad.direction == "send" else -1 for mad in self.mads())

    def most_in_flight(self):
        """The peak in all, and the peak to one LID."""
        flying = {}
        peak = peak_per_lid = 0
        for mad in self.mads():
            if mad.direction == "send":
                flying[mad.tid] = mad.lid
                peak = max(peak, len(flying))
                peak_per_lid = max(peak_per_lid, Counter(flying.values())[mad.lid])
            else:
                flying.pop(mad.tid, None)
        return peak, peak_per_lid
