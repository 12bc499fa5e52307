# SPDX-License-Identifier: BSD-2-Clause
"""health as a node check, and as a Nagios plugin."""
import re
import shutil

import pytest

from incidents.faults import power_off, pull
from sim import Installation, rail_optimised

NOBODY = 65534
NAGIOS = re.compile(r"IBPM (OK|WARNING|CRITICAL|UNKNOWN) - [^|\n]+"
                    r"(\|( \w+=[\d.]+s?(;[\d:]*){3})+)?\n")


@pytest.fixture
def topology():
    return rail_optimised()


def check(manager, *words):
    done = manager.try_ibpm("health", *words)
    assert done.stderr == ""
    return done.returncode, done.stdout


def nagios(manager, *words):
    status, line = check(manager, *words, "--nagios")
    assert NAGIOS.fullmatch(line)[1] == ("OK", "WARNING", "CRITICAL", "UNKNOWN")[status]
    return status


def test_a_node_check_counts_the_rails_and_gives_one_line(topology, manager):
    assert check(manager, "g1", "--expect-ports", "8") == (
        0, "ok: 8 ports are active, and no incident needs attention\n")
    assert check(manager, "g[1-2]", "admin", "--expect-ports", "8") == (
        1, "problem: admin has 1 of 8 ports active\n")
    pull(manager, topology.port("g2 HCA-3"))
    assert check(manager, "g1", "--expect-ports", "8")[0] == 0
    assert check(manager, "g2", "--expect-ports", "8") == (
        1, "problem: g2 has 7 of 8 ports active; rail_down 1: g2 has lost 1 of its 8 links: "
           "rail3 port 2 to g2 HCA-3 port 1\n")
    assert "g2 has 7 of 8" in manager.try_ibpm("health", "g2", "--expect-ports", "8", "--format",
                                               "json").stdout

    # A rail that is known to be out is still out.
    manager.ibpm("ack", "1")
    assert (check(manager, "g2")[0], check(manager, "g2", "--expect-ports", "8")[0]) == (0, 1)
    assert manager.try_ibpm("health", "g9").returncode == 2


def test_a_node_check_fails_for_its_own_errors_and_not_for_a_plugin(topology, simulator, start):
    manager = start({"plugins": "qmap,missing"})
    simulator.set_counter(topology.port("rail5", 3), "symbol_errors", 500)
    manager.sweep()
    status, line = check(manager, "g3")
    assert status == 1 and "symbol_errors +500" in line
    assert check(manager, "g1")[0] == 0 and check(manager)[0] == 1


def test_a_node_check_that_cannot_tell_is_not_green(start):
    manager = start({"interval": "100ms"})
    manager.ibpm("pause")
    manager.wait_for(lambda: check(manager, "g1")[1].startswith("problem: stale"))
    assert nagios(manager, "g1") == nagios(manager) == 3
    manager.stop()
    status, line = check(manager, "g1")
    assert status == 1 and "no manager is running" in line
    assert nagios(manager, "g1") == nagios(manager) == 3


def test_nagios_gets_its_statuses_and_performance_data(topology, manager):
    assert nagios(manager) == nagios(manager, "g2", "--expect-ports", "8") == 0
    pull(manager, topology.port("g2 HCA-3"))
    assert (nagios(manager), nagios(manager, "g1"), nagios(manager, "g2")) == (1, 0, 1)
    status, line = check(manager, "g2", "--expect-ports", "8", "--nagios")
    assert status == 2
    assert " open=1;;;0 critical=0;;0;0 acknowledged=0;;;0 active_ports=7;;8:;0 age=" in line
    power_off(manager, "rail1")
    assert check(manager, "--nagios")[1].startswith("IBPM CRITICAL - switch_down 2: switch rail1")
    assert nagios(manager) == 2
    for slip in (["g9|x"], ["--expect-ports", "x"], ["--colour"]):
        assert nagios(manager, *slip) == 3


@pytest.mark.root
def test_anybody_may_look_and_few_may_tell(topology, manager, installation, folder):
    public = Installation(folder / "public")  # the build may be in a closed home folder
    shutil.copytree(installation.command.parent, public.command.parent)

    def as_nobody(line):
        return public.run(manager.run_dir, *line.split(), user=NOBODY, group=NOBODY,
                          extra_groups=[], cwd=folder)

    pull(manager, topology.port("g2 HCA-3"))
    for line in ("health g1 --expect-ports 8", "incidents", "maintenance", "forget"):
        assert as_nobody(line).returncode == 0, line
    assert "rail_down" in as_nobody("health g2").stdout
    for line in ("ack 1", "unack 1", "maintenance g2 --for 1h", "maintenance g2 --end",
                 "forget g2", "forget g2 --undo"):
        assert "permission denied" in as_nobody(line).stderr, line
    assert manager.incidents()[0]["state"] == "open"
