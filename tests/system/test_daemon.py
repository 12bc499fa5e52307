# SPDX-License-Identifier: BSD-2-Clause
"""ibpmd, beside an OpenSM that has no plugin."""
import random
import re
import signal
import socket

import pytest

from conftest import NO_PLUGIN
from sim import Port
from sim.process import output_of
from tap import GET
from test_fabrics import MOVED_BY_MADS, differing, fabrics, random_values

NODE_INFO = 0x11


@pytest.mark.parametrize("topology", fabrics())
def test_it_has_the_plugins_ports_and_totals_and_sees_a_cable_go(simulator, new_manager,
                                                                 new_daemon):
    def lasting(rows):
        return {port: {key: value for key, value in row.items()
                       if key not in {*MOVED_BY_MADS, "time", "epoch"}}
                for port, row in rows.items()}

    fabric, chance = simulator.topology, random.Random(1)
    manager = new_manager(keys={"plugins": "none"}).start()
    for port in chance.sample(sorted(fabric.links), min(len(fabric.links), 40)):
        simulator.set_counters(port, **random_values(chance))
    manager.sweep()
    expected = lasting(manager.dump())
    large = len(fabric.links) >= 10000
    if large:  # a restart would route the fabric all over again
        manager.ibpm("pause")
    else:
        manager.stop()
        manager.options.update(NO_PLUGIN)
        manager.start(wait=False).wait_for_log("SUBNET UP")

    daemon = new_daemon(plugins="qmap").start()
    assert not differing(lasting(daemon.dump()), expected)
    assert expected.keys() == fabric.links.keys()

    cut = next(port for port in sorted(fabric.links) if port.guid == fabric.hosts()[-1].guid)
    simulator.unlink(cut)
    if not large:  # the pause after a discovery grows with the fabric
        (event,) = daemon.sweep_until(lambda: daemon.events("link_down"))
        assert Port.of(event) in (cut, fabric.peer(cut))
    else:
        daemon.sweep()
        assert daemon.dump(cut.guid)[cut]["stale"]


def test_it_follows_a_cable_out_and_in_and_sends_no_set(simulator, opensm, new_daemon, attach_tap):
    daemon = new_daemon(interval="100ms")
    tap = attach_tap(daemon)
    daemon.start()
    port = simulator.topology.port("n07 HCA-1")
    simulator.set_counter(port, "symbol_errors", 65000)
    simulator.unlink(port)
    daemon.wait_for(lambda: daemon.sql("SELECT * FROM events WHERE type = 'link_down'"))
    simulator.relink(port)
    daemon.wait_for(lambda: daemon.events("link_up") and not daemon.dump()[port]["stale"])
    assert daemon.dump()[port]["symbol_errors"] == 65000
    assert {mad.method for mad in tap.sent()} == {GET}


def test_the_timer_finds_what_no_reading_shows(simulator, opensm, new_daemon):
    fabric = simulator.topology
    daemon = new_daemon(discover_interval="1s").start()
    one, other = (fabric.free_port(fabric.node(name)) for name in ("leaf01", "leaf02"))
    simulator.link(one, other)
    daemon.wait_for(lambda: daemon.events("link_up"))
    daemon.sweep_until(lambda: not daemon.dump()[one]["stale"])


def test_a_node_that_discovery_cannot_reach_goes_and_comes_back(simulator, opensm, new_daemon):
    port = simulator.topology.port("n08 HCA-1")
    daemon = new_daemon(discover_interval="1s").start()
    simulator.set_error_rate(port, 100, NODE_INFO)
    daemon.wait_for(lambda: daemon.events("link_down"))
    simulator.set_error_rate(port, 0)
    daemon.sweep_until(lambda: daemon.events("link_up") and not daemon.dump()[port]["stale"])


def test_a_lid_that_moved_credits_nothing_to_its_old_port(simulator, opensm, new_daemon):
    clean, bad = (simulator.topology.port(name) for name in ("n05 HCA-1", "n06 HCA-1"))
    simulator.set_counter(bad, "symbol_errors", 900)
    daemon = new_daemon().start()
    lids = {port: simulator.lid(port) for port in (clean, bad)}
    port_guids = {port: daemon.dump()[port]["port_guid"] for port in lids}
    opensm.stop()
    cache = opensm.folder / "guid2lid"
    text = cache.read_text()
    for port, lid in ((clean, lids[bad]), (bad, lids[clean])):
        text = re.sub(f"{port_guids[port]} .*", f"{port_guids[port]} {lid:#06x} {lid:#06x}", text)
    cache.write_text(text)
    for port, lid in ((clean, lids[bad]), (bad, lids[clean])):
        simulator.command(f'Baselid "{simulator.topology.nodes[port.guid].id}"[1] {lid}')
    opensm.start(wait=False).wait_for_log("SUBNET UP")

    daemon.sweep()
    assert [daemon.dump()[port]["stale"] for port in lids] == [True, True]
    daemon.sweep_until(lambda: not daemon.dump()[clean]["stale"])
    rows = daemon.dump()
    assert [(rows[port]["lid"], rows[port]["symbol_errors"]) for port in lids] == [
        (lids[bad], 0), (lids[clean], 900)]


