# SPDX-License-Identifier: BSD-2-Clause
"""The ibpm command: its reports, its exit status, and who may do what."""
import csv
import io
import shutil

import pytest

from control import connect, exchange
from sim import Installation, Port
from sim.counters import COUNTERS

HOST = "n02 HCA-1"
STRANGER = 54321  # a user and a group that own nothing
READS = [("status",), ("dump",), ("db", "qmap", "dump"), ("db", "probe", "seen")]
CHANGES = [("sweep",), ("pause",), ("resume",), ("reload",), ("db", "probe", "post", "hello")]


def test_the_store_works_with_no_plugin(simulator, new_manager):
    port = simulator.topology.port(HOST)
    simulator.set_counter(port, "xmit_discards", 17)
    manager = new_manager(keys={"plugins": "none"}).start()
    assert manager.dump()[port]["xmit_discards"] == 17
    assert manager.plugins() == {}
    assert not manager.database.exists()


def test_csv_and_json_agree_and_unknown_is_not_zero(manager):
    rows = manager.json("dump")
    lines = list(csv.DictReader(io.StringIO(manager.ibpm("dump", "--format", "csv"))))
    assert [list(line) for line in lines] == [list(row) for row in rows]
    for line, row in zip(lines, rows):
        assert all(line[key] == str(row[key]) for key in ("guid", "port", "node_name", *COUNTERS))
        assert (line["qp1_dropped"], row["qp1_dropped"]) == ("", None)


def test_the_tables_are_for_people(simulator, manager):
    simulator.set_counter(simulator.topology.port(HOST), "symbol_errors", 321)
    manager.sweep()
    table = manager.ibpm("dump", HOST)
    assert HOST in table and "321" in table
    assert "sweeping" in manager.ibpm("status")


def test_dump_selects_by_name_guid_lid_and_host_list(simulator, manager):
    fabric = simulator.topology
    port = fabric.port(HOST)
    for node in (HOST, "n02", port.guid, str(simulator.lid(port)), f"{port.guid}:1"):
        assert list(manager.dump(node)) == [port], node
    assert list(manager.dump("n[02-03]")) == [port, fabric.port("n03 HCA-1")]
    assert list(manager.dump("leaf01:3")) == [fabric.port("leaf01", 3)]
    assert list(manager.dump("leaf01")) == [Port(fabric.node("leaf01").guid, number)
                                            for number in range(1, 7)]
    unknown = manager.try_ibpm("dump", "nowhere")
    assert unknown.returncode != 0 and "nowhere" in unknown.stderr


def test_pause_stops_the_mads_and_resume_starts_them(new_manager, attach_tap):
    manager = new_manager(keys={"interval": "100ms"}, options={"sweep_interval": 1})
    tap = attach_tap(manager)
    manager.start().ibpm("pause")
    manager.wait_for(lambda: manager.status()["state"] == "paused" and not tap.in_flight())
    for command in ("status", "health"):
        assert "  paused; `ibpm resume` goes on" in manager.try_ibpm(command).stdout
    tap.forget()
    # OpenSM's own sweeps are the clock that shows many intervals to have passed.
    manager.console("loglevel 0x07")
    manager.wait_for(lambda: manager.log().count("LIGHT SWEEP COMPLETE") >= 2)
    assert manager.dump() and not tap.sent()

    sweeps = manager.status()["sweeps"]
    manager.ibpm("resume")
    manager.wait_for(lambda: manager.status()["sweeps"] > sweeps + 1)
    assert manager.status()["state"] == "sweeping"


@pytest.mark.parametrize("words", [(), ("dance",), ("status", "--format", "xml"), ("db",),
                                   ("status", "--loud"), ("check-config",)], ids=" ".join)
def test_a_wrong_call_exits_with_2(installation, folder, words):
    done = installation.run(folder, *words)
    assert (done.returncode, done.stdout) == (2, "") and done.stderr


@pytest.mark.parametrize("command", ["status", "sweep", "dump"])
def test_with_no_manager_it_exits_with_3_and_says_where_it_looked(installation, folder, command):
    done = installation.run(folder, command)
    assert done.returncode == 3 and str(folder) in done.stderr


def test_the_run_dir_option_wins_over_the_environment(installation, manager, folder):
    assert installation.run(folder, "status", "--run-dir", manager.run_dir).returncode == 0


def test_a_second_manager_does_not_take_the_run_dir(simulator, manager, new_manager):
    second = new_manager(keys={"run_dir": manager.run_dir}, host=simulator.topology.node(HOST))
    second.start(wait=False)
    second.wait_for(lambda: [line for line in second.ibpm_log() if str(manager.run_dir) in line])
    second.stop()
    assert manager.try_ibpm("sweep").returncode == 0


def test_the_first_exchange_agrees_on_a_version(manager):
    assert exchange(manager, b"ibpm 1 9\nstatus\n").startswith(b"ok 1\n1ok ")
    refusal = exchange(manager, b"ibpm 8 9\n")
    assert refusal.startswith(b"error ") and b"8 to 9" in refusal and b"version 1" in refusal


@pytest.mark.parametrize("request_bytes", [b"status\n", b"\xff\x00\n", b"ibpm 1 1\ndance\n",
                                           b"ibpm 1 1\n\n", b"ibpm 1 1\ndb\n"])
def test_a_malformed_request_is_refused(manager, request_bytes):
    assert exchange(manager, request_bytes).removeprefix(b"ok 1\n1").startswith(b"error ")
    assert manager.status()["state"] == "sweeping"


def test_a_silent_client_holds_up_nobody(manager):
    with connect(manager):
        assert manager.try_ibpm("sweep").returncode == 0
        manager.stop()


@pytest.mark.root
@pytest.mark.parametrize("group, may_change", [(STRANGER, False), (0, True)],
                         ids=["a stranger", "the manager's group"])
def test_everyone_reads_but_few_change(new_manager, probe, installation, folder, group, may_change):
    manager = new_manager(keys={"plugins": f"qmap,{probe}"}).start()
    public = Installation(folder / "public")  # the build may be in a closed home folder
    shutil.copytree(installation.command.parent, public.command.parent)

    def as_user(words):
        return public.run(manager.run_dir, *words, user=STRANGER, group=group, extra_groups=[],
                          cwd=folder)

    sweeps = manager.status()["sweeps"]
    for words in READS:
        done = as_user(words)
        assert done.returncode == 0 and done.stdout, done
    for words in CHANGES:
        done = as_user(words)
        assert done.returncode == (0 if may_change else 3), done
        assert may_change or "root" in done.stderr
    assert (manager.status()["sweeps"] > sweeps) == may_change
    manager.sweep()
    assert len(manager.events("custom")) == may_change
