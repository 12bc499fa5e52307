# SPDX-License-Identifier: BSD-2-Clause
"""Readers see a change of topology at once, a sweep only when it is whole, and the SM's state."""
import os
import signal

import pytest

from running import slow_sweep
from sim import fat_tree
from sim.metrics import Endpoint
from sim.process import output_of, run


@pytest.fixture
def topology():
    return fat_tree(leaves=4, hosts_per_leaf=20, speed="HDR")


def test_a_new_host_shows_within_a_sweep_and_the_sweep_does_not(simulator, new_manager,
                                                                attach_faults):
    topology = simulator.topology
    new, worn = topology.port("n80 HCA-1"), topology.port("leaf01", 2)
    simulator.unlink(new)
    manager = new_manager(keys={"alerts.wait_percent": 0})
    set_fault = attach_faults(manager)
    before = manager.start().dump()

    def is_shown():
        assert manager.try_ibpm("health").returncode == 0
        return new in manager.dump()

    simulator.set_counter(worn, "xmit_wait", 0xd0000000)  # so that the sweep clears it
    with slow_sweep(manager, set_fault) as sweep:
        manager.change_subnet(lambda: simulator.relink(new))
        manager.wait_for(is_shown)
        during = manager.dump()
        assert is_shown() and "n80 HCA-1 port 1 is not read yet" in manager.ibpm("health")
        assert sweep.poll() is None
    assert [during.pop(port)["unread"] for port in (new, topology.peer(new))] == ["new"] * 2
    assert during == before

    after = manager.dump()
    assert after[worn]["xmit_wait"] == 0xd0000000
    assert {row["unread"] for row in after.values()} == {None}


def test_every_output_shows_a_pulled_cable_while_paused(simulator, new_manager):
    host = simulator.topology.port("n02 HCA-1")
    with Endpoint() as endpoint:
        manager = new_manager(keys={"plugins": "qmap,sqlite,prometheus",
                                    "prometheus.listen": endpoint.address}).start()
        manager.ibpm("pause")
        simulator.unlink(host)
        manager.wait_for(lambda: manager.dump()[host]["state"] == "down")
        assert [row["problem"] for row in manager.json("links")] == ["down"]
        manager.wait_for(lambda: endpoint.scrape().value("infiniband_switch_port_state",
                                                         switch="leaf01", port=2) == 0)

    (link,) = manager.wait_for(lambda: manager.sql(
        "SELECT time FROM port_history WHERE state = 'down' AND guid = ?", host.guid))
    assert manager.sql("SELECT time FROM events WHERE type = 'link_down'") == [link]
    assert len(manager.sql("SELECT * FROM sweeps")) == manager.status()["sweeps"]
    assert {plugin["dropped"] for plugin in manager.plugins().values()} == {0}


def test_ignored_hcas_say_so_and_are_no_problem(new_manager):
    manager = new_manager(keys={"ignore_hcas": "on"}).start()
    assert {(row["node_type"], row["unread"]) for row in manager.dump().values()} == {
        ("hca", "ignored"), ("switch", None)}
    assert manager.try_ibpm("health").returncode == 0


def test_health_says_why_a_port_is_stale(simulator, manager):
    port = simulator.topology.port("n02 HCA-1")
    simulator.set_error_rate(port, 100, attribute=0x12)
    manager.sweep()
    health = manager.try_ibpm("health")
    assert health.returncode == 1
    assert "n02 HCA-1 port 1 is stale: it does not answer" in health.stdout

    # A bounce does not make it a new port, of which nothing bad is known.
    for change, state in ((simulator.unlink, "down"), (simulator.relink, "active")):
        change(port)
        manager.wait_for(lambda: manager.dump()[port]["state"] == state)
    assert manager.dump()[port]["unread"] == "no_answer"


def test_a_restarted_plugin_gets_the_sms_state_again(new_manager):
    with Endpoint() as endpoint:
        manager = new_manager(keys={"plugins": "prometheus",
                                    "prometheus.listen": endpoint.address}).start()
        states = endpoint.scrape().find("ibpm_sm_state")
        os.kill(manager.plugins()["prometheus"]["pid"], signal.SIGKILL)
        manager.wait_for(lambda: manager.plugins()["prometheus"]["restarts"])
        manager.sweep()
        assert states and endpoint.scrape().find("ibpm_sm_state") == states


def test_a_reader_opens_a_table_until_the_manager_stops(manager, installation, compile_c):
    program = compile_c("modules/read_sm_state.c", "read_sm_state", f"-L{installation.lib}",
                        "-libpm-reader", f"-Wl,-rpath,{installation.lib}",
                        "-Wl,--allow-shlib-undefined")
    command = ["env", "LD_PRELOAD=" + ":".join(map(str, installation.sanitizer_preloads)), program,
               manager.run_dir]
    assert output_of(command) == "3\n"
    (manager.run_dir / "sm_state.table").unlink()
    manager.sweep()
    assert output_of(command) == "3\n"
    (manager.run_dir / "our.table").write_text("an operator's own file")
    manager.stop()
    assert "No such file" in run(command).stderr
    assert (manager.run_dir / "our.table").exists()
