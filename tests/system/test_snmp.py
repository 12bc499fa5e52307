# SPDX-License-Identifier: BSD-2-Clause
"""The snmp plugin, through the real snmpd, snmptrapd and tools."""
import grp
import os
import pwd
import re
import shlex
import signal
from datetime import datetime, timezone
from pathlib import Path

import pytest

from incidents.faults import power_off, power_on
from mib import Mib, camel
from sim import Port, Simulator, fat_tree
from sim.counters import COUNTERS
from sim.installation import SOURCE
from sim.process import output_of
from sim.snmp import ROOT, TRAP_OID, Snmpd, Snmptrapd, free_udp_address, index_of

# How the tools show each of the MIB's types.
WIRE_TYPES = {"Counter32": "Counter32", "Counter64": "Counter64", "Gauge32": "Gauge32",
              "Unsigned32": "Gauge32", "Enumeration": "INTEGER", "TruthValue": "INTEGER",
              "OctetString": "Hex-STRING", "Bits": "Hex-STRING", "DateAndTime": "Hex-STRING"}


@pytest.fixture(scope="module")
def mib(installation):
    return Mib(installation)


@pytest.fixture
def snmpd(folder):
    """Not yet started."""
    daemon = Snmpd(folder / "snmpd")
    yield daemon
    daemon.stop()


@pytest.fixture
def notified(folder, snmpd, mib):
    """notified(NAME) lists those that snmptrapd has, each checked against the MIB."""
    def fields_of(name):
        declared = [item.get("name") for item in mib.nodes[name].find("objects")]
        for trap in daemon.received():
            if trap[TRAP_OID] == mib.oid(name):
                fields = {mib.name(oid): value for oid, value in trap.items() if mib.name(oid)}
                assert list(fields) == declared
                yield {key.removeprefix("ibpmEvent"): value for key, value in fields.items()}

    daemon = Snmptrapd(folder / "snmptrapd")
    snmpd.config.append(f"trap2sink {daemon.address} public")
    daemon.start()
    yield lambda name: list(fields_of(name))
    daemon.stop()


@pytest.fixture
def start(new_manager, snmpd):
    def start_manager(keys=None, with_snmpd=True):
        if with_snmpd:
            snmpd.start()
        return new_manager(keys={"plugins": "snmp", "snmp.agentx": snmpd.agentx,
                                 **(keys or {})}).start()

    return start_manager


@pytest.fixture
def port(simulator):
    return simulator.topology.port("leaf01", 2)


def octets(port):
    return bytes.fromhex(port.guid[2:])


def fault(manager):
    return manager.plugins()["snmp"]["fault"] or ""


def wait_for_service(manager, snmpd, mib):
    manager.wait_for(lambda: not fault(manager), "the fault to end")
    sweeps = manager.status()["sweeps"]
    manager.wait_for(lambda: snmpd.get(mib.oid("ibpmSweeps") + ".0") == sweeps, "an answer")


def ends(fields):
    return [(fields[guid], fields[number], fields[name].decode()) for guid, number, name
            in (("Guid", "Port", "NodeName"), ("PeerGuid", "PeerPort", "PeerName"))]


def cable(topology, port):
    return [(octets(end), end.number, topology.name(end)) for end in (port, topology.peer(port))]


def of_qm9700s():
    fabric = fat_tree(1, 2, 1, spare_ports=62)
    fabric.switch_device_id = 0xd2f2
    return fabric


@pytest.mark.parametrize("topology", [of_qm9700s()], ids=["QM9700"])
def test_a_port_has_its_label(start, snmpd, mib, port):
    wait_for_service(start(), snmpd, mib)
    assert snmpd.get(f"{mib.oid('ibpmPortLabel')}.{index_of(port)}") == b"1/2"


def test_the_mib_passes_smilint_at_its_strictest(mib):
    done = mib.run("smilint", "-l", "6")
    assert done.stdout + done.stderr == ""


