# SPDX-License-Identifier: BSD-2-Clause
"""Measuring windows. ibsim counts the MADs themselves as traffic, so bytes have a little slack."""
import json
import os
import re
import shutil
import signal
import struct
import subprocess
from contextlib import ExitStack

import pytest

from control import connect, exchange
from sim import Port, Simulator
from sim.dashboard import Dashboard
from sim.process import PATIENCE, run, spawn
from tap import GET

GB = 10 ** 9
STRANGER, ANOTHER = 54321, 54322


def about(value):
    return pytest.approx(value, abs=10 ** 6)


def rows(manager, name, *options, key="node_name"):
    return {row[key]: row for row in manager.json("mark", "report", name, *options)["rows"]}


def send(simulator, host, total):
    simulator.set_counter(simulator.topology.port(f"{host} HCA-1"), "xmit_bytes", total)


def test_a_window_counts_only_what_lies_between_its_edges(simulator, new_manager, attach_tap):
    manager = new_manager()
    tap = attach_tap(manager)
    manager.start()
    host = simulator.topology.port("n02 HCA-1")
    send(simulator, "n02", 5 * GB)
    tap.forget()
    manager.ibpm("mark", "start", "job", "n[02-03]")
    both_ends = {(simulator.lid(end), end.number) for name in ("n02 HCA-1", "n03 HCA-1")
                 for port in [simulator.topology.port(name)]
                 for end in (port, simulator.topology.peer(port))}
    assert {(mad.lid, mad.port) for mad in tap.sent()} == both_ends

    send(simulator, "n02", 8 * GB)
    send(simulator, "n03", 1 * GB)
    simulator.set_counter(host, "symbol_errors", 4)
    simulator.set_counters(simulator.topology.peer(host), rcv_errors=2, xmit_wait=900)
    manager.ibpm("mark", "stop", "job")
    assert {mad.method for mad in tap.sent()} == {GET}
    send(simulator, "n02", 99 * GB)
    manager.sweep()

    tap.forget()
    report = manager.json("mark", "report", "job")
    busy, quiet = report["rows"]
    assert (busy["xmit_bytes"], quiet["xmit_bytes"]) == (about(3 * GB), about(GB))
    assert busy["xmit_bytes_per_s"] == pytest.approx(busy["xmit_bytes"] / busy["seconds"])
    assert [busy[key] for key in ("errors", "symbol_errors", "peer_errors", "peer_xmit_wait",
                                  "qp1_dropped", "incomplete")] == [4, 4, 2, 900, None, False]
    assert (quiet["errors"], quiet["peer_errors"]) == (0, 0)
    assert report["evenness"]["fairness"] == pytest.approx(0.8, abs=0.001)
    assert busy["share_percent"] == pytest.approx(75, abs=0.1)
    assert re.search(r"Evenness 0.80 .* most 3.00 GB on n02", manager.ibpm("mark", "report", "job"))
    assert not tap.sent()


def test_windows_overlap_survive_a_kill_and_group(simulator, manager):
    manager.ibpm("mark", "start", "outer")
    send(simulator, "n02", 2 * GB)
    manager.ibpm("mark", "start", "inner", "n02", "n05")
    manager.kill()
    send(simulator, "n02", 3 * GB)
    send(simulator, "n05", 4 * GB)
    manager.start().ibpm("mark", "stop", "inner")

    assert rows(manager, "inner")["n02 HCA-1"]["xmit_bytes"] == about(GB)
    assert manager.json("mark", "report", "outer")["stopped"] is None
    assert len(rows(manager, "outer")) == 8
    groups = rows(manager, "outer", "--group", "a=n[01-04]", "--group", "b=n05,n06", key="group")
    assert {name: (row["ports"], row["xmit_bytes"]) for name, row in groups.items()} == {
        "a": (4, about(3 * GB)), "b": (2, about(4 * GB))}
    by_port = rows(manager, "inner", "--by", "port")["n05 HCA-1"]
    assert (by_port["peer_name"], by_port["peer_port"]) == ("leaf02", 1)
    assert {row["name"] for row in manager.json("mark", "list")} == {"inner", "outer"}


def test_a_port_that_misses_an_edge_is_incomplete(simulator, manager):
    port = simulator.topology.port("n02 HCA-1")
    simulator.set_error_rate(port, 100, 0x12)
    send(simulator, "n02", 5 * GB)
    manager.ibpm("mark", "start", "job", "n02", "n03")
    simulator.set_error_rate(port, 0)
    manager.ibpm("mark", "stop", "job")
    missed, read = manager.json("mark", "report", "job")["rows"]
    assert (Port.of({**missed, "port": 1}), missed["incomplete"], missed["xmit_bytes"]) == (
        port, True, None)
    assert not read["incomplete"]


def test_run_reports_and_passes_the_commands_status_on(manager, installation):
    done = manager.try_ibpm("run", "n01", "--format", "json", "--", "sh", "-c", "echo hi; exit 7")
    greeting, report = done.stdout.split("\n", 1)
    assert (done.returncode, greeting) == (7, "hi")
    assert [row["node_name"] for row in json.loads(report)["rows"]] == ["n01 HCA-1"]
    deaf = run(["env", "--ignore-signal=CHLD", installation.command, "run", "--run-dir",
                manager.run_dir, "n01", "--", "false"])
    assert deaf.returncode == 1
    assert "n01 HCA-1" in manager.ibpm("run", "--name=own", "n01", "--", installation.command,
                                       "mark", "stop", "own")
    manager.ibpm("mark", "delete", "own")
    assert manager.try_ibpm("run", "--", "/no/such/program").returncode == 127
    assert manager.json("mark", "list") == []


def test_a_window_expires(new_manager):
    manager = new_manager(keys={"windows.expire": "1s"}).start()
    manager.ibpm("mark", "start", "forgotten")
    manager.wait_for(lambda: manager.json("mark", "list") == [])
    assert not list((manager.state_dir / "windows").iterdir())
    manager.wait_for(lambda: manager.sql(
        "SELECT value FROM events WHERE message LIKE 'window forgotten % expired while running'")
        == [{"value": 0}])


def test_earlier_runs_are_bounded_and_go_with_their_name(manager):
    def runs(name):
        return sorted((manager.state_dir / "windows").glob(f"{name}.*.run"))

    for verb in ("start", "stop", "start", "stop"):
        manager.ibpm("mark", verb, "redo", *["n01"] * (verb == "start"))
    manager.stop()
    (first,) = runs("redo")
    # The head has the start at byte 40, and the owner at byte 56.
    data = bytearray(first.read_bytes())
    (started,) = struct.unpack_from("q", data, 40)
    struct.pack_into("I", data, 56, STRANGER)
    for number in range(1023):
        first.with_name(f"loop{number}.{started // 1000}.run").write_bytes(data)

    manager.start().ibpm("mark", "start", "redo", "n02")
    assert (len(runs("redo")), len(runs("loop*"))) == (2, 1022)
    assert [row["name"] for row in manager.json("mark", "list")] == ["redo"]
    assert list(rows(manager, "redo")) == ["n02 HCA-1"]
    manager.ibpm("mark", "delete", "redo")
    assert (len(runs("redo")), len(runs("loop*"))) == (0, 1022)
    manager.stop()
    manager.keys["windows.expire"] = "1s"
    manager.start().wait_for(lambda: not runs("*"))


def test_a_start_that_cannot_be_stored_leaves_the_last_run(manager):
    manager.ibpm("mark", "start", "redo", "n01")
    manager.ibpm("mark", "stop", "redo")
    (manager.state_dir / "windows/redo.window.new").mkdir()
    assert manager.try_ibpm("mark", "start", "redo", "n02").returncode == 3
    assert list(rows(manager, "redo")) == ["n01 HCA-1"]


def test_mistakes_are_named(manager):
    manager.ibpm("mark", "start", "job")
    manager.ibpm("mark", "start", "damaged")
    file = manager.state_dir / "windows/damaged.window"
    file.write_bytes(file.read_bytes()[:-8] + b"x" * 8)
    manager.ibpm("pause")
    for words, status, cause in [
            (["start", "job"], 3, "already running"), (["stop", "other"], 3, "no window other"),
            (["start", "../x"], 2, "a window's name"), (["start", "x", "n99"], 2, "n99"),
            (["stop", "job"], 3, "paused"), (["report", "damaged"], 3, "damaged or cut short"),
            (["report", "job", "--group", "n01"], 2, "NAME=NODES"), (["dance"], 2, "usage")]:
        done = manager.try_ibpm("mark", *words)
        assert (done.returncode, cause in done.stderr) == (status, True), words


@pytest.mark.parametrize("nodes, complaint", [
    ("n[02-03]", 'port 1 of "n03 HCA-1" is not in the window'),
    ("leaf01:4", 'port 4 of "leaf01" is not in the window'),
    ("n99", 'no node has the name, GUID or LID "n99"')])
def test_a_group_outside_the_window_is_refused_before_a_command_runs(manager, nodes, complaint):
    manager.ibpm("mark", "start", "job", "n[01-02]")
    for words in (["mark", "report", "job"], ["run", "n[01-02]", "--", "echo", "ran"]):
        done = manager.try_ibpm(words[0], "--group", f"a={nodes}", *words[1:])
        assert (done.returncode, done.stdout) == (2, "") and complaint in done.stderr
    assert [row["name"] for row in manager.json("mark", "list")] == ["job"]


def test_the_limit_on_names_is_for_a_whole_request(manager):
    most = b"\tlid:" + b"[0,0,0,0,0,0,0,0,0,0]" * 5 + b"1"
    assert b"100,000" in exchange(manager, b"ibpm 1 1\nmark\tstart\tjob" + most * 2 + b"\n")
    assert exchange(manager, b"ibpm 1 1\nmark\tstart\tjob" + most + b"\n").endswith(b"ok 0\n")


def test_newer_requests_do_not_starve_an_older_one(manager):
    with ExitStack() as stack:
        manager.process.send_signal(signal.SIGSTOP)
        try:
            clients = [stack.enter_context(connect(manager)) for _ in range(30)]
            for index, client in enumerate(clients):
                client.sendall(b"ibpm 1 1\nmark\tstart\tw%d\n" % index)
        finally:
            manager.process.send_signal(signal.SIGCONT)
        for client in clients:
            assert stack.enter_context(client.makefile("rb")).read().endswith(b"ok 0\n")
    order = [row["name"] for row in sorted(manager.json("mark", "list"),
                                           key=lambda row: row["started"])]
    assert {"w0", "w1", "w2", "w3"} <= set(order[:15])


def test_a_node_cannot_take_anothers_address_as_its_name(simulator, new_manager, folder):
    port = simulator.topology.port("n02 HCA-1")
    manager = new_manager(keys={"node_name_map": folder / "names"})
    (folder / "names").touch()
    manager.start()
    lid = f"lid:{simulator.lid(port)}"
    addresses = [port.guid, f"{port.guid}:1", lid, f"{lid}:1"]
    others = [simulator.topology.port(f"n0{number} HCA-1") for number in range(3, 7)]
    (folder / "names").write_text("".join(f'{other.guid} "{address}"\n'
                                          for other, address in zip(others, addresses)))
    manager.sweep_until(lambda: manager.dump()[others[-1]]["node_name"] == addresses[-1])
    for address in addresses:
        assert list(manager.dump(address)) == [port]


@pytest.mark.root
def test_ordinary_users_own_their_windows_within_limits(new_manager, as_user):
    manager = new_manager(keys={"windows.trusted_user": ANOTHER}).start()
    for index in range(32):
        assert as_user(manager, STRANGER, "mark", "start", f"w{index}", "n01").returncode == 0
    assert "32 windows" in as_user(manager, STRANGER, "mark", "start", "more").stderr
    assert "belongs to user" in as_user(manager, ANOTHER, "mark", "stop", "w0").stderr
    assert as_user(manager, ANOTHER, "mark", "report", "w0").returncode == 0
    assert as_user(manager, STRANGER, "mark", "stop", "w0").returncode == 0
    manager.ibpm("mark", "delete", "w1")
    manager.wait_for(lambda: "rate limit" in as_user(manager, STRANGER, "run", "--", "true").stderr)

    for index in range(50):
        assert as_user(manager, ANOTHER, "mark", "start", f"t{index}", "n01").returncode == 0
    assert "permission denied" in as_user(manager, ANOTHER, "mute", "n01", "--for", "1d").stderr


def test_run_deletes_its_window_even_if_it_cannot_report(manager, installation):
    unstopped = manager.try_ibpm("run", "n01", "--", installation.command, "pause")
    assert unstopped.returncode == 0 and "paused" in unstopped.stderr
    assert manager.json("mark", "list") == []
    manager.ibpm("resume")
    manager.wait_until_swept()

    # Long enough to be written before the exit.
    groups = [f"--group=g{number}=n01" for number in range(60)]
    reader, writer = os.pipe()
    os.close(reader)
    with spawn([installation.command, "run", "--run-dir", manager.run_dir, "--format=json", *groups,
                "n01", "--", "sh", "-c", "exit 7"], stdout=writer) as unread:
        os.close(writer)
    assert unread.returncode == 7
    assert manager.json("mark", "list") == []


@pytest.fixture
def running_job(manager, installation):
    """Within `ibpm run`. It ends, with the status 7, when its input does."""
    # TSan would hold a signal back until the wait for the job is over.
    with spawn(["env", "--default-signal=HUP", installation.command_for(["run"]), "run",
                "--run-dir", manager.run_dir, "n01", "--",
                "sh", "-c", "echo started; read line; exit 7"],
               stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        assert job.stdout.readline() == b"started\n"
        yield job


@pytest.mark.parametrize("is_back_in_time", [True, False])
def test_run_outlasts_the_manager(manager, running_job, is_back_in_time):
    manager.stop()
    if is_back_in_time:
        manager.start()
    report = running_job.communicate(timeout=PATIENCE)[0]
    assert (running_job.returncode, b"n01 HCA-1" in report) == (7, is_back_in_time)
    if not is_back_in_time:
        manager.start()
    manager.wait_for(lambda: manager.json("mark", "list") == [])


@pytest.mark.parametrize("number, status", [(signal.SIGHUP, 128 + signal.SIGHUP),
                                            (signal.SIGKILL, -signal.SIGKILL)])
def test_a_signal_to_run_leaves_no_window(manager, running_job, number, status):
    running_job.send_signal(number)
    assert running_job.wait(PATIENCE) == status
    manager.wait_for(lambda: manager.json("mark", "list") == [])


@pytest.mark.root
def test_nobody_can_keep_a_name_from_the_prolog(new_manager, as_user, installation, folder):
    manager = new_manager(keys={"windows.trusted_user": "daemon"}).start()
    assert as_user(manager, STRANGER, "mark", "start", "job-1001", "n02").returncode == 0
    assert as_user(manager, ANOTHER, "mark", "start", "job-1001", "n03").returncode == 3
    assert as_user(manager, 1, "mark", "start", "job-1001", "n03").returncode == 0
    assert {row["name"]: row["owner_name"] for row in manager.json("mark", "list")} == {
        "job-1001": "daemon", f"job-1001@{STRANGER}": None}
    assert list(rows(manager, "job-1001")) == ["n03 HCA-1"]
    assert list(rows(manager, f"job-1001@{STRANGER}")) == ["n02 HCA-1"]
    assert re.search(r"^job-1001 +daemon ", manager.ibpm("mark", "list"), re.M)

    manager.ibpm("mark", "stop", f"job-1001@{STRANGER}")
    manager.sweep()
    with Dashboard(installation, manager.database, folder) as dashboard:
        assert [(run["name"], run["state"], run["hosts"], run["errors"])
                for run in dashboard.api("windows")] == [
            ("job-1001", "running", "n03", None), (f"job-1001@{STRANGER}", "stopped", "n02", 0)]


@pytest.mark.slow
@pytest.mark.root
def test_200_prologs_at_once_all_succeed(new_manager, installation, folder):
    manager = new_manager(keys={"windows.trusted_user": "daemon"}).start()
    command = shutil.copy(installation.command, folder)
    with ExitStack() as stack:
        prologs = [stack.enter_context(subprocess.Popen(
            [command, "mark", "start", f"job-{job}", "n[02-08]", "--run-dir", manager.run_dir],
            user=1, group=1, extra_groups=[])) for job in range(200)]
        assert {prolog.wait(PATIENCE) for prolog in prologs} == {0}
    assert len(manager.json("mark", "list")) == 200


def test_errors_at_the_switch_port_of_a_swapped_hca_count_once(simulator, manager, folder):
    manager.stop()
    fabric = simulator.topology
    (folder / "swapped.topo").write_text((folder / "fabric.topo").read_text().replace(
        fabric.node("n03 HCA-1").guid[2:], "0300000000009900"))
    with Simulator(folder / "swapped.topo", folder / "swapped") as manager.simulator:
        manager.start().ibpm("mark", "start", "job", "n03")
        manager.simulator.set_counter(fabric.port("leaf01", 3), "symbol_errors", 10)
        manager.ibpm("mark", "stop", "job")
        for words in ([], ["--by=port"], ["--by=host"], ["--group=g=n03"]):
            report = manager.json("mark", "report", "job", *words)
            assert sum(row["peer_errors"] or 0 for row in report["rows"]) == 10, words
        manager.wait_for(lambda: any("0 errors, 10 at the peers" in event["message"]
                                     for event in manager.events("window")))
        manager.stop()
