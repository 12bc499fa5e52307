# SPDX-License-Identifier: BSD-2-Clause
"""OpenSM's console, its other plugins and its own PerfMgr, with ibpm loaded."""
import socket

import pytest

from sim import fat_tree
from sim.process import PATIENCE
from tap import GET

HOST = "n02 HCA-1"


def test_the_console_prints_what_ibpm_read_with_no_plugin(simulator, new_manager):
    manager = new_manager(keys={"plugins": "none"}).start()
    simulator.set_counter(simulator.topology.port(HOST), "symbol_errors", 12345)
    manager.sweep()
    errors = manager.console("perfmgr print_errors")
    assert HOST in errors and "12345" in errors and "n03" not in errors
    assert "12345" in manager.console(f"perfmgr print_counters {HOST}")


def test_clear_counters_resets_only_the_consoles_view(simulator, manager):
    port = simulator.topology.port(HOST)
    simulator.set_counter(port, "symbol_errors", 30)
    manager.sweep()
    manager.console("perfmgr clear_counters")
    simulator.set_counter(port, "symbol_errors", 34)
    manager.sweep()
    assert manager.console_counters()[port]["symbol_errors"] == 4
    assert manager.dump()[port]["symbol_errors"] == 34
    assert simulator.perfquery(port)["SymbolErrorCounter"] == 34


def test_console_off_stops_the_feed(new_manager):
    manager = new_manager(keys={"console": "off"}).start()
    assert manager.dump() and not manager.console_counters()


def test_an_opensm_without_a_console_is_not_fed(new_manager):
    manager = new_manager(options={"console": "off"}).start()
    names = [consumer["name"] for consumer in manager.status()["consumers"]]
    assert "windows" in names and "OpenSM console" not in names


def open_loopback_console(manager):
    """Starts the manager, and returns a connection that takes in as little as it can."""
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        address = placeholder.getsockname()
    manager.options.update(console="loopback", console_port=address[1])
    manager.start().wait_for_log(f"Console listening on port {address[1]}")
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
    client.settimeout(PATIENCE)
    client.connect(address)
    return client


@pytest.mark.slow
@pytest.mark.parametrize("topology", [fat_tree(leaves=64, hosts_per_leaf=64)], ids=["4096-hosts"])
def test_a_console_that_is_not_read_does_not_freeze_the_sm(simulator, new_manager):
    latecomer = simulator.topology.port("n0002 HCA-1")
    simulator.unlink(latecomer)
    manager = new_manager(keys={"plugins": "none"})
    with open_loopback_console(manager) as console:
        # The listing is larger than a socket's buffers, and OpenSM holds a lock while it prints.
        console.sendall(b"perfmgr print_counters\n")
        manager.wait_for(lambda: b"Last Reset" in console.recv(4096, socket.MSG_PEEK))
        simulator.relink(latecomer)
        manager.wait_for(lambda: manager.log().count("SUBNET UP") > 1)
        assert manager.wait_for(lambda: [line for line in manager.ibpm_log() if "console" in line])
        manager.sweep_until(lambda: latecomer in manager.dump())


def test_a_plugin_listed_later_gets_differences(simulator, new_manager, attach_recorder):
    port = simulator.topology.port(HOST)
    simulator.set_counters(port, symbol_errors=100, xmit_bytes=2 ** 40)
    manager = new_manager()
    recorder = attach_recorder(manager)
    first_bytes = manager.start().dump()[port]["xmit_bytes"]
    earlier = len(recorder.differences("xmit_data").get(port, []))
    for errors, sent in ((107, 2 ** 41), (110, 2 ** 42)):
        simulator.set_counters(port, symbol_errors=errors, xmit_bytes=sent)
        manager.sweep()

    errors, words = recorder.differences("symbol_err_cnt"), recorder.differences("xmit_data")
    assert errors.keys() == words.keys() == simulator.topology.links.keys()
    assert errors[port] == [0] * earlier + [7, 3]
    assert 4 * sum(words[port][earlier:]) == manager.dump()[port]["xmit_bytes"] - first_bytes


def test_a_plugin_listed_earlier_gets_nothing_and_a_warning(new_manager, attach_recorder):
    manager = new_manager()
    recorder = attach_recorder(manager, "recorder ibpm")
    manager.start().sweep()
    assert recorder.loaded() and not recorder.differences("xmit_data")
    assert [line for line in manager.ibpm_log() if "recorder" in line]


@pytest.mark.parametrize("perfmgr", ["TRUE", "FALSE"])
def test_there_are_never_two_sweepers(new_manager, attach_tap, perfmgr):
    manager = new_manager(options={"perfmgr": perfmgr, "perfmgr_sweep_time_s": 1})
    tap = attach_tap(manager)
    manager.start()
    manager.console("perfmgr enable")
    manager.console("perfmgr sweep")
    # The SM's thread takes requests in turn, so by the end of this it has handled that one.
    finished = len(manager.events("sm_sweep_done"))
    for sweeps in (1, 2):
        manager.console("resweep heavy")
        manager.wait_for(lambda: len(manager.events("sm_sweep_done")) >= finished + sweeps)
    manager.sweep()
    assert len({mad.thread for mad in tap.sent()}) == 1
    assert {mad.method for mad in tap.sent()} == {GET}
    assert manager.status()["last_sweep"]["ports_missed"] == 0


def test_perfmgr_disable_and_enable_pause_and_resume(new_manager):
    manager = new_manager(keys={"interval": "100ms"}, options={"perfmgr": "TRUE"}).start()
    manager.console("perfmgr disable")
    manager.wait_for(lambda: manager.status()["state"] == "paused")
    sweeps = manager.status()["sweeps"]
    manager.console("perfmgr enable")
    manager.wait_for(lambda: manager.status()["sweeps"] > sweeps + 1)
    assert manager.status()["state"] == "sweeping"


def test_perfmgrs_settings_become_the_defaults(new_manager, attach_tap):
    manager = new_manager(keys={"interval": None},
                          options={"perfmgr": "TRUE", "perfmgr_sweep_time_s": 77,
                                   "perfmgr_max_outstanding_queries": 3})
    tap = attach_tap(manager)
    manager.start()
    assert tap.most_in_flight()[0] == 3
    assert manager.status()["interval"] == 77