def test_it_tells_systemd_and_waits_for_its_port(new_manager, new_daemon, folder):
    daemon = new_daemon()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(folder / "notify"))
        systemd.settimeout(60)
        daemon.environment["NOTIFY_SOCKET"] = systemd.getsockname()
        daemon.start(wait=False, words=["--ca", "ibsim0", "--port", "1"])
        assert systemd.recv(100) == b"READY=1"
    daemon.wait_for_log("ibsim0 port 1 is not active yet")
    assert daemon.status()["state"] == "idle"
    new_manager(options=NO_PLUGIN).start(wait=False)
    daemon.wait_until_swept()


def test_it_waits_for_an_adapter_that_is_not_there(new_daemon):
    daemon = new_daemon().start(wait=False, words=["--ca", "mlx5_9"])
    daemon.wait_for_log("no InfiniBand port on mlx5_9; waiting")


def test_local_scope_reads_only_its_own_port(simulator, opensm, new_daemon, attach_tap):
    daemon = new_daemon(scope="local")
    tap = attach_tap(daemon)
    own = Port(daemon.host.guid, 1)
    daemon.start()
    simulator.set_counter(own, "symbol_errors", 5)
    daemon.sweep()
    (row,) = daemon.dump().values()
    assert (Port.of(row), row["symbol_errors"], row["stale"]) == (own, 5, False)
    assert (row["node_name"], row["peer_guid"], row["width"]) == (daemon.host.name, None, 4)
    assert daemon.sql("SELECT increase, peer_guid FROM port_errors") == [
        {"increase": 5, "peer_guid": None}]
    assert {mad.lid for mad in tap.sent()} == {simulator.lid(own)}
    assert daemon.json("links") == []
    for report in ("top", "errors", "congestion", "health", "events"):
        assert "0x0000000000000000" not in daemon.try_ibpm(report).stdout


def test_local_scope_sees_its_link_flap_go_and_come_back(simulator, opensm, new_daemon):
    def kinds():
        return sorted(row["kind"] for row in daemon.incidents())

    daemon = new_daemon(scope="local", interval="200ms").start()
    own = Port(daemon.host.guid, 1)
    assert daemon.try_ibpm("health", "--expect-ports", "1").returncode == 0
    simulator.set_counter(own, "link_downed", 12)
    daemon.sweep()
    assert kinds() == ["link_flapping"] and daemon.try_ibpm("health").returncode == 1
    assert [row["problem"] for row in daemon.json("links")] == ["flapping"]

    simulator.unlink(own)
    daemon.wait_for(lambda: daemon.dump()[own]["state"] == "down")
    assert kinds() == ["hosts_down", "link_flapping"]
    assert list(map(Port.of, daemon.wait_for(lambda: daemon.events("link_down")))) == [own]
    assert "0 of 1 ports" in daemon.try_ibpm("health", "n02", "--expect-ports", "1").stdout
    simulator.relink(own)
    daemon.wait_for(lambda: kinds() == ["link_flapping"] and not daemon.dump()[own]["stale"])


def test_it_notices_another_master(simulator, opensm, new_manager, new_daemon):
    daemon = new_daemon(discover_interval="1s").start()
    assert "sm_changed" not in daemon.ibpm("incidents")
    opensm.stop()
    new_manager(options=NO_PLUGIN, host=simulator.topology.hosts()[4]).start(wait=False)
    (incident,) = daemon.wait_for(
        lambda: [row for row in daemon.incidents() if row["kind"] == "sm_changed"])
    assert incident["node_name"] == "n05 HCA-1"


def test_names_and_reloads(simulator, opensm, new_daemon, folder):
    port = simulator.topology.port("leaf01")
    names, config = folder / "it's a \"map\"", folder / "ibpm.conf"
    names.write_text(f'{port.guid} "rack 7"\n')
    config.write_text("interval 1h\n")
    daemon = new_daemon(interval=None, config=config).start(words=["--node-name-map", str(names)])
    assert daemon.dump()[port]["node_name"] == "rack 7"
    config.write_text("interval 2h\n")
    daemon.process.send_signal(signal.SIGHUP)
    daemon.wait_for(lambda: daemon.status()["interval"] == 7200)
    config.write_text("scope local\n")
    assert "needs a restart" in daemon.try_ibpm("reload").stderr


@pytest.mark.parametrize("word, cause", [
    ("-oscope=rack", "fabric or local"), ("-ocolour=red", "unknown key"), ("-ox", "KEY=VALUE"),
    ("-P0", "1 to 254"), ("--node-name-map=/no/map", "no such"), ("now", "not an option")])
def test_a_wrong_option_ends_it_at_once(new_daemon, word, cause):
    daemon = new_daemon().start(wait=False, words=[word])
    assert daemon.process.wait(60) == 2 and cause in daemon.log()
    daemon.kill()


def test_it_needs_no_library_of_opensm(installation):
    libraries = output_of(["ldd", installation.prefix / "sbin/ibpmd"])
    assert "libibnetdisc" in libraries and not re.search("libopensm|libosm", libraries)
