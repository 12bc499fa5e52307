# SPDX-License-Identifier: BSD-2-Clause
"""The path between two hosts: its route, and its page."""
import json
import time

import pytest
from selenium.webdriver import Keys

from dashboard.made_up import index_of, made_up
from dashboard.test_map import UNREADABLE, focused, labels, press
from jobs.routes import traced_by_name, ways
from sim import Port, fat_tree, rail_optimised, wait_for
from sim.dashboard import Dashboard

pytestmark = pytest.mark.slow


def hops(browser):
    return browser.texts(".map .lines title")[::-1]


@pytest.mark.parametrize("topology", [fat_tree(6, 1, 2, pods=3, cores_per_spine=1)], ids=[""])
def test_the_path_is_that_of_the_command_and_of_its_time(simulator, manager, serve):
    fabric = simulator.topology
    old = traced_by_name(simulator, "n02", "n17")
    simulator.set_counters(old[1], xmit_bytes=10 ** 12, symbol_errors=2)
    manager.sweep()
    before = time.time()
    manager.change_subnet(lambda: simulator.unlink(old[2]))
    manager.sweep_until(lambda: manager.dump()[old[2]]["state"] == "down")
    new = traced_by_name(simulator, "n02", "n17")
    browser, address = serve(manager.database)
    for route, span in ((new, {"since": "1h"}), (old, {"since": "1h", "until": before})):
        rows = serve.servers[0].api("path", **{"from": "n02", "to": "n17"}, **span)
        assert ways(rows)[0] == route
        assert rows == manager.json("path", "n02", "n17",
                                    *(f"--{name}={value}" for name, value in span.items()))
    assert rows[1]["errors"] == 2 and rows[1]["xmit_bytes_per_s"] > 1e9

    browser.open(f"{address}#/map?until={before}")
    browser.click("main a", "Path between two hosts")
    browser.wait_until_shown("Path")
    browser.find("#field-from")[0].send_keys("n02", Keys.TAB, "n17", Keys.ENTER)
    wait_for(lambda: hops(browser))
    assert hops(browser) == [
        "Hop {hop} {direction}: {node_name}:{port} to {peer_name}:{peer_port}".format(**row)
        for row in rows]
    assert set(labels(browser, "on-path")) == {row["node_name"] for row in rows}
    assert labels(browser, "group") == ["leaf01to leaf06", "leaf07to leaf12", "leaf13to leaf18"]
    assert browser.find("#possible, main p.bad") == [] and len(browser.find("tbody tr")) == 12
    browser.click("td a", f"{fabric.name(old[2])}:{old[2].number} →")
    browser.wait_until_shown(f"{fabric.name(old[2])}:{old[2].number} ↔")


def test_rails_unknown_routes_and_a_way_that_is_cut(installation, folder, serve):
    fabric = rail_optimised(hosts=2, rails=3)
    uplinks = index_of(fabric, "rail3", 3)
    browser, address = serve(made_up(installation, folder, fabric,
                                     f"link {uplinks}-{uplinks + 1} down 0 unknown 0"))
    browser.resize(390)
    browser.open(address + "#/path?from=g1&to=g2")
    assert browser.texts("main .choices a") == ["All 3 rails", "HCA-1", "HCA-2", "HCA-3"]
    assert labels(browser, "on-path") == ["g1", "g2", "rail1", "rail2", "rail3"]
    browser.click("main .choices a", "HCA-2")
    wait_for(lambda: len(browser.find("tbody tr")) == 4)
    browser.find("main .choices a")[-1].send_keys(Keys.TAB)
    press(browser, Keys.ARROW_RIGHT)
    assert focused(browser) == "Hop 2 forward: rail2:2 to g2 HCA-2:1"

    browser.open(address + "#/path?from=g1&to=admin")
    assert browser.texts("main p.bad") == ["no way leads from g1 HCA-3 to admin HCA-1.",
                                           "no way leads from admin HCA-1 to g1 HCA-3."]
    assert "No sure route is known" in browser.texts("#possible")[0]
    assert "Possible hop 2 forward: rail1:4 to spine2:1" in hops(browser)
    assert browser.driver.execute_script(UNREADABLE) == []
    assert browser.violations() == []

    browser.open(address + "#/path?from=g1+HCA-3&to=admin")
    assert "There is no path" in browser.texts("h2") and len(browser.texts("main p.bad")) == 2
    browser.open(address + "#/path?from=g1&to=g9")
    assert "g9" in browser.texts("main [role=alert]")[0] and browser.find("#field-to")
    assert ["404" in error for error in browser.console_errors()] == [True]


def test_a_wrong_end_is_refused_with_its_cause(installation, folder):
    fabric = fat_tree()
    for _ in range(33):
        switch = fabric.add("extra", "switch", 1)
        fabric.connect(Port(switch.guid, 1), Port(fabric.add("many", "hca", 1).guid, 1))
    database = made_up(installation, folder, fabric,
                       f"link {index_of(fabric, 'n03 HCA-1')} down 0 unknown 0")
    with Dashboard(installation, database, folder) as dashboard:
        for query, status, cause in [
                ("from=n01", 400, "to is missing"), ("from=n01&to=N01", 400, "are the same"),
                ("from=n01&to=n[05-06]", 400, "more than one host"),
                ("from=many&to=n01", 400, "more than 32 ports"),
                ("from=n99&to=n01", 404, "n99"), ("from=n01&to=n03", 404, "no link of")]:
            reply = dashboard.request(f"/api/path?{query}")
            assert reply.status == status and cause in json.loads(reply.text)["error"], query
        reply = dashboard.request("/api/path?from=n01&to=leaf02&limit=2")
        assert len(json.loads(reply.text)) == 2 and reply.headers["Ibpm-Truncated"]
