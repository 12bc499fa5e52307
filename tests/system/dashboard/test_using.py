# SPDX-License-Identifier: BSD-2-Clause
"""Sorting, filtering, searching and moving about, with the mouse and the keyboard."""
import csv
import time
from urllib.parse import urlsplit

import pytest
from selenium.webdriver import ActionChains, Keys

from feeder import START, Feeder, guid
from feeder.readings import Reading, write_table
from sim import fat_tree, wait_for

pytestmark = pytest.mark.slow


def focused(browser):
    return browser.driver.switch_to.active_element


def download(server, link):
    address = urlsplit(link.get_attribute("href"))
    return list(csv.DictReader(server.request(f"{address.path}?{address.query}").text.splitlines()))


def test_every_table_sorts_by_value_and_has_its_csv(feed, serve):
    feed("name 0 n9", "name 1 n10", "sweep", "add 0 rcv_errors 900",
         "add 2 symbol_errors 1200", "add 3 rcv_errors 5", "sweep")
    browser, _ = serve(feed.database)

    def column(index):
        return [row[index] for row in browser.card("New errors,")]

    browser.click("th button", "Rise")
    assert column(2) == ["1.2 k", "900", "5"]
    browser.click("th button", "Rise")
    assert column(2) == ["5", "900", "1.2 k"]
    browser.refresh()
    assert column(2) == ["5", "900", "1.2 k"] and focused(browser).text.startswith("Rise")
    browser.click("th button", "Counted at")
    browser.open(browser.driver.current_url)
    assert [cell.split(" ")[0] for cell in column(0)] == ["n9:1", "n10:1", "n10:2"]
    browser.click("th button", "Rise")
    browser.click(".choices a", "Worst")
    wait_for(lambda: "Worst in this time" in browser.texts("[aria-current]"))
    assert column(2) == ["1.2 k", "900", "5"] and "=-rise" in browser.driver.current_url
    assert browser.texts("th:not(:has(button))") == []
    for card in browser.find("section:has(table)"):
        assert len(download(serve.servers[0], card.find_element("link text", "CSV"))) >= len(
            card.find_elements("css selector", "tbody tr"))


def with_a_poor_cable():
    topology = fat_tree(speed="HDR")
    topology.connect(topology.free_port(topology.node("leaf01")),
                     topology.free_port(topology.node("spine01")), width=1, speed="SDR")
    return topology


@pytest.mark.parametrize("topology", [with_a_poor_cable()], ids=["1xSDR"])
def test_a_cable_that_is_narrow_and_slow_is_one_fault(manager, serve):
    browser, _ = serve(manager.database)
    assert sorted(row[0] for row in browser.card("Links with")) == ["narrow", "slow"]
    assert browser.texts(".tiles b")[2] == "1 cable"


def test_the_filter_takes_names_and_copied_text_and_the_page_lives_on(feed, serve):
    feed("ports 6 2", "name 0 n11 HCA-1", "name 1 leaf02", "name 2 n110 HCA-1", "sweep",
         f'event trap info 0 at "n11 HCA-1" ({guid(0)}) port 1', "event trap info 4 n110 is back",
         "event trap info 3 only the second port", "event alert info -1 hosts n11,n12", "flush")
    browser, address = serve(feed.database)
    browser.open(f"{address}#/events")

    def type_in(text):
        browser.find("#filter")[0].send_keys(Keys.CONTROL, "a", Keys.NULL, text)

    def finds(*messages):
        wait_for(lambda: browser.texts("td:nth-child(3)") == list(messages), str(messages))

    first = 'at "n11 HCA-1" port 1'
    type_in("n11" + Keys.ENTER)
    finds("hosts n11,n12", first)
    feed("event trap info 1 later", "flush")
    browser.refresh()
    finds("later", "hosts n11,n12", first)
    assert focused(browser).get_attribute("value") == "n11"
    type_in("leaf02:2")
    finds("only the second port")
    type_in(first)
    finds(first)
    browser.driver.execute_script("""const filter = document.querySelector('#filter');
        filter.value = '2026-01-01 03:12:00 UTC\\ttrap\\tn110  is back';
        filter.dispatchEvent(new Event('input'));
        window.csv = document.querySelector('a[download]').getAttribute('href')""")
    reply = serve.servers[0].request("/" + browser.driver.execute_script("return csv"))
    assert [row["message"] for row in csv.DictReader(reply.text.splitlines())] == ["n110 is back"]
    finds("n110 is back")


