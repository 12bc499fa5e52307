# SPDX-License-Identifier: BSD-2-Clause
"""The dashboard in headless Chromium. Every test ends with no error in its console."""
import shutil

import pytest
from selenium.webdriver import ActionChains, Keys

from feeder import Feeder, guid
from sim import Installation, fat_tree, wait_for
from sim.cluster import Cluster
from sim.dashboard import Dashboard
from sim.scenario import demo_fabric

pytestmark = pytest.mark.slow


def text(browser):
    return browser.texts("main")[0]


@pytest.mark.parametrize("topology", [demo_fabric()], ids=["demo"])
def test_the_demos_failing_cable_is_two_clicks_away(new_manager, serve):
    manager = new_manager(keys={"interval": "10s"})
    Cluster(manager).start()
    browser, address = serve(manager.database)
    assert "flapping" in text(browser) and "slow receiver" in text(browser)

    browser.click("td a", "leaf02:3")
    browser.wait_until_shown("leaf02:3 ↔ n11 HCA-1:1")
    assert "symbol_errors" in text(browser) and "link down" in text(browser)
    assert len(browser.find(".chart canvas")) == 6
    browser.click("td a", "leaf02")
    browser.wait_until_shown("leaf02 –")
    browser.click(".choices a", "Errors")
    wait_for(lambda: [cell[0] for cell in browser.texts(".grid a:not(.level-0)")] == ["3"])

    browser.open(address + "#/map?metric=wait")
    assert browser.texts(".map .root text") == ["leaf03"]
    browser.open(address + "#/events?kind=alerts&text=n11")
    assert set(browser.texts("td:nth-child(2)")) == {"alert"}
    browser.open(address + "#/windows?since=1d")
    browser.click("td a", "job-4711")
    wait_for(lambda: "Report of job-4711" in text(browser) and "g04 HCA-1" in text(browser))


@pytest.mark.parametrize("topology", [fat_tree(leaves=8, hosts_per_leaf=1, pods=5,
                                               cores_per_spine=1)], ids=["52-switches"])
def test_the_map_groups_pods_and_opens_them(manager, serve):
    browser, _ = serve(manager.database)
    browser.click("nav a", "Map")
    browser.wait_until_shown("Map")
    assert browser.texts(".map .group title")[1::3] == ["8 switches: leaf09 to leaf16",
                                                        "8 switches: leaf33 to leaf40"]
    browser.click(".map .group", "leaf09")
    wait_for(lambda: "leaf12" in browser.texts(".map .switch text"))
    browser.click(".map .switch", "leaf12")
    browser.wait_until_shown("leaf12")


def test_a_gap_is_not_drawn_over_and_an_event_is_marked(feed, serve):
    browser, address = serve(feed.database)
    inked = """const canvas = document.querySelector('.chart canvas');
      const copy = new OffscreenCanvas(12, 160).getContext('2d');
      copy.drawImage(canvas, -arguments[0] * canvas.width, 0);
      const { data } = copy.getImageData(0, 0, 12, 160);
      return data.some((value, at) => at % 4 == 3 && value > 200 &&
        Math.abs(data[at - 1] - data[at - 3]) > 100)"""

    (end,) = feed.rows("SELECT max(time) FROM sweeps")[0]

    def inked_at(*places):
        browser.open(f"{address}#/link?guid={guid(0)}&port=1&until={end}")
        return [browser.driver.execute_script(inked, place) for place in places]

    assert inked_at(0.2, 0.53, 0.8) == [True, False, True]
    feed("step -440", "event link_down warning 0 in the gap", "flush")
    assert any(inked_at(0.51, 0.52, 0.53, 0.54))


def test_the_keyboard_finds_a_node_whose_name_stays_text(feed, serve):
    name = "<img src=x onerror=alert(1)>&amp;"
    feed(f"name 1 {name}", "add 2 symbol_errors 1", "sweep", f"event trap info 2 {name}", "flush")
    browser, address = serve(feed.database)
    ActionChains(browser.driver).send_keys("/", "onerror", Keys.ENTER).perform()
    browser.wait_until_shown(name)
    for page in ("overview", "map", "events", f"link?guid={guid(1)}&port=1"):
        browser.open(f"{address}#/{page}")
        assert name in text(browser) and not browser.find("main img"), page


def test_it_refreshes_by_itself_and_has_two_themes(feed, serve):
    browser, address = serve(feed.database)
    browser.reset()
    browser.open(address)
    feed("add 0 rcv_errors 5", "sweep")
    wait_for(lambda: "rcv_errors" in text(browser))
    colours = set()
    for _ in range(2):
        browser.find("#theme")[0].click()
        colours.add(browser.find("body")[0].value_of_css_property("background-color"))
    assert len(colours) == 2


def test_empty_stale_and_wrong_pages_say_what_is_the_matter(installation, folder, serve):
    with Feeder(installation, folder / "ibpm.db") as feed:
        feed("open", "flush")
        browser, address = serve(feed.database)
        assert "No sweep yet" in text(browser)
        feed("ports 2", "sweep 2")
        for page, words in [("overview", "Stale"), ("overview", "Nothing was read in this time"),
                            ("map", "has no switch"), ("nowhere", "No such page"),
                            ("node?guid=0x99", "no node has")]:
            browser.open(f"{address}#/{page}")
            assert words in text(browser)
    (refusal,) = {error.split(" - ")[1] for error in browser.console_errors()}
    assert "404" in refusal


def test_the_overview_names_unread_time_and_counts_no_fault_that_has_ended(feed, serve):
    feed("link 0 down 0 unknown 0", "sweep", "link 0 active 4 NDR 5", "sweep")
    browser, address = serve(feed.database)
    assert "the fabric was not read from" in browser.texts("#unread")[0]
    assert "no link, until" in text(browser) and "This time is not complete, as" in text(browser)
    assert browser.texts(".tiles b")[2] == "None"
    browser.open(f"{address}#/overview?since=2m")
    assert browser.texts("#unread") == []


def test_without_the_chart_library_all_else_works_until_it_is_copied_in(chromium, installation,
                                                                        feed, folder):
    moved, library = Installation(folder / "moved"), "share/ibpm/dashboard/dygraph.js"
    for part in ("bin", "share/ibpm"):
        shutil.copytree(installation.prefix / part, moved.prefix / part,
                        ignore=shutil.ignore_patterns("dygraph.js"))
    with Dashboard(moved, feed.database, folder) as dashboard:
        assert f"is copied to {moved.prefix / library}" in (folder / "serve.err").read_text()
        chromium.open(dashboard.address)
        assert "Charts need the dygraphs library" in text(chromium) and "node0" in text(chromium)
        assert chromium.find(".chart canvas") == []
        assert [error for error in chromium.console_errors() if "dygraph.js" not in error] == []

        shutil.copy(installation.prefix / library, moved.prefix / library)
        chromium.open(dashboard.address)
        assert chromium.find(".chart canvas") and "Charts need" not in text(chromium)
        assert chromium.console_errors() == []
        chromium.driver.get("about:blank")