def test_the_mib_agrees_with_the_counter_table(mib, compile_c):
    table = [line.split("\t") for line in
             output_of([compile_c("modules/list_counters.c", "list_counters")]).splitlines()]
    columns = mib.nodes["ibpmCounterEntry"].findall("column")
    bits = mib.types["IbpmCounterSet"].findall("namednumber")
    assert len(table) == len(columns) == len(bits)
    for number, ((name, unit, meaning), column, bit) in enumerate(zip(table, columns, bits)):
        assert mib.oid(camel(name)) == f"{ROOT}.1.4.1.{number + 1}" == "." + column.get("oid")
        assert column.findtext("units") == unit
        assert " ".join(column.findtext("description").split()).startswith(meaning)
        assert (bit.get("name").lower(), int(bit.get("number"))) == (name.replace("_", ""), number)


def test_the_agent_serves_what_the_mib_declares(start, snmpd, mib):
    start().ibpm("ack", "--kind", "link_degraded", "--note", "EDR by design")
    walk = snmpd.try_tool("snmpbulkwalk", ROOT)
    assert walk.returncode == 0
    served = {(mib.name(oid), kind) for oid, kind in re.findall(r"(\S+) = ([\w-]+):", walk.stdout)}
    readable = {name for name, node in mib.nodes.items() if node.findtext("access") == "readonly"}
    # net-snmp prints no type for an empty text, such as these ports' labels.
    unsupported = {name for name in readable if re.match("ibpm(Qp1|Fec|PortLabel)", name)}
    assert served == {
        (name, WIRE_TYPES[mib.syntax(name).get("basetype") or mib.syntax(name).get("name")])
        for name in readable - unsupported}


def test_totals_read_back_exactly_and_unsupported_ones_are_absent(simulator, start, snmpd, mib,
                                                                  port):
    values = {name: (2 ** min(counter.bits - 2, 58) - number % 3) * counter.scale
              for number, (name, counter) in enumerate(COUNTERS.items())
              if name != "multicast_rcv_packets"}  # ibsim never sends it
    manager = start()
    simulator.set_counters(port, **values)
    manager.sweep()
    for name in ("xmit_bytes", "rcv_bytes", "xmit_packets", "rcv_packets"):
        total = manager.dump()[port][name]
        assert total >= values[name]  # the sweep's own MADs add to these
        values[name] = total
    answers = snmpd.ask("snmpget", *(mib.oid(camel(name), port) for name in values))
    assert list(answers.values()) == list(values.values())
    assert snmpd.walk(mib.oid("ibpmXmitBytes")) == {
        mib.oid("ibpmXmitBytes", end): row["xmit_bytes"] for end, row in manager.dump().items()}
    for absent in (mib.oid("ibpmQp1Dropped", port), mib.oid("ibpmXmitBytes", Port(port.guid, 99))):
        assert snmpd.get(absent).startswith("No Such Instance")
    assert snmpd.get(f"{ROOT}.1.99.0").startswith("No Such Object")
    assert "notWritable" in snmpd.try_tool("snmpset", f"{ROOT}.1.1.1.0", "s", "other").stderr


def test_tables_describe_the_fabric_and_the_manager(simulator, start, snmpd, mib, port):
    topology, peer = simulator.topology, simulator.topology.peer(port)
    manager = start({"fabric": "hall2"})
    served = snmpd.walk(ROOT)

    def column(name):
        return {oid: value for oid, value in served.items() if mib.name(oid) == name}

    assert list(zip(column("ibpmNodeName").values(),
                    (mib.label("ibpmNodeType", n) for n in column("ibpmNodeType").values()))) == [
        (node.name.encode(), node.kind) for _, node in sorted(topology.nodes.items())]
    assert column("ibpmLinkPeerName") == {
        mib.oid("ibpmLinkPeerName", end): topology.name(link.peer).encode()
        for end, link in topology.links.items() if end < link.peer}
    expected = {"NodeName": b"leaf01", "Lid": simulator.lid(port), "Width": 4, "Rate": 100000,
                "PeerGuid": octets(peer), "PeerPort": 1, "PeerName": b"n02 HCA-1", "Stale": 2,
                "Epoch": served[mib.oid("ibpmEpoch") + ".0"], "LowerBounds": bytes(4)}
    assert {key: served[mib.oid("ibpmPort" + key, port)] for key in expected} == expected
    assert [mib.label(name, served[mib.oid(name, port)])
            for name in ("ibpmPortState", "ibpmPortSpeed")] == ["active", "edr"]
    status = manager.status()
    expected = {"Fabric": b"hall2", "Interval": 86400000, "Sweeps": status["sweeps"],
                "SweepMads": status["last_sweep"]["mads"], "Nodes": len(topology.nodes),
                "PortsLinked": len(topology.links), "PortsMissed": 0}
    assert {key: served[mib.oid("ibpm" + key) + ".0"] for key in expected} == expected
    date = served[mib.oid("ibpmPortReadTime", port)]
    read = datetime(date[0] * 256 + date[1], *date[2:7], date[7] * 100000, timezone.utc)
    assert read.timestamp() == pytest.approx(manager.dump()[port]["time"], abs=0.11)

    simulator.set_counter(port, "link_recoveries", 255)
    manager.sweep()
    assert snmpd.get(mib.oid("ibpmPortLowerBounds", port)) == bytes([0, 0x20, 0, 0])


