# SPDX-License-Identifier: BSD-2-Clause
"""Each format of the saved incidents opens whole. make-incidents-fixture has their history."""
import json
import shutil
import time

import pytest

from incidents.faults import cables_of
from sim.installation import SOURCE


@pytest.fixture(params=sorted(SOURCE.glob("tests/fixtures/incidents-*")),
                ids=lambda path: path.name)
def stored(request):
    return request.param


@pytest.fixture
def topology(stored):
    return stored / "fabric.topo"


def test_incidents_maintenance_forgotten_ports_and_waiting_pages(stored, simulator, new_manager,
                                                                 compile_c, pager):
    answers = json.loads((stored / "answers.json").read_text())
    shift = round(answers.pop("time") + 10 - time.time())
    manager = new_manager(keys=pager.keys, environment={"CLOCK_SHIFT": str(shift)},
                          preloads=[compile_c("interpose/other_day.c", "other_day.so")])
    shutil.copytree(stored / "state", manager.state_dir, dirs_exist_ok=True)
    for port in cables_of(simulator.topology, ("leaf02", "n03", "n04"), but=()):
        simulator.unlink(port)
    manager.start()
    for command, rows in answers.items():
        assert rows and all(old.items() <= new.items()
                            for old, new in zip(rows, manager.json(command), strict=True)), command
    assert sorted(pager.changes(manager, 3)) == ["acknowledged switch_down", "open link_errors",
                                                 "open switch_down"]
