# SPDX-License-Identifier: BSD-2-Clause
"""A bad day on OpenSM and ibsim: the overview, an incident, a host, and a pinned time."""
import re

import pytest
from selenium.webdriver import ActionChains, Keys

from incidents.faults import plug, power_off, power_on, pull
from sim import wait_for
from sim.fat_tree import rail_optimised

pytestmark = pytest.mark.slow


@pytest.fixture
def topology():
    return rail_optimised(hosts=2, rails=4)


@pytest.fixture
def manager(new_manager):
    return new_manager(keys={"alerts.settle": "10ms"}).start()


def wait_until_stored(manager, *states):
    manager.sweep_until(lambda: [row["state"] for row in manager.sql(
        "SELECT state FROM incidents ORDER BY id")] == list(states) and len(
        manager.events("incident")) >= len(states))


@pytest.fixture
def bad_day(simulator, manager, serve):
    """The switch rail4 is down, and so is g1's second rail. Its first has errors at both ends."""
    first = simulator.topology.port("g1 HCA-1")
    simulator.set_counter(first, "xmit_discards", 1)
    simulator.set_counter(simulator.topology.peer(first), "xmit_discards", 2)
    power_off(manager, "rail4")
    pull(manager, simulator.topology.port("g1 HCA-2"))
    wait_until_stored(manager, "open", "open")
    return serve(manager.database)


def test_the_overview_leads_to_an_incident_its_host_and_its_cable(manager, serve, bad_day):
    browser, _ = bad_day
    incidents = manager.incidents()
    assert [row["kind"] for row in incidents] == ["switch_down", "rail_down"]
    assert serve.servers[0].api("incidents") == incidents
    assert [row["value"] for row in serve.servers[0].api("events", type="incident", text="g2")
            ] == [1]
    assert browser.texts("h2")[0] == "Open incidents"
    assert [row[1] for row in browser.card("Open")] == [row["message"] for row in incidents]

    browser.click("td a", "rail4")
    browser.wait_until_shown("Incident 1")
    assert len(browser.card("Cables")) == incidents[0]["links"] == 4
    assert [row[:2] for row in browser.card("Hosts")] == [["g1", "2 of 4"], ["g2", "3 of 4"]]
    timeline = browser.card("Timeline")
    assert [row[2] for row in timeline if row[1] == "incident"] == [
        f"incident 1 opened: switch_down: {incidents[0]['message']}"]
    assert any(row[1] == "link_down" for row in timeline) and "HCA-2" not in str(timeline)

    browser.click("button", "Copy")
    browser.find("#search")[0].send_keys(Keys.CONTROL, "v")
    line = browser.find("#search")[0].get_attribute("value")
    assert line == "ibpm ack 1"
    manager.ibpm(*line.split()[1:], "--note", "<b>ordered</b>")
    wait_until_stored(manager, "acknowledged", "open")
    browser.refresh()
    assert browser.texts("code") == ["ibpm unack 1"] and "<b>ordered</b>" in browser.texts("dd")

    ActionChains(browser.driver).send_keys(Keys.ESCAPE).perform()
    browser.click("td a[href*=host]", "g1")
    browser.wait_until_shown("g1")
    rails = {line[0]: line[1:] for line in browser.card("Rails")}
    assert rails["Rail"] == ["HCA-1", "HCA-2", "HCA-3", "HCA-4"]
    assert rails["Link"] == ["4x HDR", "down", "4x HDR", "down"]
    assert (rails["Errors at the host"][0], rails["Errors at the switch"][0]) == ("1", "2")
    assert "at this host" in browser.texts(".readout")[2]
    assert "at the far ends" in browser.texts(".readout")[2]

    browser.click("td a", "rail1:1")
    browser.wait_until_shown("g1 HCA-1:1 ↔ rail1:1")
    assert ["Errors, last day", "1", "2"] in browser.card("Errors and drops")
    ends = manager.json(*browser.texts("code")[0].split()[1:])
    assert browser.card("Which end")[0][0] == f"{ends[0]['reason']}."


def test_a_pinned_time_stays_as_it_was_after_the_mending_and_a_restart(simulator, manager, bad_day):
    browser, address = bad_day

    def pages():
        shown = []
        for page in ("overview?", "incident?id=1&", "host?name=g1&", "events?"):
            browser.open(f"{address}#/{page}{pinned}")
            shown.append(re.sub(r"ends .{1,8} ago", "", browser.texts("main")[0]))
        return shown

    live = [browser.card(title) for title in ("Open", "Links with", "New errors,")]
    browser.find("#pin")[0].click()
    wait_for(lambda: browser.texts("h2")[0].startswith("Incidents open"))
    assert [browser.card(title) for title in ("Incidents open", "Links with",
                                              "New errors,")] == live
    pinned = browser.driver.current_url.split("?")[1]
    before = pages()
    assert "5 cables" in before[0] and "ibpm ack 1" in before[1]

    manager.ibpm("ack", "1")
    simulator.set_counter(simulator.topology.port("g1 HCA-1"), "xmit_discards", 2)
    power_on(manager, "rail4")
    plug(manager, simulator.topology.port("g1 HCA-2"))
    manager.sweep_until(lambda: not manager.sql("SELECT 1 FROM incidents WHERE closed IS NULL"))
    manager.stop()
    manager.start()
    assert pages() == before
    browser.open(address)
    assert browser.card("Open")[0][0].startswith("None is on record.")
    assert len(browser.card("Incidents that closed")) >= 2


def test_every_page_suits_a_screen_reader_and_a_phone(simulator, manager, bad_day):
    browser, address = bad_day
    switch = simulator.topology.node("rail1").guid
    for width, theme in ((1400, "light"), (390, "dark")):
        browser.resize(width)
        browser.driver.execute_script("localStorage.setItem('ibpm-theme', arguments[0])", theme)
        browser.open(address)
        for page, title in (("overview", "Overview"), ("incident?id=1", "Incident"),
                            ("host?name=g1", "g1"), (f"node?guid={switch}", "rail1 "),
                            (f"link?guid={switch}&port=1", "↔"), ("events", "Events"),
                            ("nowhere", "No such page")):
            browser.driver.execute_script("location.hash = arguments[0]", f"/{page}")
            browser.wait_until_shown(title)
            if page == "events":
                browser.find("#search")[0].send_keys("g1")
                wait_for(lambda: browser.find("#matches a"))
            assert browser.violations() == [], page
            assert browser.driver.execute_script("""
                return [...document.querySelectorAll('header *, section, table:not(.across)')]
                  .filter(each => each.getBoundingClientRect().right > innerWidth)
                  .map(each => each.outerHTML)""") == [], page
        browser.find("#pick")[0].click()
        assert browser.violations() == []
    browser.driver.execute_script("localStorage.clear()")
