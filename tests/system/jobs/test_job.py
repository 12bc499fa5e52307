# SPDX-License-Identifier: BSD-2-Clause
"""ibpm job, about what OpenSM and ibpm really saw on ibsim."""
import csv
import json
import time

import pytest

from jobs.routes import traced_by_name
from sim import Port, fat_tree


def moment(manager):
    """A time between two sweeps."""
    manager.sweep()
    return time.time()


def judge(manager, hosts, since, until=None):
    done = manager.try_ibpm("job", hosts, f"--since={since}", "--format=json",
                            *([f"--until={until}"] if until else []))
    answer = json.loads(done.stdout)
    assert done.returncode == (answer["verdict"] == "suspect") == bool(answer["findings"])
    return answer


def found(answer, *kinds):
    return [(finding["kind"], Port.of(finding), finding["certainty"])
            for finding in answer["findings"] if not kinds or finding["kind"] in kinds]


def spare_uplink(simulator, route):
    return Port(route[1].guid, 11 - route[1].number)  # a leaf's uplinks are 5 and 6


def test_errors_count_only_on_its_links_and_in_its_time(simulator, manager):
    fabric, route = simulator.topology, traced_by_name(simulator, "n02", "n06")
    simulator.set_counter(route[1], "rcv_errors", 100)
    start = moment(manager)
    for port in (spare_uplink(simulator, route), fabric.port("n03 HCA-1"),
                 fabric.port("leaf03", 5)):
        simulator.set_counter(port, "symbol_errors", 50)
    middle = moment(manager)
    assert judge(manager, "n02,n06", start)["verdict"] == "clean"

    simulator.set_counter(route[1], "symbol_errors", 7)
    simulator.set_counter(fabric.port("n06 HCA-1"), "rcv_errors", 2)
    end = moment(manager)
    answer = judge(manager, "n02,n06", start)
    assert found(answer) == [("errors", route[1], "routed"),
                             ("errors", fabric.port("n06 HCA-1"), "own")]
    worst = answer["findings"][0]
    assert (worst["node_name"], worst["peer_name"], worst["peer_port"], worst["reason"]) == (
        "leaf01", fabric.name(route[2]), 1, "symbol_errors +7")
    assert start < worst["since"] <= middle < worst["until"] < end
    assert judge(manager, "n02,n06", start, middle)["verdict"] == "clean"
    assert judge(manager, "n[01-02]", start)["verdict"] == "clean"

    screen = manager.try_ibpm("job", "n02,n06", f"--since={start}").stdout
    assert screen.startswith("suspect: 2 findings") and "symbol_errors +7" in screen
    rows = manager.try_ibpm("job", "n02,n06", f"--since={start}", "--format=csv").stdout
    assert [row["certainty"] for row in csv.DictReader(rows.splitlines())] == ["routed", "own"]


def test_each_time_has_its_own_routes(simulator, manager):
    old = traced_by_name(simulator, "n02", "n06")
    new = spare_uplink(simulator, old)
    start = moment(manager)
    simulator.set_counter(new, "symbol_errors", 3)
    for port in old:
        simulator.set_counter(port, "xmit_wait", 10 ** 9)
    before = moment(manager)
    manager.sweep()
    manager.change_subnet(lambda: simulator.unlink(old[1]))
    manager.sweep_until(lambda: manager.dump()[old[1]]["state"] == "down")
    after = moment(manager)
    simulator.set_counter(new, "symbol_errors", 8)
    manager.sweep()

    assert found(judge(manager, "n02,n06", start, before)) == [("congestion", old[-1], "own")]
    assert found(judge(manager, "n02,n06", after)) == [("errors", new, "routed")]
    whole = judge(manager, "n02,n06", start)
    assert found(whole, "down", "reroute") == [("down", old[1], "routed"),
                                               ("reroute", old[1], "routed")]
    assert [row["reason"] for row in whole["findings"] if Port.of(row) == new
            and row["kind"] == "errors"] == ["symbol_errors +5"]
    assert judge(manager, "n[09-12]", start)["verdict"] == "clean"


def test_congestion_is_followed_to_a_root_beyond_its_links(simulator, manager):
    route = traced_by_name(simulator, "n02", "n06")
    start = moment(manager)
    for port in route:
        simulator.set_counter(port, "xmit_wait", 10 ** 9)
    manager.sweep()
    answer = judge(manager, "n[02-03]", start)
    assert found(answer) == [("congestion", route[0], "own")]
    assert "starts at leaf02 port 2 (slow_receiver)" in answer["findings"][0]["reason"]