@pytest.fixture
def hosts(installation, folder):
    """g1 has eight rails."""
    with Feeder(installation, folder / "hosts.db") as feed:
        feed("open", "ports 10", *(f"name {rail} g1 HCA-{rail + 1}" for rail in range(8)),
             "name 8 n777", f"step {time.time() - START - 50}", "sweep 2")
        yield feed


def test_enter_opens_what_was_named_and_no_lookalike(hosts, serve):
    browser, _ = serve(hosts.database)

    def search(text):
        browser.find("#search")[0].send_keys(Keys.CONTROL, "a", Keys.NULL, text, Keys.ENTER)

    search("777")
    wait_for(lambda: "No node has LID 777" in browser.texts("#matches")[0])
    assert browser.driver.title.startswith("Overview")
    search("g1")
    wait_for(lambda: "#/host?name=g1" in browser.driver.current_url)
    search("n777")
    browser.wait_until_shown("n777")


def test_focus_and_scrolling_stay_where_the_user_left_them(hosts, serve):
    feed = hosts
    feed("add 1 rcv_errors 5", "sweep",
         *(f"event trap info 1 number {n}" for n in range(40)), "flush")
    browser, address = serve(feed.database)
    run = browser.driver.execute_script
    run("arguments[0].focus()", browser.find("td[data-title^=Counted] a")[0])
    feed("add 4 rcv_errors 50", "sweep")
    browser.refresh()
    assert browser.card("New errors,")[0][2] == "50"
    # In one step, since a late refresh may replace the row.
    assert run("return document.activeElement.closest('tr').innerText").split()[-2:] == [
        "rcv_errors", "5"]

    browser.resize(1000, 500)
    browser.open(f"{address}#/events")
    run("[...document.querySelectorAll('td a')].pop().focus()")
    for _ in range(20):
        ActionChains(browser.driver).key_down(Keys.SHIFT).send_keys(Keys.TAB).key_up(
            Keys.SHIFT).perform()
        assert run("return document.activeElement.getBoundingClientRect().top -"
                   " document.querySelector('header').getBoundingClientRect().bottom") >= 0
    far_down = run("return scrollY")
    focused(browser).send_keys(Keys.ENTER)
    browser.wait_until_shown("HCA-2:1")
    assert far_down > 0 and run("return scrollY") == 0
    browser.driver.back()
    browser.wait_until_shown("Events")
    assert run("return scrollY") == far_down

    browser.resize(390)
    browser.open(f"{address}#/host?name=g1")
    run("document.querySelector('.scroll').scrollLeft = 200")
    browser.refresh()
    assert run("return document.querySelector('.scroll').scrollLeft") == 200


def test_the_cable_page_has_the_modules_of_its_time(feed, folder, serve):
    for serial in ("OLD1", "NEW1"):
        feed("add 0 symbol_errors 500", "sweep")
        (now,) = feed.rows("SELECT max(time) FROM sweeps")[0]
        table = write_table(folder / "table", now - 1,
                            [Reading(int(guid(0), 16), 1, serial, -3.5)])
        feed(f"table {table}", "flush")
    browser, address = serve(feed.database)
    for until, serial in (("", "NEW1"), (now - 5, "OLD1")):
        browser.open(f"{address}#/link?guid={guid(0)}&port=1&until={until}")
        assert ["Serial number", serial, "–"] in browser.card("Modules")
        assert ["Light in, weakest lane", "-3.5 dBm", "–"] in browser.card("Modules")
    (first,) = [end for end in serve.servers[0].api("cable", node=f"{guid(0)}:1", until=until)
                if end["look_first"]]
    assert browser.card("Which end")[0][0] == f"{first['node_name']}:1: {first['reason']}."
