# SPDX-License-Identifier: BSD-2-Clause
"""Loads modules/recorder.c beside ibpm, and reads what it was told."""
from sim import Port
from sim.process import read_text


class Recorder:
    def __init__(self, library, manager, order="ibpm recorder", delay_us=0):
        self._file = manager.folder / "recorded"
        manager.options["event_plugin_name"] = order
        manager.environment.update(LD_LIBRARY_PATH=str(library.parent),
                                   RECORDER_FILE=str(self._file), RECORDER_DELAY_US=str(delay_us))

    def loaded(self):
        return self._file.exists()

    def differences(self, counter):
        """For each port, a list with one value a sweep."""
        found = {}
        for line in read_text(self._file).split("\n")[:-1]:
            guid, number, name, difference = line.split()
            if name == counter:
                found.setdefault(Port(guid, int(number)), []).append(int(difference))
        return found