def test_getnext_finds_the_successor_of_any_name(start, snmpd, mib, port):
    def arcs(oid):
        return [int(arc) for arc in oid[1:].split(".")]

    start()
    names = sorted(snmpd.walk(ROOT), key=arcs)
    cell = mib.oid("ibpmXmitBytes", port)
    prefixes = [cell.rsplit(".", cut)[0] for cut in range(15)]
    for suffix in ("", ".0", ".256", ".4294967295", ".1" * 60):
        asked = [oid + suffix for oid in prefixes if arcs(oid + suffix) < arcs(names[-1])]
        answer = snmpd.try_tool("snmpgetnext", *asked).stdout
        assert re.findall(r"^(\S+) =", answer, re.M) == [
            next(name for name in names if arcs(name) > arcs(oid)) for oid in asked]


def test_an_unlinked_cable_is_notified_with_both_ends(simulator, notified, start, snmpd, mib, port):
    manager = start()
    for change, name, state in ((simulator.unlink, "ibpmLinkDown", "down"),
                                (simulator.relink, "ibpmLinkUp", "active")):
        change(port)
        (fields,) = manager.sweep_until(lambda: notified(name))
        assert ends(fields) == cable(simulator.topology, port)
        manager.sweep_until(lambda: state == mib.label(
            "ibpmLinkState", snmpd.get(mib.oid("ibpmLinkState", port))))


def test_alerts_and_the_state_of_the_sm_are_notified(simulator, notified, start, mib, port):
    manager = start({"alerts.quiet": "100ms"})
    manager.wait_for(lambda: "master" in [mib.label("ibpmEventSmState", fields["SmState"])
                                          for fields in notified("ibpmSmStateChanged")])
    simulator.set_counter(port, "link_integrity_errors", 3)
    for name, severity in (("ibpmAlertRaised", "warning"), ("ibpmAlertCleared", "info")):
        (fields,) = manager.sweep_until(lambda: notified(name))
        assert ends(fields) == cable(simulator.topology, port)
        assert fields["Counter"] == b"link_integrity_errors"
        assert mib.label("ibpmEventSeverity", fields["Severity"]) == severity


def test_events_over_the_limit_are_counted(simulator, notified, start, snmpd, mib):
    # Incidents that open meanwhile would be dropped too, and change the count.
    manager = start({"snmp.notifications": 1, "alerts.settle": "10m"})
    for number in (2, 3, 4):
        simulator.set_counter(simulator.topology.port("leaf01", number), "buffer_overruns", 3)
    manager.sweep()
    manager.wait_for(lambda: sum(fields["Count"] for fields in notified("ibpmEventsDropped")) == 2)
    assert len(notified("ibpmAlertRaised")) == 1
    assert snmpd.get(mib.oid("ibpmNotificationsDropped") + ".0") == 2


@pytest.mark.parametrize("topology", [fat_tree(leaves=4, hosts_per_leaf=40)], ids=["160 hosts"])
def test_a_burst_within_the_limit_arrives_whole(simulator, notified, start):
    manager = start({"snmp.notifications": 1000})
    for host in simulator.topology.hosts()[1:]:
        simulator.unlink(Port(host.guid, 1))
    manager.sweep_until(lambda: len(notified("ibpmLinkDown")) >= 159)
    assert len({fields["PeerName"] for fields in notified("ibpmLinkDown")}) == 159