def test_without_routes_any_shortest_path_is_possible(simulator, new_manager):
    manager = new_manager(keys={"routes": "off"}).start()
    spare = spare_uplink(simulator, traced_by_name(simulator, "n02", "n06"))
    start = moment(manager)
    for port in (spare, simulator.topology.port("leaf03", 5)):
        simulator.set_counter(port, "symbol_errors", 3)
    manager.sweep()
    assert found(judge(manager, "n02,n06", start)) == [("errors", spare, "possible")]


def test_what_was_not_read_is_never_clean(simulator, manager):
    start = moment(manager)
    manager.sweep()
    assert judge(manager, "n02,n06", start)["verdict"] == "clean"
    assert judge(manager, "n02,n06", start - 3600)["verdict"] == "unknown"
    assert judge(manager, "n02,n06", start - 7200, start - 3600)["verdict"] == "unknown"
    lacking = judge(manager, "n02,n06,n[98-99]", start)
    assert (lacking["verdict"], lacking["unknown_hosts"]) == ("unknown", ["n98", "n99"])

    spine = traced_by_name(simulator, "n02", "n06")[2]
    simulator.set_error_rate(Port(spine.guid, 0), 100)
    manager.sweep()
    answer = judge(manager, "n02,n06", start)
    assert answer["verdict"] == "unknown" and simulator.topology.name(spine) in answer["unread"][0]
    assert judge(manager, "n[02-03]", start)["verdict"] == "clean"
    manager.ibpm("pause")
    assert judge(manager, "n[02-03]", start)["verdict"] == "unknown"


def test_a_host_that_had_not_joined_the_fabric_is_not_passed_over(simulator, new_manager):
    port = simulator.topology.port("n06 HCA-1")
    simulator.unlink(port)
    manager = new_manager().start()
    start, end = moment(manager), moment(manager)
    manager.change_subnet(lambda: simulator.relink(port))
    manager.sweep_until(lambda: port in manager.dump())
    for until in end, moment(manager):
        assert "had not joined" in " ".join(judge(manager, "n02,n06", start, until)["unread"])


def test_new_lids_blame_no_strangers_cable(simulator, manager):
    start = moment(manager)
    manager.stop()
    manager.options.update(lmc=1, reassign_lids="TRUE")
    manager.start()
    assert not [row for row in judge(manager, "n02,n06", start)["findings"]
                if row["peer_name"].startswith("n") and row["peer_name"][:3] not in ("n02", "n06")]


def mixed_speeds():
    """Its trunks are all slower than their ends. Two hosts' cables are worse than the others'."""
    fabric = fat_tree(speed="EDR")
    for host in fabric.hosts():
        port = Port(host.guid, 1)
        fabric.connect(port, fabric.peer(port), 1 if host.name == "n03 HCA-1" else 4,
                       "FDR" if host.name == "n04 HCA-1" else "HDR")
    return fabric


@pytest.mark.parametrize("topology", [mixed_speeds()], ids=[""])
def test_a_link_is_slow_if_most_of_its_kind_are_faster(simulator, manager):
    start = moment(manager)
    manager.sweep()
    usual = judge(manager, "n02,n06", start)
    assert usual["verdict"] == "clean" and "slower than their ends" in usual["notes"][0]
    assert [(row["peer_name"], row["reason"]) for row in
            judge(manager, "n[02-06]", start)["findings"]] == [
        ("n03 HCA-1", "runs at 1x; both ends support 4x"),
        ("n04 HCA-1", "runs at FDR; both ends support HDR")]


def test_the_baseline_sets_the_speed_only_of_the_cable_that_it_has(simulator, new_manager, folder):
    n02, n03, n04 = (simulator.topology.port(f"n0{number} HCA-1") for number in (2, 3, 4))
    (folder / "baseline.csv").write_text("guid,port,peer_guid,peer_port,speed\n" + "".join(
        f"{socket.guid},{socket.number},{host.guid},1,NDR\n" for socket, host in [
            (simulator.topology.peer(n02), n02), (simulator.topology.peer(n03), n04)]))
    manager = new_manager(keys={"baseline": folder / "baseline.csv"}).start()
    start = moment(manager)
    manager.sweep()
    assert [(row["peer_name"], row["reason"]) for row in
            judge(manager, "n[02-03]", start)["findings"]] == [
        ("n02 HCA-1", "runs at HDR; the baseline has NDR")]


def test_a_wrong_call_says_what_is_right(manager):
    for words, cause in [([], "name the job's hosts"), (["n99"], "none of the hosts"),
                         (["leaf01"], "these are switches"), (["--slurm=1;ls"], "a job's ID"),
                         (["--slurm=1", "n01"], "give it alone")]:
        done = manager.try_ibpm("job", *words)
        assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr
