# SPDX-License-Identifier: BSD-2-Clause
"""The job page says what `ibpm job` says."""
import csv
import itertools
import json
import time

import pytest
from selenium.webdriver import Keys

from sim import fat_tree, wait_for
from sim.dashboard import Dashboard


@pytest.fixture
def topology():
    """At the speed that ibsim's ports support."""
    return fat_tree(speed="HDR")


@pytest.fixture
def times(simulator, manager):
    """The start of the window `hpl`, and a time before n06 counted errors in it. It still runs."""
    manager.sweep()
    manager.ibpm("mark", "start", "hpl", "n02,n06")
    manager.sweep()
    quiet = time.time()
    manager.sweep()
    simulator.set_counter(simulator.topology.port("n06 HCA-1"), "symbol_errors", 7)
    manager.sweep()
    return manager.json("mark", "list")[0]["started"], quiet


def test_the_route_answers_as_the_command_does(installation, manager, folder, times):
    start, quiet = times

    def command(hosts, *words):
        return manager.try_ibpm("job", hosts, f"--since={start}", *words).stdout

    with Dashboard(installation, manager.database, folder) as dashboard:
        def verdict(**parameters):
            (job,) = dashboard.api("job", **parameters)
            return job["verdict"], job["host_names"], [row["reason"] for row in job["findings"]]

        for hosts in ("n02,n06", "n[01-02]", "n[01-02],n99"):
            assert dashboard.api("job", hosts=hosts, since=start) == [
                json.loads(command(hosts, "--format=json"))]
        rows = dashboard.request(f"/api/job?hosts=n02,n06&since={start}&format=csv").text
        assert [(row["host"], row["reason"]) for row in csv.DictReader(rows.splitlines())] == [
            ("n06", "symbol_errors +7")]
        assert verdict(hosts="n[01-02]", since=start - 3600)[0] == "unknown"

        suspect = ("suspect", ["n02", "n06"], ["symbol_errors +7"])
        assert verdict(window="hpl") == suspect
        (run,) = dashboard.api("windows")
        # As Slurm's epilog does; then the name is used again.
        for words in (["stop", "hpl"], ["delete", "hpl"], ["start", "hpl", "n03"]):
            manager.ibpm("mark", *words)
            manager.sweep()
            assert verdict(window="hpl", run=run["run"]) == suspect
            assert verdict(window="hpl", until=quiet) == ("clean", ["n02", "n06"], [])
        assert verdict(window="hpl") == ("clean", ["n03"], [])

        for query, status, cause in [
                ("", 400, "either"), ("hosts=n01&window=hpl", 400, "either"),
                ("hosts=n%5B1", 400, "n[1"), ("hosts=n99", 404, "n99"),
                ("hosts=leaf01", 400, "switches"), ("window=other", 404, "other"),
                ("window=hpl&run=5", 404, "no such run")]:
            reply = dashboard.request(f"/api/job?{query}")
            assert (reply.status, cause in reply.text) == (status, True), query


def test_links_of_the_past_are_judged_as_by_the_command(installation, simulator, manager, folder,
                                                        times):
    """The server works back from the newest fabric, where the command loads its own."""
    moments = [times[1]]
    port = simulator.topology.port("n02 HCA-1")
    for change, state in (simulator.unlink, "down"), (simulator.relink, "active"):
        manager.change_subnet(lambda: change(port))
        manager.sweep_until(lambda: manager.dump()[port]["state"] == state)
        moments.append(time.time())
        manager.sweep()
    reasons = set()
    with Dashboard(installation, manager.database, folder) as dashboard:
        for since, until in itertools.combinations([times[0], *moments], 2):
            (job,) = dashboard.api("job", hosts="n02,n06", since=since, until=until)
            assert job == json.loads(manager.try_ibpm(
                "job", "n02,n06", f"--since={since}", f"--until={until}", "--format=json").stdout)
            reasons |= {row["reason"] for row in job["findings"] if row["kind"] == "down"}
    assert reasons == {"link went down, and stayed down", "link went down, and came back",
                       "link was down when the job began, and came back"}


def test_a_baseline_counts_in_the_verdict(installation, simulator, manager, folder, times):
    host = simulator.topology.port("n02 HCA-1")
    socket = simulator.topology.peer(host)
    (folder / "baseline.csv").write_text("guid,port,peer_guid,peer_port,speed\n"
                                         f"{socket.guid},{socket.number},{host.guid},1,NDR\n")
    with Dashboard(installation, manager.database, folder, "--baseline=baseline.csv") as dashboard:
        (job,) = dashboard.api("job", hosts="n02", since=times[0])
    assert [row["reason"] for row in job["findings"]] == ["runs at HDR; the baseline has NDR"]
    refused = manager.try_ibpm("serve", "--listen=127.0.0.1:0", f"--baseline={folder}/missing")
    assert refused.returncode == 3 and "missing" in refused.stderr


@pytest.mark.slow
def test_the_page_leads_from_hosts_or_a_window_to_the_cable(manager, times, serve):
    start, quiet = times
    browser, address = serve(manager.database)

    def wait_for_verdict(text):
        wait_for(lambda: browser.texts("#verdict") == [text], text)

    def judge(hosts):
        browser.find("#field-hosts")[0].clear()
        browser.find("#field-hosts")[0].send_keys(hosts, Keys.ENTER)

    browser.open(f"{address}#/job?since={start}&until={quiet}")
    judge("n[02,06]")
    wait_for_verdict("clean nothing was wrong on the job's links")
    judge("n02,<b>n99")
    wait_for_verdict("unknown nothing was found, but not all was seen")
    assert "Not identified: <b>n99" in browser.texts("main")[0]
    judge("leaf01")
    wait_for(lambda: "these are switches" in browser.texts("main")[0])
    assert ["400" in error for error in browser.console_errors()] == [True]

    browser.open(f"{address}#/windows")
    browser.click("td a", "Verdict")
    wait_for_verdict("suspect 1 finding on the job's links")
    assert browser.texts("td[data-title=Finding]") == ["symbol_errors +7"]
    assert browser.texts("#hosts a") == ["n02", "n06"]
    assert browser.find("td[data-title=Host] a")[0].get_attribute("hash") == "#/host?name=n06"
    assert browser.violations() == []
    browser.click("td a", "n06 HCA-1:1")
    browser.wait_until_shown("n06 HCA-1:1 ↔ leaf02:2")