@pytest.mark.parametrize("topology", [fat_tree(leaves=4, hosts_per_leaf=40)], ids=["160 hosts"])
def test_a_storm_of_alerts_ends_in_a_summary(simulator, notified, start):
    manager = start({"snmp.notifications": 1000})
    for port in simulator.topology.links:
        simulator.set_counter(port, "buffer_overruns", 3)
    manager.sweep()
    (summary,) = manager.wait_for(lambda: notified("ibpmAlertsWithheld"))
    assert summary["Count"] + len(notified("ibpmAlertRaised")) == len(simulator.topology.links)


def test_snmpd_may_start_later_and_restart(simulator, notified, start, snmpd, mib, port):
    manager = start(with_snmpd=False)
    for name in ("link_integrity_errors", "buffer_overruns"):
        manager.wait_for(lambda: "cannot connect" in fault(manager))
        simulator.set_counter(port, name, 3)
        manager.sweep()
        snmpd.start()
        wait_for_service(manager, snmpd, mib)
        manager.wait_for(lambda: name.encode() in [
            fields["Counter"] for fields in notified("ibpmAlertRaised")])
        snmpd.stop()
    assert manager.plugins()["snmp"]["restarts"] == 0


@pytest.mark.slow
def test_a_hung_snmpd_holds_up_neither_sweeps_nor_a_reload(start, snmpd, mib):
    manager = start()
    snmpd.process.send_signal(signal.SIGSTOP)
    manager.sweep_until(lambda: "does not answer" in fault(manager))
    assert manager.plugins()["snmp"]["restarts"] == 0
    manager.keys["snmp.notifications"] = 0
    manager.write_options()
    manager.ibpm("reload")
    manager.sweep_until(lambda: "does not answer" in fault(manager))
    snmpd.process.send_signal(signal.SIGCONT)
    wait_for_service(manager, snmpd, mib)
    assert not any("did not stop in time" in line for line in manager.ibpm_log())


@pytest.mark.parametrize("blow", [signal.SIGKILL,
                                  pytest.param(signal.SIGSTOP, marks=pytest.mark.slow)])
def test_service_comes_back_after_the_child_is_lost(start, snmpd, mib, blow):
    manager = start()
    os.kill(manager.plugins()["snmp"]["pid"], blow)
    manager.wait_for(lambda: manager.plugins()["snmp"]["restarts"] == 1)
    wait_for_service(manager, snmpd, mib)
    manager.sweep()
    assert manager.status()["last_sweep"]["ports_missed"] == 0
    assert "netsnmp" not in Path(f"/proc/{manager.process.pid}/maps").read_text()


@pytest.mark.root
def test_only_the_first_connection_is_made_as_root(start, snmpd, mib):
    snmpd.config.remove("agentXPerms 0666 0755")
    manager = start({"user": "daemon"})
    wait_for_service(manager, snmpd, mib)
    for thread in Path(f"/proc/{manager.plugins()['snmp']['pid']}/task").iterdir():
        assert "Uid:" + f"\t{pwd.getpwnam('daemon').pw_uid}" * 4 in (thread / "status").read_text()
    snmpd.stop()
    snmpd.start()
    manager.wait_for(lambda: "Permission denied" in fault(manager))
    assert "agentXPerms" in fault(manager)


def test_the_root_can_be_moved_and_one_that_is_taken_is_reported(start, new_manager, snmpd, folder):
    moved = ".1.3.6.1.4.1.32473.2147483647"
    manager = start({"snmp.root": moved, "fabric": "first"})
    assert snmpd.get(f"{moved}.1.1.1.0") == b"first"
    assert snmpd.get(f"{ROOT}.1.1.1.0").startswith("No Such Object")

    with (Simulator(fat_tree().write(folder / "other.topo"), folder / "other") as other,
          new_manager(other, keys={
              "plugins": "snmp", "snmp.agentx": snmpd.agentx, "snmp.root": moved,
              "fabric": "second"}) as second):
        second.start().wait_for(lambda: "refuses to register" in fault(second))
        assert snmpd.get(f"{moved}.1.1.1.0") == b"first"
        manager.stop()
        second.wait_for(lambda: not fault(second))
        assert snmpd.get(f"{moved}.1.1.1.0") == b"second"


