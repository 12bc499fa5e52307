# SPDX-License-Identifier: BSD-2-Clause
"""The map in the browser."""
from dataclasses import replace

import pytest
from selenium.webdriver import ActionChains, Keys

from dashboard.made_up import index_of, made_up
from sim import fat_tree, wait_for

pytestmark = pytest.mark.slow

# The boxes whose label is small or sticks out, that overlap another, or that are off the screen.
UNREADABLE = """
  const boxes = [...document.querySelectorAll('.map rect')];
  const edges = element => element.getBoundingClientRect();
  return boxes.filter(box => {
    const own = edges(box), text = edges(box.nextSibling);
    return text.height < 12 || text.left < own.left || text.right > own.right ||
      text.top < own.top || text.bottom > own.bottom || own.right > innerWidth ||
      boxes.map(edges).filter(other => other.left < own.right && other.right > own.left &&
        other.top < own.bottom && other.bottom > own.top).length > 1;
  }).map(box => box.parentNode.textContent)"""


def labels(browser, kind):
    return browser.texts(f".map .{kind} text:not(.faint)")


def focused(browser):
    return browser.driver.switch_to.active_element.accessible_name


def press(browser, *keys):
    ActionChains(browser.driver).send_keys(*keys).perform()


def with_names(fabric, name_of):
    """name_of(N) names the leaves, from 0."""
    leaves = [node for node in fabric.nodes.values() if node.name.startswith("leaf")]
    for at, leaf in enumerate(leaves):
        fabric.nodes[leaf.guid] = replace(leaf, name=name_of(at))
    return fabric


def test_groups_are_racks_and_labels_are_whole_at_any_width(installation, folder, serve):
    racks = ["A09-P1-IBLEAF"] * 7 + ["A10-P1-IBLEAF"] * 5 + ["B09-P1-IBLEAF"] * 6 + [
        "B10-P1-IBLEAF", "MLG1", "MLG1"]
    fabric = with_names(fat_tree(7, 1, 2, pods=3, cores_per_spine=1),
                        lambda at: f"MF0;{racks[at]}-{at:02}:MQM9701/U1")
    browser, address = serve(made_up(installation, folder, fabric))
    for width in (1400, 390):
        browser.resize(width)
        browser.open(address + "#/map")
        assert labels(browser, "group") == ["A09-P1-IBLEAF", "A10-P1-IBLEAF", "B09-P1-IBLEAF",
                                            "MLG1"]
        assert browser.texts(".map .group .faint") == ["×7", "×5", "×6", "×2"]
        browser.click(".map .group", "A10")
        wait_for(lambda: "A10-P1-IBLEAF-07" in labels(browser, "switch"))
        assert [name for name in labels(browser, "switch") if "LEAF" in name] == [
            *(f"A10-P1-IBLEAF-{at:02}" for at in range(7, 12)), "B10-P1-IBLEAF-18"]
        assert browser.driver.execute_script(UNREADABLE) == []
        assert browser.violations() == []


def test_switches_of_one_name_are_told_apart_and_grouped_by_pod(installation, folder, serve):
    fabric = with_names(fat_tree(6, 1, 1, pods=3, cores_per_spine=1),
                        lambda _: "Quantum Mellanox Technologies")
    browser, address = serve(made_up(installation, folder, fabric))
    browser.open(address + "#/map")
    assert browser.texts(".map .group title") == [
        f"6 switches: Quantum {first << 8:08x} to Quantum {first + 5 << 8:08x}"
        for first in (1, 7, 13)]


def test_the_keyboard_reaches_each_line_and_the_worst_first(installation, folder, serve):
    fabric = fat_tree(2, 2, 2)
    down = [index_of(fabric, "leaf02", 2), index_of(fabric, "n04 HCA-1")]
    browser, address = serve(made_up(
        installation, folder, fabric, f"add {index_of(fabric, 'spine02')} symbol_errors 12",
        *(f"link {port} down 0 unknown 0" for port in down)))
    browser.open(address + "#/map?metric=errors")
    browser.find("a[download]")[0].send_keys(Keys.TAB)
    names = [focused(browser)]
    for _ in range(6):
        press(browser, Keys.ARROW_DOWN)
        names.append(focused(browser))
    assert names[:2] == ["1 of 2 cables between leaf02 and its hosts: down",
                         "1 cable between leaf01 and spine02: worst errors 12"]
    assert sorted(names) == sorted(browser.texts(".map .lines title"))
    assert browser.texts(".map-caption") == names[-1:]
    press(browser, Keys.TAB)
    assert focused(browser) == "spine01"
    ActionChains(browser.driver).key_down(Keys.SHIFT).send_keys(Keys.TAB).key_up(
        Keys.SHIFT).send_keys(Keys.HOME, Keys.ENTER).perform()
    browser.wait_until_shown("leaf02:2")


def test_a_time_without_readings_is_no_all_clear(feed, serve):
    browser, address = serve(feed.database)
    browser.open(address + "#/map?metric=errors&since=500s&until=400s")
    assert browser.texts(".map .lines title") == ["2 cables between node0 and node1: no reading"]
    assert browser.texts("main")[0].count("Nothing was read in this time.") == 2
    assert "No congestion" not in browser.texts("main")[0]