@pytest.mark.root
def test_the_manuals_snmpv3_configuration_works(start, snmpd, mib, notified):
    manual = (SOURCE / "docs/snmp.md").read_text().replace("\\\n", "")
    config = re.search(r"^    master agentx\n(    .*\n)*", manual, re.M)[0]
    tool, *security, _, column = shlex.split(re.search(r"snmpbulkwalk -v3.*", manual)[0])
    sink = snmpd.config[-1]
    assert " root ibpm\n" in config  # a user that this machine may lack
    config = config.replace(" ibpm\n", f" {grp.getgrgid(pwd.getpwnam('nobody').pw_gid).gr_name}\n")
    snmpd.config = [*re.sub("trap2sink.*", sink, config).splitlines(),
                    f"agentXSocket {snmpd.agentx}"]
    snmpd.address = free_udp_address()

    manager = start({"user": "nobody"}, with_snmpd=False)
    snmpd.start()
    manager.wait_for(lambda: not fault(manager) and notified("ibpmSmStateChanged"))
    assert snmpd.ask(tool, column, security=security) == {
        mib.oid("ibpmXmitBytes", end): row["xmit_bytes"] for end, row in manager.dump().items()}
    unencrypted = [word.replace("authPriv", "authNoPriv") for word in security]
    assert "authorizationError" in snmpd.try_tool("snmpget", column, security=unencrypted).stderr


@pytest.mark.parametrize("setting, allowed", [
    *((f"root={oid}", False) for oid in ("1.3", "1..3.6", "1.3.6.", "3.1.1", "1.40.1", "1.3.-6",
                                         "1.3.2147483648", "iso.3.6", "1" + ".1" * 64)),
    *((f"agentx={address}", False) for address in ("agentx", "/" + "x" * 107, "tcp:705",
                                                   "tcp::705", "tcp:localhost:65536")),
    ("notifications=1001", False), ("root=.1.3.6", True), ("agentx=tcp:[::1]:705", True)])
def test_options_are_checked(installation, folder, setting, allowed):
    (folder / "conf").write_text(
        f"event_plugin_name ibpm\nevent_plugin_options ibpm.snmp.{setting}\n")
    done = installation.run(folder, "check-config", folder / "conf")
    assert (done.returncode == 0) == allowed
    assert allowed or "snmp." + setting.split("=")[0] in done.stdout + done.stderr


def test_the_module_exports_one_symbol(installation):
    symbols = output_of(["nm", "-D", "--defined-only", "-j", installation.lib / "ibpm/snmp.so"])
    assert [name for name in symbols.split() if not name.startswith("__odr")] == ["ibpm_plugin"]


@pytest.mark.parametrize("topology", [fat_tree(speed="HDR")], ids=["HDR"])
def test_a_dead_leaf_is_a_row_and_a_trap_that_its_links_cannot_crowd_out(notified, start, snmpd,
                                                                         mib):
    manager = start({"snmp.notifications": 2, "alerts.settle": "10ms"})
    power_off(manager, "leaf02")
    (fields,) = manager.wait_for(lambda: notified("ibpmIncidentChanged"))
    assert [fields["Incident"], fields["NodeName"], *(
        mib.label(f"ibpmEvent{name}", fields[name])
        for name in ("Severity", "IncidentKind", "IncidentState"))] == [
        1, b"leaf02", "error", "switchDown", "open"]
    assert len(notified("ibpmLinkDown")) == 2

    def column(name):
        return snmpd.walk(mib.oid(f"ibpmIncident{name}"))

    assert column("Hosts") == {mib.oid("ibpmIncidentHosts") + ".1": b"n[05-08]"}
    assert list(column("Links").values()) == [6]
    assert [mib.label("ibpmIncidentSeverity", value) for value in column("Severity").values()] == [
        "critical"]
    power_on(manager, "leaf02")
    closed = manager.wait_for(lambda: notified("ibpmIncidentChanged")[1:])
    assert mib.label("ibpmEventIncidentState", closed[0]["IncidentState"]) == "closed"
    assert snmpd.get(mib.oid("ibpmIncidentLinks") + ".1").startswith("No Such Instance")
